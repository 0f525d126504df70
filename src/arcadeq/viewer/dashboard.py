"""One picture: the game, and beside it the Q-value of each action."""

from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from arcadeq.games.game import GameSpec, Pixels

MIN_HEIGHT, PANEL_WIDTH, MARGIN = 480, 300, 18
HEADER_HEIGHT, ROW_HEIGHT = 112, 34
BAR_LEFT, BAR_WIDTH = 112, 112
BACKGROUND, TEXT, FAINT, BAR, CHOSEN = "#12141f", "#e8ecf8", "#8b93ad", "#3c4668", "#ffc94d"


class Dashboard:
    def __init__(self, game: GameSpec, title: str = "") -> None:
        pygame.font.init()
        self._game, self._font = game, pygame.Font(size=22)
        self._title = pygame.Font(size=32).render(title or game.name, True, TEXT)
        height, width = game.screen_shape
        zoom = max(1, MIN_HEIGHT // height)
        self._screen_size = zoom * width, zoom * height
        # H.264 needs even sides.
        size = [side + side % 2 for side in (zoom * width + PANEL_WIDTH, max(zoom * height, MIN_HEIGHT))]
        self.surface = pygame.Surface(size)

    def draw(self, screen: Pixels, captions: Sequence[str], action: int, q_values: NDArray[np.float32] | None) -> None:
        self.surface.fill(BACKGROUND)
        picture = pygame.image.frombuffer(screen.data, screen.shape[1::-1], "RGB")
        self.surface.blit(pygame.transform.scale(picture, self._screen_size))
        left = self._screen_size[0] + MARGIN
        self.surface.blit(self._title, (left, MARGIN))
        for line, caption in enumerate(captions):
            self._write(caption, FAINT, left, 54 + 22 * line)

        row_height = min(ROW_HEIGHT, (self.surface.height - HEADER_HEIGHT - MARGIN) / len(self._game.actions))
        for index, name in enumerate(self._game.actions):
            chosen, top = index == action, HEADER_HEIGHT + index * row_height
            self._write(name, CHOSEN if chosen else TEXT, left, top)
            if q_values is not None:
                # Q-values differ little next to their size, so the bars run from the lowest to the highest.
                length = float(q_values[index] - q_values.min()) / max(float(np.ptp(q_values)), 1e-3)
                bar = left + BAR_LEFT - MARGIN, top, 4 + length * BAR_WIDTH, min(15, row_height - 1)
                pygame.draw.rect(self.surface, CHOSEN if chosen else BAR, bar, border_radius=3)
                self._write(f"{q_values[index]:.2f}", CHOSEN if chosen else FAINT, left + BAR_LEFT + BAR_WIDTH, top)

    def _write(self, text: str, colour: str, x: float, y: float) -> None:
        self.surface.blit(self._font.render(text, True, colour), (x, y))


def captions(score: float, game_return: float, steps: int, note: str) -> list[str]:
    return [f"score {score:,.0f}    return {game_return:,.1f}", f"step {steps:,}    {note}"]
