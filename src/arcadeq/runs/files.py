"""Writing files so that a crash leaves the old one or the new one."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from arcadeq.errors import ArcadeqError


def write_durably(path: Path, data: bytes) -> None:
    with _naming(path), path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def sync(path: Path) -> None:
    """Put a file, or a folder's list of names, on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with _naming(path):
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}")
    write_durably(draft, text.encode())
    draft.replace(path)


def append(path: Path, data: bytes) -> None:
    """All of it or, if the disk fills up, none of it."""
    with _naming(path), path.open("ab", buffering=0) as file:
        start, rest = file.tell(), memoryview(data)
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError:
            file.truncate(start)
            raise


@contextlib.contextmanager
def locked(folder: Path, rival: str) -> Iterator[int]:
    """Keep rivals out of a folder, for as long as any process holds the file descriptor given."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ArcadeqError(f"{folder} is in use: {rival}.") from None
        yield file.fileno()


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """A failed write does not say which file it was for."""
    try:
        yield
    except OSError as error:
        error.filename = str(path)
        raise
