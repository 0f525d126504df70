"""Our games as Gymnasium environments."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from arcadeq.games.catalog import open_game
from arcadeq.games.game import Game, Pixels
from arcadeq.settings.games import GameSettings
from arcadeq.settings.resolve import validate


class Environment(gymnasium.Env[Pixels, np.int64]):
    """The agent's view of a game: small gray frames, and several frames to a step."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(self, game: Game, render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode should be None or 'rgb_array', not {render_mode!r}.")
        self.game, self.render_mode = game, render_mode
        self.metadata = self.metadata | {"render_fps": game.spec.frames_per_second / game.spec.frame_skip}
        self.observation_space = gymnasium.spaces.Box(0, 255, (game.spec.frame_size,) * 2, np.uint8)
        self.action_space = gymnasium.spaces.Discrete(len(game.spec.actions))
        self._playing = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Pixels, dict[str, Any]]:
        super().reset(seed=seed)
        self.game.reset(int(self.np_random.integers(2**63)))
        self._playing = True
        return self._observe(), self._info()

    def step(self, action: np.int64) -> tuple[Pixels, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("No episode is in progress. Call reset() first.")
        if not 0 <= action < len(self.game.spec.actions):
            raise ValueError(f"Actions go from 0 to {len(self.game.spec.actions) - 1}, not {action}.")
        reward, ending = self.game.step(int(action))
        if ending is None:
            return self._observe(), reward, False, False, self._info()
        self._playing = False
        info = self._info() | {"ending": ending.value, "cleared": ending.cleared}
        return self._observe(), reward, ending.terminal, not ending.terminal, info

    def render(self) -> Any:
        return self.game.screen() if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        return self.game.facts() | ({"position": self.game.position()} if self.game.spec.position_span else {})

    def _observe(self) -> Pixels:
        frame = np.empty((self.game.spec.frame_size,) * 2, np.uint8)
        self.game.observe(frame)
        return frame


def plane(render_mode: str | None = None, **settings: Any) -> Environment:
    """`arcadeq/Plane-v0`. Keywords are the `game` settings."""
    return Environment(open_game(environment_settings("plane", settings)), render_mode)


def mario(stage: str = "1-1", render_mode: str | None = None, **settings: Any) -> Environment:
    """`arcadeq/Mario-v0`. Keywords are the `game` settings."""
    return Environment(open_game(environment_settings(f"mario-{stage}", settings)), render_mode)


def environment_settings(name: str, settings: Mapping[str, Any]) -> GameSettings:
    """A game's settings for use as an environment, where by default no randomness is added to Mario."""
    plain = {"idle_frames": 0, "sticky_buttons": 0, "stall_steps": 300} if name.startswith("mario") else {}
    return validate({f"game.{key}": value for key, value in {**plain, **settings, "name": name}.items()}).game


for _entry_point in (plane, mario):  # gymnasium.make reads this to offer its "human" mode
    _entry_point.metadata = Environment.metadata  # type: ignore[union-attr]
