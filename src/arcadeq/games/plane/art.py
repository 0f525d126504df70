"""The plane shooter's artwork: a night flight. It is drawn here, so there are no image files."""

import math
import random
from collections.abc import Sequence

import numpy as np
import pygame

from arcadeq.games.game import Pixels
from arcadeq.games.plane.rules import HEIGHT, WIDTH

CANVAS = 240  # sprites are drawn on a square this large, then scaled down to smooth them
Outline = Sequence[tuple[float, float]]


def sky() -> Pixels:
    """Dark and quiet, so that whatever moves stands out."""
    surface = pygame.Surface((WIDTH, HEIGHT))
    top, bottom = pygame.Color("#0a0f2c"), pygame.Color("#3a2350")
    for y in range(HEIGHT):
        surface.fill(top.lerp(bottom, (y / HEIGHT) ** 1.6), (0, y, WIDTH, 1))
    chance = random.Random(7)
    for _ in range(90):
        place = chance.randrange(WIDTH), int(chance.triangular(0, HEIGHT * 0.85, 0))
        size = chance.choice((1, 1, 2))
        surface.fill(top.lerp("#dfe6ff", chance.uniform(0.3, 0.8)), (*place, size, size))
    pygame.draw.aacircle(surface, "#454c7a", (312, 128), 36)
    for centre, radius in (((300, 116), 7), ((324, 140), 9), ((304, 146), 4), ((326, 112), 3)):
        pygame.draw.aacircle(surface, "#3b416c", centre, radius)
    for level, colour, phase in ((660, "#281d4a", 0.0), (710, "#1e173c", 2.0), (762, "#15112e", 4.5)):
        ridge = [(x, level + 24 * math.sin(x / 61 + phase) + 9 * math.sin(x / 23 - phase)) for x in range(WIDTH)]
        pygame.draw.polygon(surface, colour, [*ridge, (WIDTH, HEIGHT), (0, HEIGHT)])
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1))


def plane(width: int, height: int) -> Pixels:
    return _mirrored(
        (width, height),
        ("#ffb347", [(0, 0.8), (0.14, 0.8), (0, 1)]),
        ("#8fb8de", [(0, 0.28), (1, 0.68), (1, 0.8), (0, 0.68)]),
        ("#d7e9fa", [(0, 0.28), (1, 0.68), (0, 0.52)]),
        ("#3ddbd9", [(0.86, 0.5), (1, 0.56), (1, 0.84), (0.86, 0.8)]),
        ("#8fb8de", [(0, 0.7), (0.48, 0.88), (0.48, 0.95), (0, 0.86)]),
        ("#f4f9ff", [(0, 0), (0.13, 0.14), (0.21, 0.42), (0.17, 0.86), (0, 0.88)]),
        ("#1f8fd6", [(0, 0.2), (0.09, 0.28), (0.1, 0.42), (0, 0.47)]),
    )


def enemy(width: int, height: int) -> Pixels:
    return _mirrored(
        (width, height),
        ("#f0605d", [(0, 0.12), (0.6, 0.16), (1, 0), (1, 0.5), (0.8, 0.86), (0.66, 0.56), (0, 0.74)]),
        ("#ff9d80", [(0, 0.12), (0.6, 0.16), (1, 0), (0.7, 0.36), (0, 0.44)]),
        ("#ffd0b8", [(0, 0), (0.24, 0.06), (0.28, 0.56), (0, 1)]),
        ("#8a2a52", [(0, 0.42), (0.13, 0.5), (0, 0.76)]),
    )


def bullet(width: int, height: int) -> Pixels:
    return _mirrored(
        (width, height),
        ("#ffc94d", [(0, 0), (1, 0), (1, 0.8), (0, 1)]),
        ("#fffbe0", [(0, 0), (1, 0), (0.6, 0.5), (0, 0.6)]),
    )


def burst(age: float) -> Pixels:
    """Sparks that fly apart and fade as `age` goes from 0 to 1."""
    surface = pygame.Surface((CANVAS, CANVAS), pygame.SRCALPHA)
    colour = pygame.Color("#fff2b0").lerp("#d8503c", age)
    for spark in range(12):
        distance = (34 + 72 * age) * (1 if spark % 2 else 0.62)
        offset = pygame.Vector2(distance, 0).rotate(30 * spark)
        pygame.draw.circle(surface, colour, offset + pygame.Vector2(CANVAS / 2), 17 - 11 * age)
    return _to_rgba(surface, (64, 64))


def _mirrored(size: tuple[int, int], *parts: tuple[str, Outline]) -> Pixels:
    """Outlines give the right half: x from 0 in the middle to 1 at the edge, y from 0 at the top to 1."""
    surface = pygame.Surface((CANVAS, CANVAS), pygame.SRCALPHA)
    for colour, outline in parts:
        for side in (-1, 1):
            pygame.draw.polygon(surface, colour, [((1 + side * x) * CANVAS / 2, y * CANVAS) for x, y in outline])
    return _to_rgba(surface, size)


def _to_rgba(surface: pygame.Surface, size: tuple[int, int]) -> Pixels:
    data = pygame.image.tobytes(pygame.transform.smoothscale(surface, size), "RGBA")
    return np.frombuffer(data, np.uint8).reshape(size[1], size[0], 4)
