"""The replay on disk: the chunks that it took, in order, in files that are deleted as the ring overwrites them."""

import logging
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from arcadeq.wire.layouts import ROW
from arcadeq_replay.store import Chunk

FILES_PER_RING = 8
_CHECKSUM = struct.Struct("<I")  # CRC-32 of the rest of the record
_HEAD = struct.Struct("<QQII")  # lease, sequence, and the bytes of rows and of frames that follow

log = logging.getLogger(__name__)


class Journal:
    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder, self._capacity = folder, capacity
        folder.mkdir(parents=True, exist_ok=True)
        self._rows = dict.fromkeys(sorted(folder.glob(f"{'[0-9]' * 8}.chunks")), 0)
        self._current: Path | None = None  # never an old file, whose last record may be torn

    def read(self) -> Iterator[Chunk]:
        """Every whole chunk, oldest first. Call it before `append`."""
        for path in self._rows:
            for chunk in _read_file(path):
                self._rows[path] += len(chunk.rows) // ROW.itemsize
                yield chunk

    def append(self, chunk: Chunk) -> None:
        if self._current is None or self._rows[self._current] * FILES_PER_RING >= self._capacity:
            number = max((int(path.stem) for path in self._rows), default=0) + 1
            self._current = self._folder / f"{number:08}.chunks"
            self._rows[self._current] = 0
        head = _HEAD.pack(chunk.lease, chunk.sequence, len(chunk.rows), len(chunk.packed_frames))
        record = b"".join([head, chunk.rows, chunk.packed_frames])
        with self._current.open("ab") as file:
            file.writelines([_CHECKSUM.pack(zlib.crc32(record)), record])
        self._rows[self._current] += len(chunk.rows) // ROW.itemsize

        for path, rows in list(self._rows.items()):
            if sum(self._rows.values()) - rows < self._capacity:
                break
            path.unlink(missing_ok=True)
            del self._rows[path]


def _read_file(path: Path) -> Iterator[Chunk]:
    rest = memoryview(path.read_bytes())
    while len(rest) >= _CHECKSUM.size + _HEAD.size:
        (checksum,), body = _CHECKSUM.unpack_from(rest), rest[_CHECKSUM.size :]
        lease, sequence, row_bytes, frame_bytes = _HEAD.unpack_from(body)
        middle, end = _HEAD.size + row_bytes, _HEAD.size + row_bytes + frame_bytes
        if zlib.crc32(body[:end]) != checksum:
            break
        yield Chunk(lease, sequence, body[_HEAD.size : middle], body[middle:end])
        rest = body[end:]
    if rest:
        log.warning("The last %d bytes of %s are damaged, and were passed over.", len(rest), path)
