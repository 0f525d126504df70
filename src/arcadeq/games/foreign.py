"""Someone else's Gymnasium environment as a game."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from arcadeq.errors import ArcadeqError
from arcadeq.games.game import Ending, Game, GameSpec, Pixels
from arcadeq.games.screen import to_frame
from arcadeq.settings.games import GymSettings


class ForeignGame(Game):
    """It needs discrete actions, and observations that are RGB or gray images."""

    def __init__(self, settings: GymSettings) -> None:
        name = settings.name
        try:
            self._env = gymnasium.make(name.removeprefix("gym:"))
        except (gymnasium.error.Error, ImportError, ValueError) as error:
            raise ArcadeqError(f"Gymnasium cannot make {name}: {error}") from None
        actions, image = self._env.action_space, self._env.observation_space
        if not isinstance(actions, Discrete):
            raise ArcadeqError(f"{name} has actions {actions}, but a Q-network needs Discrete ones.")
        is_bytes = isinstance(image, Box) and image.dtype == np.uint8
        if not (is_bytes and image.shape and len(image.shape) >= 2 and image.shape[2:] in ((), (1,), (3,))):
            raise ArcadeqError(f"{name} has observations {image}, but arcadeq needs uint8 images, gray or RGB.")
        self._settings, self._first_action = settings, int(actions.start)
        self.spec = GameSpec(
            name=name,
            frame_size=settings.frame_size,
            screen_shape=(image.shape[0], image.shape[1]),
            actions=tuple(str(self._first_action + index) for index in range(actions.n)),
            frame_skip=settings.frame_skip,
            frames_per_second=self._env.metadata.get("render_fps") or 30,
        )

    def reset(self, seed: int) -> None:
        self._image, _ = self._env.reset(seed=seed % 2**31)
        self._score, self._steps = 0.0, 0

    def step(self, action: int) -> tuple[float, Ending | None]:
        total = 0.0
        for _ in range(self.spec.frame_skip):
            self._image, reward, terminated, truncated, _ = self._env.step(self._first_action + action)
            total += float(reward)
            if self.on_frame:
                self.on_frame()
            if terminated or truncated:
                break
        self._score += total
        self._steps += 1
        if terminated:
            return total, Ending.TERMINATED
        return total, Ending.TRUNCATED if truncated or self._steps >= self._settings.max_steps else None

    def observe(self, frame: Pixels) -> None:
        to_frame(self.screen(), frame)

    def screen(self) -> Pixels:
        return np.broadcast_to(np.atleast_3d(self._image), (*self.spec.screen_shape, 3)).copy()

    def facts(self) -> dict[str, Any]:
        return {"score": self._score}
