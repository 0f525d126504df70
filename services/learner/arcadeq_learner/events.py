"""A TensorBoard file that stays small, and that a full disk cannot stall."""

import contextlib
import struct
import time
from pathlib import Path

from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import masked_crc32c

from arcadeq.runs import files

RESOLUTION = 1000
"""Points are at least the run's steps over this apart, so the file grows with their logarithm."""


class Events:
    """tensorboardX's own writer blocks for ever once its thread has met a full disk."""

    def __init__(self, folder: Path, resumed_steps: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path, self._steps = folder / f"events.out.tfevents.{time.time():.6f}", resumed_steps
        self._held_back: Event | None = None
        self._write(Event(file_version="brain.Event:2"))
        # This makes TensorBoard forget the points that a crash took from the run.
        self._write(Event(step=resumed_steps + 1, session_log=SessionLog(status=SessionLog.START)))

    def add(self, scalars: dict[str, float], steps: int) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._held_back = Event(step=steps, summary=Summary(value=values))
        if (steps - self._steps) * RESOLUTION >= steps:
            self.flush()

    def flush(self) -> None:
        """Write the latest point, however near the one before."""
        if self._held_back:
            self._write(self._held_back)
            self._steps, self._held_back = self._held_back.step, None

    def _write(self, event: Event) -> None:
        event.wall_time = time.time()
        data = event.SerializeToString()
        record = [part + struct.pack("<I", masked_crc32c(part)) for part in (struct.pack("<Q", len(data)), data)]
        with contextlib.suppress(OSError):  # a chart can do without a point
            files.append(self._path, b"".join(record))
