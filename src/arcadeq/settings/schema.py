"""The settings of a run. `presets` adapts these defaults to each game. A stored run that lacks a key gets them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from arcadeq.settings.games import GymSettings, MarioSettings, PlaneSettings, family
from arcadeq.settings.section import Counts, Fraction, Section, Whole

MAX_LANES = 512


class RunSettings(Section):
    seed: Whole = Field(0, ge=0, lt=2**63)
    """Fixes the first weights, and the random streams of the games, exploration and sampling."""
    steps: Whole = Field(0, ge=0, le=10**15)
    """The budget in agent decisions. 0 means no limit."""
    minutes: float = Field(0, ge=0, le=1e8)
    """The budget in minutes, start-up included. 0 means no limit."""
    episodes: Whole = Field(0, ge=0, le=10**15)
    """The budget in episodes from the game's start. 0 means no limit."""
    checkpoint_seconds: float = Field(60, ge=0.1)
    """Time between checkpoints: the most that a crash loses."""
    milestones: Counts = ()
    """Episode counts at which to keep a checkpoint for good, such as 100,8000."""
    start_from: str = ""
    """The folder of an earlier run, whose latest network this one starts from. Empty means from nothing."""


class ComputeSettings(Section):
    cores: Whole = Field(0, ge=0, le=4096)
    """The cores that `train` sizes its services for. 0 means all that it may use."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where networks run. `auto` is CUDA when present."""
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    """`auto` is bf16 where the hardware has it."""


class AgentSettings(Section):
    network: Literal["tiny", "small", "nature", "residual", "table"] = "small"
    """The Q-function: a convolutional network, or a table over a quantized state."""
    frame_stack: Whole = Field(4, ge=1, le=16)
    """The latest frames that the agent sees."""
    previous_action: bool = True
    """Whether it sees its own previous action."""
    position: bool = False
    """Whether it is told the player's x, which its clients must then send. The plane and Mario have one."""
    dueling: bool = True
    """Whether the head splits Q into a value and advantages."""
    silhouettes: bool = False
    """Whether it sees the commonest gray as black, and all else as bright."""
    button_terms: bool = False
    """Whether actions that hold the same NES button share a part of their value."""
    value_bins: Whole = Field(0, ge=0, le=255)
    """Learn each value as a histogram of this many bins (8 or more), by classification. 0 means as one number."""

    @field_validator("value_bins")
    @classmethod
    def _enough_bins(cls, bins: int) -> int:
        if 0 < bins < 8:
            raise ValueError("it should be 0, or 8 or more")
        return bins

    @property
    def is_table(self) -> bool:
        return self.network == "table"

    @property
    def halves_pictures(self) -> bool:
        return self.network in ("tiny", "residual")


class ActorSettings(Section):
    lanes: Whole = Field(32, ge=1, le=MAX_LANES)
    """Games that each env server plays for the replay."""
    greedy_lanes: Whole = Field(4, ge=0, le=64)
    """Further games under the evaluation protocol, for the skill curve and the best checkpoint."""
    chunk_steps: Whole = Field(8, ge=1, le=32)
    """Steps of each lane in one message to the replay."""
    epsilon_start: Fraction = 0.5
    """The chance of a random action at first."""
    epsilon_high: Fraction = 0.2
    """Where it ends in the most exploring lane."""
    epsilon_low: Fraction = 0.0003
    """Where it ends in the least exploring lane. Those between are spaced geometrically."""
    epsilon_steps: Whole = Field(60_000, ge=1)
    """The steps over which it falls."""
    random_hold: float = Field(3, ge=1, le=100)
    """The mean number of steps for which a random action is held."""
    snapshot_starts: float = Field(0.5, ge=0, le=0.95)
    """The share of episodes that start where an earlier one got to (Mario only)."""
    dares: Fraction = 0
    """The share of those before a risky place in which one random action is held for as long as a jump."""
    refund_falls: bool = False
    """In training, a fall into a pit gives back what was earned since the last footing (Mario only)."""
    scouts: float = Field(0, ge=0, le=0.9)
    """The share of lanes that search a stage at random, from archived states, until its end is found (Mario only)."""
    guides: float = Field(0, ge=0, le=0.9)
    """The most lanes, as a share, that replay the route which scouts found, where the network keeps failing."""
    max_weight_lag: Whole = Field(400, ge=1)
    """Lanes wait while the policy is more than this many updates behind the published weights."""


