"""The `game` section, whose keys depend on the game."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field

from arcadeq.errors import ArcadeqError
from arcadeq.settings.section import Fraction, Section, Whole
from arcadeq.settings.stages import name_stages, parse_stages

FrameSkip = Annotated[Whole, Field(ge=1, le=16, description="Frames for which each action is held.")]
Size = Annotated[Whole, Field(ge=1, le=200)]
Speed = Annotated[Whole, Field(ge=1, le=100)]
Reward = Annotated[float, Field(ge=-1e6, le=1e6)]


class GameSettings(Section):
    name: str
    """The game: plane, mario-W-S, several stages such as mario-1 or mario-1-1,2-3, or gym:ID."""

    def for_evaluation(self) -> Self:
        """These settings under the evaluation protocol."""
        return self

    def each_stage(self) -> list[Self]:
        """These settings for one stage at a time. Only Mario has more than one."""
        return [self]


class PlaneSettings(GameSettings):
    frame_skip: FrameSkip = 4
    max_frames: Whole = Field(3000, ge=1)
    """Frames to survive for a clear."""
    spawn_interval: Whole = Field(30, ge=1)
    """Frames between enemies."""
    fire_interval: Whole = Field(5, ge=1)
    """Frames between shots."""
    plane_width: Size = 60
    """Pixels, on a field of 400 by 800."""
    plane_height: Size = 60
    """Pixels."""
    plane_speed: Speed = 8
    """Pixels a frame."""
    enemy_width: Size = 50
    """Pixels."""
    enemy_height: Size = 40
    """Pixels."""
    enemy_speed: Speed = 8
    """Pixels a frame."""
    bullet_width: Size = 4
    """Pixels."""
    bullet_height: Size = 16
    """Pixels."""
    bullet_speed: Speed = 20
    """Pixels a frame."""
    reward_frame: Reward = 0.2
    """For each frame survived."""
    reward_kill: Reward = 2.0
    """For each enemy shot."""
    reward_hit: Reward = -5.0
    """For being hit, which ends the episode."""


class MarioSettings(GameSettings):
    frame_skip: FrameSkip = 4
    emulator: Literal["fast", "nes-py"] = "fast"
    """Our compiled core, or nes-py. They play the same frames."""
    rom: str = ""
    """The ROM's file. Empty means the one in gym-super-mario-bros."""
    idle_frames: Whole = Field(30, ge=0, le=600)
    """An episode starts after up to this many frames with no button down."""
    sticky_buttons: Fraction = 0.25
    """The chance, on each frame, that the previous buttons stay down."""
    stall_steps: Whole = Field(100, ge=1)
    """Steps without new ground that end an episode. Evaluation uses 300."""
    reward_right: Reward = 1.0
    """For each pixel moved right."""
    reward_left: Reward = -1.0
    """For each pixel moved left."""
    reward_step_right: Reward = 0.0
    """For each step that moves right, however far."""
    reward_step_left: Reward = 0.0
    """For each step that moves left, however far."""
    reward_score: Reward = 0.0
    """For each point of the game's own score."""
    reward_second: Reward = -6.0
    """For each 60 frames played."""
    reward_death: Reward = -40.0
    """For dying."""
    reward_flag: Reward = 80.0
    """For reaching the flag, or the axe."""

    @property
    def stage(self) -> tuple[int, int]:
        """The world and the stage, of the first if there are several."""
        world, stage = parse_stages(self.name)[0].split("-")
        return int(world), int(stage)

    def each_stage(self) -> list[Self]:
        return [self.model_copy(update={"name": f"mario-{stage}"}) for stage in parse_stages(self.name)]

    def without_randomness(self) -> Self:
        return self.model_copy(update={"idle_frames": 0, "sticky_buttons": 0})

    def for_evaluation(self) -> Self:
        return self.model_copy(update={"idle_frames": 30, "sticky_buttons": 0.25, "stall_steps": 300})


class GymSettings(GameSettings):
    frame_skip: Whole = Field(0, ge=0, le=16)
    """Frames for which each action is held. 0 means 4 on Atari and the NES, and 1 elsewhere."""
    frame_size: Whole = Field(84, ge=36, le=160)
    """The side of the square gray frame that the agent sees."""
    max_steps: Whole = Field(27_000, ge=1)
    """Steps after which an episode is cut off."""


def canonical_name(name: str) -> str:
    """The one spelling of a game's name."""
    name = name.strip()
    if name.lower().startswith("gym:") and len(name) > 4:
        return "gym:" + name[4:]
    spelling = {"mario": "mario-1-1"}.get(name.lower(), name.lower())
    if spelling == "plane":
        return spelling
    if spelling.startswith("mario"):
        return name_stages(parse_stages(spelling))
    raise ArcadeqError(f"There is no game {name!r}. Choose plane, mario, mario-W-S or gym:ID.")


def family(name: str) -> str:
    """`plane`, `mario` or `gym`, from a canonical name."""
    return re.split("[-:]", name)[0]
