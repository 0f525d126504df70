"""What every game offers."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

type Pixels = NDArray[np.uint8]


class Ending(enum.StrEnum):
    DEATH = "death"
    FLAG = "flag"
    SURVIVED = "survived"  # the plane outlasted its frames
    STALL = "stall"
    CLOCK = "clock"  # Mario's own timer ran out
    WARP = "warp"  # Mario left for another stage
    ASTRAY = "astray"  # in training only: Mario left the run's own route through a maze, or passed its exit
    TERMINATED = "terminated"  # a Gymnasium game's own endings
    TRUNCATED = "truncated"

    @property
    def terminal(self) -> bool:
        """Whether no reward could follow. Time limits are not terminal, so learning looks past them."""
        return self in (Ending.DEATH, Ending.FLAG, Ending.WARP, Ending.ASTRAY, Ending.TERMINATED)

    @property
    def cleared(self) -> bool:
        return self in (Ending.FLAG, Ending.SURVIVED)


class GameSpec(BaseModel, frozen=True):
    """What an agent and its clients must know about a game."""

    name: str
    frame_size: int
    """The agent sees square gray frames with this side."""
    screen_shape: tuple[int, int]
    """The height and width of the picture that those are made from."""
    background: int
    """A typical gray level, which the network's input is centred on."""
    actions: tuple[str, ...]
    buttons: tuple[int, ...] = ()
    """Each action's NES controller byte, where there is a controller."""
    frame_skip: int
    frames_per_second: float = 60
    position_span: int = 0
    """About how far the player's position goes, which the network's input is scaled by. 0 if there is none."""


class Spot(NamedTuple):
    """Where the player is in a stage."""

    area: int
    x: int
    y: int
    standing: bool
    safe: bool
    """Standing or swimming. In the air, the player may already be lost."""
    fallen: bool
    """Into a pit."""
    looped: bool
    """A maze has sent the player back, and no pipe has been taken since."""
    loop_x: int
    """Where to."""


class Game(ABC):
    """One game in progress. A step is one decision, held for `spec.frame_skip` frames."""

    spec: GameSpec
    on_frame: Callable[[], None] | None = None
    """Called after every frame of a step, for smooth video."""
    idle_action = 0
    """What a player does who touches nothing."""

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Start an episode. The seed fixes all of its randomness."""

    @abstractmethod
    def step(self, action: int) -> tuple[float, Ending | None]:
        """Return the game's reward, unscaled, and why the episode ended if it did."""

    @abstractmethod
    def observe(self, frame: Pixels) -> None:
        """Write what the agent sees. It equals `screen.to_frame` of the screen."""

    @abstractmethod
    def screen(self) -> Pixels:
        """A new RGB picture of what a person sees."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """The episode's `score` so far, and whatever else the game reports."""

    def position(self) -> int:
        """The player's x in pixels. Only games with a `spec.position_span` have one."""
        raise NotImplementedError

    def trace(self) -> list[int] | None:
        """The controller byte of each frame since `reset`, where there is a controller."""
        return None

    def spot(self) -> Spot:
        """Only games with stages have one."""
        raise NotImplementedError

    def snapshot(self) -> object:
        """The state for `resume`. Only games with stages have one."""
        raise NotImplementedError

    def resume(self, snapshot: Any, seed: int | None) -> None:
        """Start an episode from a snapshot of any game in the same stage. With no seed it has no randomness."""
        raise NotImplementedError
