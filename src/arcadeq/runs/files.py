"""Writing files so that a crash leaves the old one or the new one."""

import os
from pathlib import Path


def write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}")
    write_durably(draft, text.encode())
    draft.replace(path)
