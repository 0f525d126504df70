"""A campaign's results: a row for each of Mario's stages, each with a network of its own."""

import statistics
from collections import Counter
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from arcadeq.errors import ArcadeqError
from arcadeq.evaluation import wilson_interval
from arcadeq.reports.tables import Table
from arcadeq.runs.files import replace
from arcadeq.runs.progress import Progress

FILE, FORMAT = "campaign.json", 1
SKILLED = 0.8
SPOT_WIDTH = 100


class Row(BaseModel):
    steps: int
    seconds: float
    checked_rate: float
    """The clear rate that decided when to stop. Picking on it flatters it, so the rest is from other episodes."""
    episodes: int = Field(ge=1)
    clears: int = Field(ge=0)
    mean_x_pos: float
    worst_spot: str
    """The commonest way to fail."""
    buttons: str
    """The first cleared episode's controller bytes, in hexadecimal. Empty if there was none."""

    @classmethod
    def of(cls, progress: Progress, checked_rate: float, evaluation: dict[str, Any]) -> Self:
        episodes = evaluation["episodes"]
        wins = [episode["buttons"] for episode in episodes if episode["cleared"]]
        failures = Counter((one["ending"], round(one["x_pos"] / SPOT_WIDTH)) for one in episodes if not one["cleared"])
        spots = [f"{count} {ending} near x = {at * SPOT_WIDTH:,}" for (ending, at), count in failures.most_common(1)]
        return cls(
            steps=progress.steps,
            seconds=round(progress.seconds),
            checked_rate=checked_rate,
            episodes=len(episodes),
            clears=len(wins),
            mean_x_pos=round(statistics.fmean(episode["x_pos"] for episode in episodes)),
            worst_spot="".join(spots),
            buttons=bytes(wins[0]).hex() if wins else "",
        )

    @property
    def clear_rate(self) -> float:
        return self.clears / self.episodes


class Campaign(BaseModel):
    format: int = FORMAT
    settings: dict[str, Any]
    """What all of its stages have in common."""
    rows: dict[str, Row] = {}
    """By stage, such as 4-4."""

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        if not (path := folder / FILE).is_file():
            return None
        try:
            campaign = cls.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
        except ValidationError as error:
            first = error.errors()[0]
            raise ArcadeqError(f"{path} is damaged: {'.'.join(map(str, first['loc']))} {first['msg']}.") from None
        if campaign.format > FORMAT:
            raise ArcadeqError(f"{path} has format {campaign.format}, and this arcadeq reads up to {FORMAT}.")
        return campaign

    def write(self, folder: Path) -> None:
        self.rows = dict(sorted(self.rows.items()))
        replace(folder / FILE, self.model_dump_json(indent=1) + "\n")

    def table(self) -> Table:
        rows = []
        for stage, row in self.rows.items():
            low, high = wilson_interval(row.clears, row.episodes)
            cleared = f"{row.clears} of {row.episodes}", f"{low:.0%} to {high:.0%}"
            rows.append([stage, f"{row.steps:,}", f"{row.seconds / 60:.1f}", *cleared, row.worst_spot])
        return Table(["Stage", "Steps", "Minutes", "Cleared", "95% interval", "Commonest failure"], rows)

    def summary(self) -> str:
        rows = self.rows.values()
        cleared, skilled = sum(row.clears > 0 for row in rows), sum(row.clear_rate >= SKILLED for row in rows)
        return (
            f"Stages: {len(rows)} trained, {cleared} cleared at least once, and {skilled} at {SKILLED:.0%} or better, "
            f"in {sum(row.steps for row in rows):,} steps."
        )
