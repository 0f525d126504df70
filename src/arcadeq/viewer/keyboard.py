"""A person's keys, as the actions that an agent has."""

import pygame

from arcadeq.games.game import Game

BUTTONS = {
    **dict.fromkeys((pygame.K_LEFT, pygame.K_a), "left"),
    **dict.fromkeys((pygame.K_RIGHT, pygame.K_d), "right"),
    **dict.fromkeys((pygame.K_UP, pygame.K_w), "up"),
    **dict.fromkeys((pygame.K_DOWN, pygame.K_s), "down"),
    **dict.fromkeys((pygame.K_x, pygame.K_SPACE), "A"),
    **dict.fromkeys((pygame.K_z, pygame.K_LSHIFT, pygame.K_RSHIFT), "B"),
}


class Keyboard:
    def __init__(self, game: Game) -> None:
        self._actions, self._idle = [set(name.split("+")) for name in game.spec.actions], game.idle_action
        self._held: set[int] = set()
        self._struck: set[int] = set()  # since the last action, so that a tap between two decisions counts

    @property
    def touched(self) -> bool:
        return bool(self._held or self._struck)

    def notice(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key in BUTTONS:
            self._held.add(event.key)
            self._struck.add(event.key)
        elif event.type == pygame.KEYUP:
            self._held.discard(event.key)

    def forget(self) -> None:
        """Keys that are down now count only once they are pressed again."""
        self._held, self._struck = set(), set()

    def take_action(self) -> int:
        """The action with the most of the buttons that are down, and no other."""
        down, self._struck = {BUTTONS[key] for key in self._held | self._struck}, set()
        if {"left", "right"} <= down:
            down -= {"left", "right"}
        possible = [action for action, buttons in enumerate(self._actions) if buttons <= down]
        return max(possible, key=lambda action: len(self._actions[action]), default=self._idle)
