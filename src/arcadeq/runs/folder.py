"""Creating, opening and locking a run's folder."""

import contextlib
import json
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import tomli_w
from pydantic import BaseModel

from arcadeq.errors import ArcadeqError
from arcadeq.runs.checkpoints import Checkpoint, Checkpoints
from arcadeq.runs.files import locked, replace
from arcadeq.runs.versions import current_versions
from arcadeq.settings.resolve import read_file, validate
from arcadeq.settings.schema import Settings

FORMAT = 3


class Start(BaseModel):
    """One start of the learner."""

    time: datetime
    versions: dict[str, str]


class Manifest(BaseModel):
    format: int
    id: str
    starts: list[Start]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = Checkpoints(path / "checkpoints")
        self.episode_log, self.tensorboard = path / "episodes.csv", path / "tensorboard"
        self.replay, self.logs, self.prometheus = path / "replay", path / "logs", path / "prometheus"
        self.learner_address = path / "learner.address"
        self.manifest_file, self.settings_file = path / "run.json", path / "settings.toml"

    def is_new(self) -> bool:
        """Whether a run could be created here. Hidden files, such as a lock or a draft, do not count."""
        return not self.path.exists() or (self.path.is_dir() and not any(self.path.glob("[!.]*")))

    def manifest(self) -> Manifest:
        if not self.path.exists():
            raise ArcadeqError(f"There is no run at {self.path}.")
        if not self.manifest_file.is_file():
            raise ArcadeqError(f"{self.path} is not a run: it has no {self.manifest_file.name}.")
        try:
            document = json.loads(self.manifest_file.read_bytes())
            if document["format"] > FORMAT:
                raise ArcadeqError(
                    f"{self.path} has format {document['format']}, and this arcadeq reads up to {FORMAT}. Upgrade it."
                )
            return Manifest.model_validate(document)
        except ValueError, KeyError, TypeError:
            raise ArcadeqError(f"{self.manifest_file} is damaged.") from None

    def settings(self) -> Settings:
        self.manifest()
        values = read_file(self.settings_file)
        try:
            return validate(values)
        except ArcadeqError as error:
            raise ArcadeqError(f"In {self.settings_file}: {error}") from None

    def checkpoint(self, which: str) -> Checkpoint:
        """`latest`, `best`, or one by name."""
        self.manifest()
        if checkpoint := self.checkpoints.load(which):
            return checkpoint
        raise ArcadeqError(
            f"{self.path} has no checkpoint {which!r}. It has: {', '.join(self.checkpoints.names()) or 'none'}."
        )

    def resume_point(self) -> Checkpoint | None:
        """The checkpoint that training goes on from. None if the run has not begun."""
        if checkpoint := self.checkpoints.load("latest"):
            return checkpoint
        if self.checkpoints.names() or (self.episode_log.exists() and self.episode_log.read_bytes().count(b"\n") > 1):
            raise ArcadeqError(
                f"{self.path} has trained, but has no latest checkpoint to go on from. "
                "Starting again would erase its history, so choose a new folder with --run."
            )
        return None

    @contextlib.contextmanager
    def locked(self) -> Iterator[int]:
        """Keep other trainers out, for as long as any process holds the file descriptor given."""
        with locked(self.path, "another arcadeq is training it") as lock:
            self.learner_address.unlink(missing_ok=True)  # a crash leaves it behind
            yield lock

    @contextlib.contextmanager
    def training(self, settings: Settings) -> Iterator[int]:
        """`locked`, with the run created if it is new, and set to go on with these settings."""
        with self.locked() as lock:
            if self.is_new():
                manifest = Manifest(format=FORMAT, id=uuid.uuid4().hex[:12], starts=[])
                replace(self.manifest_file, manifest.model_dump_json())
            replace(self.settings_file, tomli_w.dumps(settings.model_dump()))
            yield lock

    def record_start(self) -> Manifest:
        manifest = self.manifest()
        manifest.format = FORMAT  # from here on, an older release could not read all that is written
        manifest.starts.append(Start(time=datetime.now(UTC), versions=current_versions()))
        replace(self.manifest_file, manifest.model_dump_json(indent=1))
        return manifest
