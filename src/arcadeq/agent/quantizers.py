"""From a stack of frames to one of a fixed number of cells, for a table. Only the newest frame counts.

A stored table means nothing under another quantization, so a change here is a change of format.
"""

import zlib
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels
from arcadeq.games.plane.rules import HEIGHT, WIDTH
from arcadeq.games.position import pictures, read_positions
from arcadeq.kernel import kernel
from arcadeq.settings.games import PlaneSettings

type Indexes = NDArray[np.int64]


class Quantizer(Protocol):
    cells: int

    def __call__(self, stacks: Pixels) -> Indexes: ...


def choose_quantizer(blueprint: Blueprint, most_cells: int) -> Quantizer:
    game = blueprint.settings.game
    if not blueprint.settings.agent.position:
        return Thumbnail(most_cells)
    return NearestEnemy(game) if isinstance(game, PlaneSettings) else Stretch()


class Thumbnail:
    """For any game: the picture as 6x6 blocks of 8 gray levels, hashed. Different pictures may share a cell."""

    SIDE, LEVELS = 6, 8

    def __init__(self, cells: int) -> None:
        self.cells = cells

    def __call__(self, stacks: Pixels) -> Indexes:
        block = stacks.shape[-1] // self.SIDE
        covered = stacks[:, -1, : block * self.SIDE, : block * self.SIDE]
        sums = covered.reshape(-1, self.SIDE, block, self.SIDE, block).sum((2, 4), np.uint32)
        levels = (sums * self.LEVELS // (256 * block**2)).astype(np.uint8)
        return np.array([zlib.crc32(thumbnail) % self.cells for thumbnail in levels], np.int64)


class Stretch:
    """For Mario: his x, to the tile. A stage is the same every time, so that says what lies ahead."""

    TILE, cells = 16, 512

    def __call__(self, stacks: Pixels) -> Indexes:
        return np.minimum(read_positions(stacks) // self.TILE, self.cells - 1, dtype=np.int64)


class NearestEnemy:
    """For the plane: where the lowest enemy is from it, and whether a wall is in its way."""

    COLUMN_WIDTH, COLUMNS_ASIDE, ROWS, WALL_DISTANCE = 10, 10, 10, 32
    cells = 3 * (1 + ROWS * (2 * COLUMNS_ASIDE + 1))

    def __init__(self, rules: PlaneSettings) -> None:
        self._rules = rules

    def __call__(self, stacks: Pixels) -> Indexes:
        rules, x, side = self._rules, read_positions(stacks), stacks.shape[-1]
        pixel = WIDTH // side
        top, width = (HEIGHT - rules.plane_height) * side // HEIGHT, max(1, round(0.6 * rules.enemy_width / pixel))
        found = np.empty((len(stacks), 2), np.int64)
        _find_lowest(pictures(stacks[:, -1]), top, x // pixel, (x + rules.plane_width - 1) // pixel, width, found)
        y, offset = found[:, 0], (found[:, 1] * pixel - 2 * x - rules.plane_width) / 2
        column = np.rint(offset / self.COLUMN_WIDTH).astype(np.int64).clip(-self.COLUMNS_ASIDE, self.COLUMNS_ASIDE)
        enemy = np.where(y < 0, 0, 1 + (column + self.COLUMNS_ASIDE) * self.ROWS + y * self.ROWS // side)
        wall = np.where(x < self.WALL_DISTANCE, 1, 2 * (x > WIDTH - rules.plane_width - self.WALL_DISTANCE))
        cells: Indexes = 3 * enemy + wall
        return cells


_BRIGHTER_THAN_THE_SKY = 95


@kernel
def _find_lowest(
    pictures: Pixels, top: int, lefts: NDArray[np.int32], rights: NDArray[np.int32], width: int, found: Indexes
) -> None:
    """The row, and twice the middle, of each picture's lowest bright streak of `width` or more. Bullets are thinner.

    The plane itself, from `top` down and from `lefts` to `rights`, does not count. With no streak, the row is -1.
    """
    side = pictures.shape[-1]
    for index in range(len(pictures)):
        found[index, 0] = found[index, 1] = -1
        y = side
        while y > 0 and found[index, 0] < 0:
            y, streak = y - 1, 0
            for x in range(side + 1):
                on_plane = y >= top and lefts[index] <= x <= rights[index]
                if x < side and pictures[index, y, x] > _BRIGHTER_THAN_THE_SKY and not on_plane:
                    streak += 1
                elif streak >= width:
                    found[index, 0], found[index, 1] = y, 2 * x - streak
                    break
                else:
                    streak = 0
