"""From a screen to the small gray frame that the agent sees. Training and serving both come through here."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from arcadeq.games.game import Pixels
from arcadeq.kernel import kernel


def to_gray(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY), np.uint8)


def to_frame(screen: Pixels, frame: Pixels) -> None:
    """Fill `frame` from an RGB or gray screen. Each pixel is the mean of a box of whole screen pixels."""
    gray = to_gray(screen) if screen.ndim == 3 else np.ascontiguousarray(screen)
    rows, columns = _boxes(gray.shape[0], frame.shape[0]), _boxes(gray.shape[1], frame.shape[1])
    _shrink(gray, rows, columns, np.empty(gray.shape[1] + 1, np.uint32), frame)


@functools.lru_cache(maxsize=16)
def _boxes(source: int, target: int) -> NDArray[np.uint32]:
    """For each target pixel: its first source pixel, the one past its last, and 65536 over their distance."""
    edges = np.arange(target + 1) * source // target
    starts, stops = edges[:-1], np.maximum(edges[1:], edges[:-1] + 1)
    return np.array([starts, stops, 65536 // (stops - starts)], np.uint32)


@kernel
def _shrink(
    gray: Pixels, rows: NDArray[np.uint32], columns: NDArray[np.uint32], totals: NDArray[np.uint32], frame: Pixels
) -> None:
    sums = totals[1:]
    for y in range(frame.shape[0]):
        totals[:] = 0
        for source_y in range(rows[0, y], rows[1, y]):
            line = gray[source_y]
            for x in range(len(sums)):
                sums[x] += line[x]
        running = np.uint32(0)
        for x in range(len(sums)):
            running += sums[x]
            sums[x] = running
        row_weight = np.int64(rows[2, y])
        for x in range(frame.shape[1]):
            box = np.int64(totals[columns[1, x]]) - np.int64(totals[columns[0, x]])
            frame[y, x] = (box * row_weight * np.int64(columns[2, x]) + (1 << 31)) >> 32