class ReplaySettings(Section):
    capacity: Whole = Field(250_000, ge=100, le=10**10)
    """The frames that a replay holds."""
    min_size: Whole = Field(4_000, ge=1)
    """The transitions that it needs before learning starts."""
    samples_per_insert: float = Field(2, ge=0.01, le=1000)
    """How often each transition is learned from, on average."""
    prioritized: bool = False
    """Sample by TD error instead of uniformly."""
    priority_exponent: Fraction = 0.6
    """How strongly priorities skew sampling."""
    importance_exponent: Fraction = 0.4
    """How fully the loss corrects for that skew."""


class LearnerSettings(Section):
    batch_size: Whole = Field(64, ge=1, le=4096)
    """Transitions in one update."""
    learning_rate: float = Field(8e-4, gt=0, le=1)
    """The step size at first: Adam's, or a table's alpha."""
    final_learning_rate_ratio: Fraction = 0.05
    """It falls linearly to this share of itself as the budget runs out."""
    discount: Fraction = 0.95
    """The weight of the next step's reward against this step's."""
    n_step: Whole = Field(5, ge=1, le=32)
    """Real rewards in a target before it bootstraps."""
    reward_scale: float = Field(0.025, gt=0, le=1000)
    """The training reward is the game's reward times this."""
    reward_clip: float = Field(0, ge=0)
    """Before that, each step's reward is clipped to plus or minus this. 0 means never."""
    loss: Literal["huber", "mse"] = "huber"
    """Huber's loss, or the mean squared error. With agent.value_bins the loss is the cross-entropy instead."""
    double_q: bool = False
    """The online network picks the action that the target network values."""
    advantage_learning: float = Field(0.5, ge=0, lt=1)
    """Lowers an action's target by this share of its gap to the best action."""
    imitation_weight: float = Field(1, ge=0, le=1000)
    """Of the loss that makes a guide's action the best by a margin."""
    imitation_margin: float = Field(0.2, ge=0, le=1000)
    """That margin, in training reward."""
    target_interval: Whole = Field(40, ge=1)
    """Updates between copies to the target network."""
    publish_interval: Whole = Field(25, ge=1)
    """Updates between sending weights to the policy."""
    max_gradient_norm: float = Field(10, gt=0)
    """Longer gradients are scaled down to this."""


def _family_of(game: Any) -> str:
    return family(game["name"] if isinstance(game, dict) else game.name)


class Settings(Section):
    game: Annotated[
        Annotated[PlaneSettings, Tag("plane")]
        | Annotated[MarioSettings, Tag("mario")]
        | Annotated[GymSettings, Tag("gym")],
        Discriminator(_family_of),
    ]
    run: RunSettings = RunSettings()
    compute: ComputeSettings = ComputeSettings()
    agent: AgentSettings = AgentSettings()
    actor: ActorSettings = ActorSettings()
    replay: ReplaySettings = ReplaySettings()
    learner: LearnerSettings = LearnerSettings()

    @model_validator(mode="after")
    def _replay_can_start(self) -> Self:
        # A one-step episode takes two frames, and each lane has some frames that are not yet or no longer usable.
        unusable = self.actor.lanes * (self.agent.frame_stack + self.learner.n_step + 2 * self.actor.chunk_steps)
        needed = 2 * self.replay.min_size + unusable
        if self.replay.capacity < needed:
            raise ValueError(
                f"replay.capacity is {self.replay.capacity}, but replay.min_size and actor.lanes need {needed}"
            )
        return self

    @model_validator(mode="after")
    def _game_has_a_position(self) -> Self:
        if self.agent.position and isinstance(self.game, GymSettings):
            raise ValueError(f"agent.position is on, but {self.game.name} has no position. Only the plane and Mario do")
        return self

    def flat(self) -> dict[str, Any]:
        """Every value, by its dotted key."""
        sections = self.model_dump().items()
        return {f"{section}.{key}": value for section, values in sections for key, value in values.items()}
