"""How far a run has come."""

from statistics import fmean

from pydantic import BaseModel, Field

from arcadeq.settings.schema import RunSettings


class Recent(BaseModel):
    """The latest episodes of one kind."""

    window: int
    returns: list[float] = Field(default_factory=list)
    clears: list[bool] = Field(default_factory=list)
    x_positions: list[int] = Field(default_factory=list)

    def add(self, game_return: float, cleared: bool, x_position: int | None) -> None:
        if x_position is not None:
            self.x_positions = [*self.x_positions, x_position][-self.window :]
        self.returns = [*self.returns, game_return][-self.window :]
        self.clears = [*self.clears, cleared][-self.window :]

    @property
    def mean_return(self) -> float | None:
        return fmean(self.returns) if self.returns else None

    @property
    def clear_rate(self) -> float | None:
        return fmean(self.clears) if self.clears else None

    @property
    def skill(self) -> tuple[float, float] | None:
        """For comparing agents, once the window is full: the clear rate, and then the return."""
        return (fmean(self.clears), fmean(self.returns)) if len(self.returns) == self.window else None


class StageProgress(BaseModel):
    training: Recent = Recent(window=30)
    greedy: Recent = Recent(window=20)


class Progress(BaseModel):
    steps: int = 0
    updates: int = 0
    episodes: int = 0
    """Training episodes from the game's start. Those from snapshots do not count."""
    seconds: float = 0
    lost_steps: int = 0
    """Steps that no replay acknowledged, and that were given up."""
    steps_in_flight: int = 0
    """Steps that are on their way to a replay. All the others are in one, once."""
    training: Recent = Recent(window=100)
    greedy: Recent = Recent(window=20)
    stages: dict[str, StageProgress] = {}
    """In a run of several stages: the same for each, by its game's name."""

    def budget_spent(self, budget: RunSettings) -> float:
        """From 0 to 1, for whichever budget is nearest."""
        used = ((self.steps, budget.steps), (self.seconds / 60, budget.minutes), (self.episodes, budget.episodes))
        return min(1.0, max((amount / limit for amount, limit in used if limit), default=0.0))
