"""From a screen to the small gray frame that the agent sees. Training and serving both come through here."""

import functools
from typing import Any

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
    largest_box = (gray.shape[0] // frame.shape[0] + 1) * (gray.shape[1] // frame.shape[1] + 1)
    scratch = np.empty(4 * (gray.shape[1] + frame.shape[1]), np.uint16 if largest_box < 200 else np.uint32)
    _shrink(gray, rows, columns, scratch, frame)


@functools.lru_cache(maxsize=16)
def _boxes(source: int, target: int) -> NDArray[np.uint32]:
    """For each target pixel: its first source pixel, the one past its last, and 65536 over their distance."""
    edges = np.arange(target + 1) * source // target
    starts, stops = edges[:-1], np.maximum(edges[1:], edges[:-1] + 1)
    return np.array([starts, stops, 65536 // (stops - starts)], np.uint32)


@kernel
def _shrink(
    gray: Pixels, rows: NDArray[np.uint32], columns: NDArray[np.uint32], scratch: NDArray[Any], frame: Pixels
) -> None:
    """Boxes have two widths, one pixel apart. Summing both at every column wastes work, but in vector registers."""
    width, narrow = gray.shape[1], max(1, gray.shape[1] // frame.shape[1])
    windows, sums = scratch[: 2 * width], scratch[2 * width :]
    narrow_windows, wide_windows = windows[:width], windows[width:]
    picks, boxes = scratch[-2 * frame.shape[1] :], scratch[-frame.shape[1] :]
    for x in range(frame.shape[1]):
        picks[x] = columns[0, x] + (width if columns[1, x] - columns[0, x] > narrow else 0)
    for y in range(frame.shape[0]):
        line = gray[rows[0, y]]
        for x in range(width):
            sums[x] = line[x]
        for source_y in range(rows[0, y] + 1, rows[1, y]):
            line = gray[source_y]
            for x in range(width):
                sums[x] += line[x]
        for x in range(width):
            narrow_windows[x] = sums[x]
        for offset in range(1, narrow):
            shifted = sums[offset:]
            for x in range(width):
                narrow_windows[x] += shifted[x]
        shifted = sums[narrow:]
        for x in range(width):
            wide_windows[x] = narrow_windows[x] + shifted[x]
        for x in range(len(boxes)):
            boxes[x] = windows[picks[x]]
        row_weight, weights, pixels = np.uint64(rows[2, y]), columns[2], frame[y]
        for x in range(len(boxes)):
            pixels[x] = (np.uint64(boxes[x]) * np.uint64(weights[x]) * row_weight + np.uint64(1 << 31)) >> np.uint64(32)


@kernel
def recolour(words: NDArray[np.uint64], table: Pixels, recoloured: NDArray[np.uint64]) -> None:
    """Look up each byte in a table. Screens have long runs of one colour, so it goes eight pixels at a time."""
    last, result = ~words[0], np.uint64(0)
    for index in range(len(words)):
        if words[index] != last:
            last, result = words[index], np.uint64(0)
            for shift in range(0, 64, 8):
                result |= np.uint64(table[last >> np.uint64(shift) & np.uint64(0xFF)]) << np.uint64(shift)
        recoloured[index] = result
