"""Copying a run from its learner to a folder here."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.v1.learner_pb2 import FilePiece


def pull(pieces: Iterable[FilePiece], folder: RunFolder) -> None:
    """The folder must be new, or an earlier copy. It changes only once everything has arrived."""
    earlier = None if folder.is_new() else folder.manifest()
    with folder.locked(), tempfile.TemporaryDirectory(prefix=".pull", dir=folder.path) as scratch:
        arrived = RunFolder(Path(scratch, "run").resolve())
        for piece in pieces:
            path = (arrived.path / piece.path).resolve()
            if arrived.path not in path.parents:
                raise ArcadeqError(f"The learner sent a file outside its run: {piece.path!r}.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(piece.data)
        manifest = arrived.manifest()
        if earlier and (earlier.id, earlier.starts) != (manifest.id, manifest.starts[: len(earlier.starts)]):
            raise ArcadeqError(f"{folder.path} holds another run, or has trained on since. Choose a new folder.")
        for entry in list(arrived.path.iterdir()):
            if entry.is_dir():
                shutil.rmtree(folder.path / entry.name, ignore_errors=True)
            entry.replace(folder.path / entry.name)
