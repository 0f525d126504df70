"""From the gray pictures that games and clients give, to the simpler ones that an agent may see."""

import numpy as np
from numpy.typing import NDArray

from arcadeq.games.game import Pixels
from arcadeq.kernel import int64, kernel
from arcadeq.settings.schema import AgentSettings

SOLID_CONTRAST = 8
"""Gray levels from the backdrop at which a pixel counts as wholly something else."""
DARKEST_CONTRAST = -160
"""Or black on white would come out as black on black."""


def simplify(agent: AgentSettings, pictures: Pixels) -> Pixels:
    """Of (count, y, x) pictures."""
    if agent.silhouettes:
        drawn = np.empty_like(pictures)
        _draw_silhouettes(pictures, np.empty(256, np.uint16), drawn)
        pictures = drawn
    if agent.halves_pictures:
        count, height, width = pictures.shape
        halves = np.empty((count, height // 2, width // 2), np.uint8)
        _halve(pictures, halves)
        pictures = halves
    return pictures


@kernel
def _draw_silhouettes(pictures: Pixels, counts: NDArray[np.uint16], drawn: Pixels) -> None:
    """The commonest gray turns black, and all else bright. In gray, Mario has nearly the shade of the sky."""
    for index in range(len(pictures)):
        picture, backdrop = pictures[index], 0
        counts[:] = 0
        for y in range(0, picture.shape[0], 5):
            for x in range(0, picture.shape[1], 5):
                counts[picture[y, x]] += 1
        for level in range(len(counts)):
            if counts[level] > counts[backdrop]:
                backdrop = level
        source, target = picture.reshape(-1), drawn[index].reshape(-1)
        for at in range(len(source)):
            contrast = max(int64(source[at]) - backdrop, DARKEST_CONTRAST)
            target[at] = min(abs(contrast), SOLID_CONTRAST) * (128 // SOLID_CONTRAST) + (contrast >> 1)


@kernel
def _halve(pictures: Pixels, halves: Pixels) -> None:
    """Each pixel of each half is the mean of four."""
    for index in range(len(halves)):
        for y in range(halves.shape[1]):
            upper, lower, half = pictures[index, 2 * y], pictures[index, 2 * y + 1], halves[index, y]
            for x in range(len(half)):
                half[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + np.uint8(2)) >> 2
