"""The replay on disk: what it was told, in order, in files that are deleted as the ring overwrites them."""

import logging
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from arcadeq.runs import files
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import PRIORITY, ROW, records
from arcadeq_replay.store import Chunk, Store

FILES_PER_RING = 8
ERRORS = 0
"""The sequence number of a record of TD errors. Chunks count from 1."""
_CHECKSUM = struct.Struct("<I")  # CRC-32 of the rest of the record
_HEAD = struct.Struct("<QQII")  # lease, sequence, and the bytes of rows and of frames that follow

log = logging.getLogger(__name__)


class Journal:
    """Keys on disk count back from the newest row, because a store that is restored numbers its rows anew."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder, self._capacity = folder, capacity
        folder.mkdir(parents=True, exist_ok=True)
        self._rows = dict.fromkeys(sorted(folder.glob(f"{'[0-9]' * 8}.chunks")), 0)
        self._current: Path | None = None  # never an old file, whose last record may be torn
        self._next_key, self._errors = 0, bytearray()

    def restore(self, store: Store) -> Iterator[None]:
        """Tell an empty store everything again, pausing after each record. Call it before `append`."""
        for path in self._rows:
            for record in read_file(path):
                try:
                    if record.sequence == ERRORS:
                        store.reprioritize(_shifted(records(record.packed_frames, PRIORITY), self._next_key))
                    else:
                        store.insert(record)
                        self._count(path, record)
                except WireError as error:
                    log.warning("A record of %s was passed over: %s", path, error)
                yield

    def note_errors(self, errors: NDArray[Any]) -> None:
        """Take PRIORITY records, to be written with the next chunk or by `flush`."""
        self._errors += _shifted(errors, -self._next_key).tobytes()

    def append(self, chunk: Chunk) -> None:
        """If it fails nothing has been written, so it can be repeated."""
        self.flush()
        self._count(self._write(chunk), chunk)
        for path, rows in list(self._rows.items()):
            if sum(self._rows.values()) - rows < self._capacity:
                break
            path.unlink(missing_ok=True)
            del self._rows[path]

    def flush(self) -> None:
        if self._errors:
            self._write(Chunk(0, ERRORS, b"", self._errors))
            self._errors = bytearray()

    def _write(self, record: Chunk) -> Path:
        if self._current is None or self._rows[self._current] * FILES_PER_RING >= self._capacity:
            number = max((int(path.stem) for path in self._rows), default=0) + 1
            self._current = self._folder / f"{number:08}.chunks"
            self._rows[self._current] = 0
        head = _HEAD.pack(record.lease, record.sequence, len(record.rows), len(record.packed_frames))
        checksum = zlib.crc32(record.packed_frames, zlib.crc32(record.rows, zlib.crc32(head)))
        files.append(self._current, b"".join([_CHECKSUM.pack(checksum), head, record.rows, record.packed_frames]))
        return self._current

    def _count(self, path: Path, chunk: Chunk) -> None:
        rows = len(chunk.rows) // ROW.itemsize
        self._rows[path] += rows
        self._next_key += rows


def _shifted(errors: NDArray[Any], rows: int) -> NDArray[Any]:
    errors = errors.copy()
    errors["key"] += rows
    return errors


def read_file(path: Path) -> Iterator[Chunk]:
    """Its records, up to the first that is damaged."""
    with path.open("rb") as file:
        left = path.stat().st_size
        while left >= _CHECKSUM.size + _HEAD.size:
            (checksum,), head = _CHECKSUM.unpack(file.read(_CHECKSUM.size)), file.read(_HEAD.size)
            lease, sequence, row_bytes, frame_bytes = _HEAD.unpack(head)
            body = memoryview(file.read(min(left, row_bytes + frame_bytes)))
            if zlib.crc32(body, zlib.crc32(head)) != checksum:
                break
            yield Chunk(lease, sequence, body[:row_bytes], body[row_bytes:])
            left -= _CHECKSUM.size + _HEAD.size + len(body)
    if left:
        log.warning("The last %d bytes of %s are damaged, and were passed over.", left, path)
