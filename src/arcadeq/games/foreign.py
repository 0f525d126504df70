"""Someone else's Gymnasium environment as a game."""

import contextlib
import importlib
import importlib.util
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from arcadeq.errors import ArcadeqError
from arcadeq.games.game import Ending, Game, GameSpec, Pixels
from arcadeq.games.mario.spec import ACTION_BUTTONS, ACTIONS
from arcadeq.games.screen import to_frame, to_gray
from arcadeq.settings.games import GymSettings

CONSOLE_FRAME_SKIP = 4
NES_STICKINESS = 0.25


class ForeignGame(Game):
    """It needs discrete actions, and either images for observations or `rgb_array` rendering."""

    def __init__(self, settings: GymSettings) -> None:
        self._settings = settings
        env, self._rendered, frames_per_step = _make(settings)
        buttons: tuple[int, ...] = ()
        names: tuple[str, ...]
        if any(kind.__name__ == "NESEnv" for kind in type(env.unwrapped).__mro__):
            # Its 256 actions are a controller's bytes, it skips no frames, and it has no randomness of its own.
            env, buttons = gymnasium.wrappers.StickyAction(env, NES_STICKINESS), ACTION_BUTTONS
            self._actions, names = list(buttons), ACTIONS
        else:
            assert isinstance(env.action_space, Discrete)
            self._actions = [int(env.action_space.start) + index for index in range(env.action_space.n)]
            meanings: list[str] = getattr(env.unwrapped, "get_action_meanings", list)()
            names = tuple(map(str, meanings if len(meanings) == len(self._actions) else self._actions))
        self._env = env
        repeat = 1 if frames_per_step else settings.frame_skip or (CONSOLE_FRAME_SKIP if buttons else 1)

        with _blamed_on(f"{settings.name} fails at its first step"):
            self.reset(0)
            first = self.screen()
            _, _, _, _, _ = env.step(self._actions[0])
        self.spec = GameSpec(
            name=settings.name,
            frame_size=settings.frame_size,
            screen_shape=(first.shape[0], first.shape[1]),
            background=int(np.median(to_gray(first))),
            actions=names,
            buttons=buttons,
            frame_skip=repeat,
            frames_per_second=60 / frames_per_step if frames_per_step else env.metadata.get("render_fps") or 30,
        )

    def reset(self, seed: int) -> None:
        self._observation, _ = self._env.reset(seed=seed % 2**31)
        self._score, self._steps = 0.0, 0

    def step(self, action: int) -> tuple[float, Ending | None]:
        total = 0.0
        for _ in range(self.spec.frame_skip):
            self._observation, reward, terminated, truncated, info = self._env.step(self._actions[action])
            total += float(reward)
            if self.on_frame:
                self.on_frame()
            if terminated or truncated:
                break
        self._score += total
        self._steps += 1
        if terminated:
            return total, Ending.FLAG if info.get("flag_get") else Ending.TERMINATED
        return total, Ending.TRUNCATED if truncated or self._steps >= self._settings.max_steps else None

    def observe(self, frame: Pixels) -> None:
        to_frame(self._picture(), frame)

    def screen(self) -> Pixels:
        picture = np.atleast_3d(self._picture())
        return np.broadcast_to(picture, (*picture.shape[:2], 3)).copy()

    def facts(self) -> dict[str, Any]:
        return {"score": self._score}

    def _picture(self) -> Pixels:
        """RGB, or gray with two axes."""
        picture = np.asarray(self._env.render() if self._rendered else self._observation)
        if not _is_picture(picture.shape, picture.dtype):
            raise ArcadeqError(f"{self._settings.name} drew {picture.dtype} {picture.shape}, which is no uint8 image.")
        if picture.ndim == 3 and picture.shape[2] > 4:
            picture = picture.transpose(1, 2, 0)
        return picture if picture.ndim == 2 else picture[..., 0] if picture.shape[2] == 1 else picture[..., :3]


def _is_picture(shape: tuple[int, ...], dtype: Any) -> bool:
    """Gray, RGB or RGBA; or gray or RGB with channels first. Small arrays are more likely tables than pictures."""
    if len(shape) == 3:
        shape = shape[:2] if shape[2] in (1, 3, 4) else shape[1:] if shape[0] in (1, 3) else ()
    return bool(dtype == np.uint8 and len(shape) == 2 and min(shape) >= 8)


def _make(settings: GymSettings) -> tuple[gymnasium.Env[Any, Any], bool, int]:
    """The environment, whether its picture comes from rendering, and the frames that it skips itself, if it does."""
    name, options = settings.name, dict[str, Any]()
    identifier = name.removeprefix("gym:")
    advice = ""
    if ":" not in identifier and identifier not in gymnasium.registry:
        importlib.import_module("gym_super_mario_bros")  # importing these registers their games
        if importlib.util.find_spec("ale_py"):
            importlib.import_module("ale_py")
        else:
            advice = " Atari games need arcadeq's atari extra."

    def make() -> gymnasium.Env[Any, Any]:
        with _blamed_on(f"Gymnasium cannot make {name}", advice):
            return gymnasium.make(identifier, **options)

    env = make()
    if not isinstance(env.action_space, Discrete):
        raise ArcadeqError(f"{name} has actions {env.action_space}, but a Q-network needs Discrete ones.")
    space, made_with = env.observation_space, env.spec.kwargs if env.spec else {}
    rendered = not (isinstance(space, Box) and _is_picture(space.shape, space.dtype))
    if rendered and "rgb_array" not in env.metadata.get("render_modes", ()):
        raise ArcadeqError(f"{name} has no pixels: its observations are no uint8 images, and it has no rgb_array mode.")
    if rendered:
        options["render_mode"] = "rgb_array"
    if "frameskip" in made_with:  # Atari skips frames itself, so we set its number and skip none on top
        options["frameskip"] = settings.frame_skip or CONSOLE_FRAME_SKIP
    if not options.items() <= made_with.items():
        env.close()
        env = make()
    return env, rendered, options.get("frameskip", 0)


@contextlib.contextmanager
def _blamed_on(what: str, advice: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:  # this runs someone else's code
        raise ArcadeqError(f"{what}: {type(error).__name__}: {error}{advice}") from None
