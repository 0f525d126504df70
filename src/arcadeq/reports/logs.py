"""Reading what a learner has written so far: its episode log, and its loss from TensorBoard's files."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from tensorboardX.proto.event_pb2 import Event

from arcadeq.errors import ArcadeqError

type Episodes = NDArray[Any]
"""A record for each episode, with the fields of `COLUMNS`."""
type Floats = NDArray[np.float64]

COLUMNS = {
    **dict.fromkeys(("run_episodes", "run_steps", "run_seconds", "return", "score", "cleared"), "f8"),
    **{"lane": "S8", "start": "S8", "ending": "S10", "x_pos": "f8"},
}
MAX_LOG_BYTES = 2 << 30
"""About 30 million episodes."""
LOSS = "learning/loss"
_RECORD_HEAD = struct.Struct("<QI")  # a length and its checksum; the data and another checksum follow


def read_episodes(path: Path, with_x_pos: bool) -> Episodes:
    """The episodes that began at the game's start."""
    if path.exists() and path.stat().st_size > MAX_LOG_BYTES:
        raise ArcadeqError(f"{path} is over {MAX_LOG_BYTES >> 30} GiB, which is more than a report takes.")
    fields = np.dtype([(name, kind) for name, kind in COLUMNS.items() if with_x_pos or name != "x_pos"])
    header, _, rows = (path.read_bytes() if path.exists() else b"").partition(b"\n")
    if not (rows := rows[: rows.rfind(b"\n") + 1]):  # a live run may be in the middle of a row
        return np.empty(0, fields)
    try:
        names = header.decode("utf-8-sig").strip().split(",")
        columns = [names.index(name) for name in fields.names or ()]
        episodes: Episodes = np.loadtxt(io.BytesIO(rows), fields, delimiter=",", usecols=columns, ndmin=1)
    except ValueError as error:
        raise ArcadeqError(f"{path} is damaged: {error}") from None
    return episodes.compress(episodes["start"] != b"snapshot")


def read_loss(folder: Path) -> tuple[Floats, Floats]:
    """Steps, and the mean loss of the updates just before each."""
    points: list[tuple[int, float]] = []
    for path in sorted(folder.glob("events.*")):  # their names begin with the time
        for event in _events(path, LOSS.encode()):
            while points and points[-1][0] >= event.step:  # a crash undid these steps
                points.pop()
            points += [(event.step, value.simple_value) for value in event.summary.value if value.tag == LOSS]
    steps, losses = np.array(points, np.float64).reshape(-1, 2).T
    return steps, losses


def _events(path: Path, containing: bytes) -> Iterator[Any]:
    """Up to the first that is torn. Parsing is the slow part, so only those with these bytes are parsed."""
    data, offset = path.read_bytes(), 0
    while (start := offset + _RECORD_HEAD.size) <= len(data):
        end = start + _RECORD_HEAD.unpack_from(data, offset)[0]
        if (offset := end + 4) > len(data):
            return
        if data.find(containing, start, end) >= 0:
            try:
                yield Event.FromString(data[start:end])
            except DecodeError:
                return
