"""Draws a sortie with pygame, in colour for people or straight in gray for the agent."""

import contextlib
import threading
from collections.abc import Iterator

import numpy as np
import pygame

from arcadeq.games.game import Pixels
from arcadeq.games.plane import art
from arcadeq.games.plane.rules import BURST_FRAMES, Sortie
from arcadeq.games.screen import to_gray
from arcadeq.settings.games import PlaneSettings


class Painter:
    """Sprites have hard edges, so the gray picture is exactly the gray of the colour one."""

    def __init__(self, settings: PlaneSettings, gray: bool) -> None:
        self._gray, self._lock = gray, threading.Lock()
        sky = to_gray(art.sky()) if gray else art.sky()
        self._pixels = sky.copy()
        self._sky, self._canvas = self._surface(sky), self._surface(self._pixels)
        self._plane = self._sprite(art.plane(settings.plane_width, settings.plane_height))
        self._enemy = self._sprite(art.enemy(settings.enemy_width, settings.enemy_height))
        self._bullet = self._sprite(art.bullet(settings.bullet_width, settings.bullet_height))
        self._bursts = [self._sprite(art.burst(age / BURST_FRAMES)) for age in range(BURST_FRAMES)]

    @contextlib.contextmanager
    def painted(self, sortie: Sortie) -> Iterator[Pixels]:
        """The picture, until the block ends. Many games share one canvas, which stays in the CPU's cache."""
        sprites = [(self._bullet, bullet) for bullet in sortie.bullets]
        sprites += [(self._enemy, enemy) for enemy in sortie.enemies]
        sprites.append((self._plane, (sortie.x, sortie.y)))
        for centre, frame in sortie.bursts:
            burst = self._bursts[sortie.frame - frame]
            sprites.append((burst, burst.get_rect(center=centre).topleft))
        with self._lock:
            covered = self._canvas.blits(sprites) or []
            try:
                yield self._pixels
            finally:
                self._canvas.blits([(self._sky, area, area) for area in covered], doreturn=False)

    def _surface(self, pixels: Pixels) -> pygame.Surface:
        """A surface that shares the array's memory."""
        surface = pygame.image.frombuffer(pixels.data, pixels.shape[1::-1], "P" if self._gray else "RGB")
        if self._gray:
            surface.set_palette([(level,) * 3 for level in range(256)])
        return surface

    def _sprite(self, rgba: Pixels) -> pygame.Surface:
        rgb = np.where(rgba[..., 3:] >= 128, rgba[..., :3], np.uint8(0))
        surface = self._surface(to_gray(rgb) if self._gray else rgb)
        surface.set_colorkey("black")
        return surface
