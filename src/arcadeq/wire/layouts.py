"""The records in a message's raw buffers."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from arcadeq.wire.identity import WireError

type Buffer = bytes | bytearray | memoryview

FIRST, MIDDLE, TERMINAL, TRUNCATED = range(4)

ROW = np.dtype([("lane", "<u2"), ("position", "u1"), ("imitated", "?"), ("action", "<i4"), ("reward", "<f4")])
"""A frame's place in its episode, and the action and game reward that led to it.

An `imitated` action is from one of the run's own routes.
Every row but an episode's FIRST completes one transition. The replay's journal stores rows as they are.
"""

TRANSITION = np.dtype(
    [
        ("key", "<i8"),
        ("previous_action", "<i4"),
        ("action", "<i4"),
        ("last_action", "<i4"),  # the one that led to the state that the target bootstraps from
        ("reward", "<f4"),  # the discounted sum of up to n game rewards
        ("discount", "<f4"),  # what is left for the bootstrap: 0 after a terminal state
        ("weight", "<f4"),
        ("imitated", "?"),
    ]
)
"""A sampled n-step transition. A batch's frames are every first stack, then every last stack."""

PRIORITY = np.dtype([("key", "<i8"), ("error", "<f4")])


def records(buffer: Buffer, dtype: DTypeLike, shape: tuple[int, ...] = ()) -> NDArray[Any]:
    """View a buffer as any number of items of a shape."""
    item_bytes = np.dtype(dtype).itemsize * math.prod(shape)
    if len(buffer) % item_bytes:
        raise WireError(f"A buffer of {len(buffer)} bytes does not hold whole items of {item_bytes}.")
    return np.frombuffer(buffer, dtype).reshape(len(buffer) // item_bytes, *shape)
