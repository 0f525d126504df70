"""From many episodes to a few hundred points that can be drawn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcadeq.reports.logs import Floats

POINTS = 400
WINDOWS_IN_A_RUN, MIN_WINDOW = 25, 20


class Curve(NamedTuple):
    x: Floats
    y: Floats


class Band(NamedTuple):
    x: Floats
    low: Floats
    mean: Floats
    high: Floats


def evenly(count: int, most: int) -> NDArray[np.intp]:
    """Up to `most` indexes spread over `count` items, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def default_window(episodes: int) -> int:
    return max(MIN_WINDOW, episodes // WINDOWS_IN_A_RUN)


def moving_mean(raw: Curve, window: int) -> Curve:
    """Each point is the mean of the `window` values up to it, or of all so far while there are fewer."""
    ends = evenly(len(raw.y), POINTS) + 1
    starts = np.maximum(ends - window, 0)
    totals = np.concatenate([[0], np.cumsum(raw.y)])
    return Curve(raw.x[ends - 1], (totals[ends] - totals[starts]) / (ends - starts))


def band(curves: Sequence[Curve]) -> Band | None:
    """The spread of several curves, where all of them have points. Elsewhere a mean would jump as runs drop out."""
    first, last = max(curve.x[0] for curve in curves), min(curve.x[-1] for curve in curves)
    if first >= last:
        return None
    x = np.linspace(first, last, POINTS)
    y = np.array([np.interp(x, *curve) for curve in curves])
    return Band(x, y.min(0), y.mean(0), y.max(0))
