"""The player's position, in a footer: one more row under a frame's picture, as a camera embeds its readings.

So it is stacked, sent, stored and sampled with its frame, and costs nothing in a run that goes without it.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arcadeq.games.game import Pixels

MAX_POSITION = 65_535
_POSITION = np.dtype("<u2")


def pictures(frames: Pixels) -> Pixels:
    """A view of frames without their footers, if they have any. Pictures are square."""
    return frames[..., : frames.shape[-1], :]


def write_positions(frames: Pixels, positions: ArrayLike) -> None:
    _footers(frames)[...] = positions


def read_positions(stacks: Pixels) -> NDArray[np.int32]:
    """From the newest frame of each stack."""
    return _footers(stacks[:, -1]).astype(np.int32)


def _footers(frames: Pixels) -> NDArray[np.uint16]:
    return frames[..., -1, : _POSITION.itemsize].view(_POSITION)[..., 0]
