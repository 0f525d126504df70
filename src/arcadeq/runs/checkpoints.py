"""Checkpoints: folders of safetensors and JSON that appear whole or not at all."""

import hashlib
import logging
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from arcadeq.blueprint import Blueprint
from arcadeq.errors import ArcadeqError
from arcadeq.runs.files import sync, write_durably
from arcadeq.runs.progress import Progress
from arcadeq.runs.tensors import finite

Kind = Literal["latest", "best"]
KEPT = 2  # of each kind
MILESTONE = "episode"
"""A milestone's name is this and its count of episodes. None is ever pruned."""
_NAME = re.compile(rf"(latest|best)-[0-9]{{8}}|{MILESTONE}-[0-9]+")
WEIGHTS, TRAINING, STATE = "weights.safetensors", "training.safetensors", "state.json"
ARCHIVE, STATE_DIGEST = "archive.pb", "state.sha256"

log = logging.getLogger(__name__)


class State(BaseModel):
    blueprint: Blueprint
    progress: Progress
    weights_version: int
    episode_log_bytes: int
    """How much of the episode log these counters cover."""
    sha256: dict[str, str] = {}


@dataclass(frozen=True)
class Checkpoint:
    name: str
    state: State
    files: dict[str, bytes]

    def contents(self) -> dict[str, bytes]:
        """Everything in its folder, by file name."""
        state = self.state.model_dump_json(indent=1).encode()
        return self.files | {STATE: state, STATE_DIGEST: _digest(state).encode()}


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, kind: Kind, state: State, files: dict[str, bytes]) -> None:
        earlier = self._list(kind)
        number = _order(earlier[0])[1] + 1 if earlier else 1
        self._write(f"{kind}-{number:08}", state, files)
        for outdated in earlier[KEPT - 1 :]:
            shutil.rmtree(outdated)

    def save_milestone(self, episodes: int, state: State, files: dict[str, bytes]) -> None:
        """After a crash a run may pass a milestone again. The first one stays."""
        if not self._list(name := f"{MILESTONE}-{episodes}"):
            self._write(name, state, files)

    def names(self, which: str = "") -> list[str]:
        """Newest first. `which` is a kind, one checkpoint's name, or empty for all."""
        return [path.name for path in self._list(which)]

    def load(self, which: str) -> Checkpoint | None:
        """The newest of a kind that is whole, or the one with this name. None if there is none."""
        faults: list[str] = []
        for path in self._list(which):
            try:
                checkpoint = _read(path)
            except ArcadeqError as error:
                faults.append(f"The checkpoint {path} is damaged: {error}.")
                continue
            for fault in faults:
                log.warning("%s Using %s instead.", fault, path.name)
            return checkpoint
        if faults:
            raise ArcadeqError(f"{faults[0]} No earlier one is whole.")
        return None

    def _write(self, name: str, state: State, files: dict[str, bytes]) -> None:
        draft = self._folder / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        digests = {file: _digest(data if file == ARCHIVE else finite(data)) for file, data in files.items()}
        state = state.model_copy(update={"sha256": digests})
        try:
            for file, data in Checkpoint(name, state, files).contents().items():
                write_durably(draft / file, data)
            sync(draft)
            draft.rename(self._folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)  # on a full disk, others need the room
        sync(self._folder)  # before an older one is deleted

    def _list(self, which: str) -> list[Path]:
        paths = sorted(
            (path for path in self._folder.glob("*") if _NAME.fullmatch(path.name)), key=_order, reverse=True
        )
        return [path for path in paths if which in ("", path.name, path.name.partition("-")[0])]


def _order(path: Path) -> tuple[str, int]:
    kind, _, number = path.name.partition("-")
    return kind, int(number)


def _read(path: Path) -> Checkpoint:
    try:
        text, digest = (path / STATE).read_bytes(), path / STATE_DIGEST
        if digest.exists() and digest.read_bytes() != _digest(text).encode():  # format 1 has none
            raise ArcadeqError(f"{STATE} does not match its checksum")
        state = State.model_validate_json(text)
        files = {name: (path / name).read_bytes() for name in (WEIGHTS, TRAINING, ARCHIVE) if name in state.sha256}
    except OSError as error:
        raise ArcadeqError(f"cannot read {Path(error.filename).name} ({error.strerror})") from None
    except ValidationError:
        raise ArcadeqError(f"{STATE} is not valid") from None
    if WEIGHTS not in files:
        raise ArcadeqError(f"{STATE} leaves out the weights")
    for name, data in files.items():
        if _digest(data) != state.sha256[name]:
            raise ArcadeqError(f"{name} does not match its checksum")
    return Checkpoint(path.name, state, files)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
