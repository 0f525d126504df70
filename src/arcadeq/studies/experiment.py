"""The classic experiment: a Q-table, the textbook DQN and the default agent, on both games."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from arcadeq.errors import ArcadeqError
from arcadeq.evaluation import mean_interval
from arcadeq.reports.tables import Table, with_interval
from arcadeq.runs.comparing import rewards
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.settings.resolve import Values, gather, parse_assignments, resolve

GAMES, PRESETS = ("plane", "mario"), ("tabular", "classic", "default")
RANDOM = "random play"


@dataclass(frozen=True)
class Arm:
    """One of the experiment's runs."""

    game: str
    preset: str

    def __str__(self) -> str:
        return f"{self.game}/{self.preset}"

    def folder(self, root: Path) -> RunFolder:
        return RunFolder(root / self.game / self.preset)

    def assignments(self, episodes: int, wanted: Sequence[str]) -> list[str]:
        """Its budget, and the user's settings apart from those that only the other game has."""
        own = [f"run.episodes={episodes}"]
        if self == Arm("mario", "classic"):  # it goes on for twice as long, but is compared at the same count too
            milestones = sorted({*resolve(self.game, gather(self.preset, None, ())).run.milestones, episodes})
            own = [f"run.episodes={2 * episodes}", f"run.milestones={','.join(map(str, milestones))}"]
        foreign = {key for game in GAMES for key in resolve(game, {}).flat()} - resolve(self.game, {}).flat().keys()
        return own + [f"{key}={value}" for key, value in parse_assignments(wanted).items() if key not in foreign]


def choose_arms(only: Sequence[str]) -> list[Arm]:
    """Those named by game, by preset or by both. No name means all."""
    arms = [Arm(game, preset) for game in GAMES for preset in PRESETS]
    if unknown := set(only) - {*GAMES, *PRESETS, *map(str, arms)}:
        raise ArcadeqError(
            f"--only takes a game ({', '.join(GAMES)}), a preset ({', '.join(PRESETS)}) "
            f"or both (plane/classic), not {unknown.pop()!r}."
        )
    return [arm for arm in arms if not only or {arm.game, arm.preset, str(arm)} & set(only)]


def common_rewards(game: str) -> Values:
    """Presets train on different rewards. No agent sees its reward, so all can be scored with the game's own."""
    return rewards(resolve(game, {}))


def result(agent: str, progress: Progress, evaluation: dict[str, Any]) -> dict[str, Any]:
    """An agent's training and its evaluation, in brief."""
    trained = progress.model_dump(include={"episodes", "steps", "seconds"})
    return {"agent": agent, "trained": trained} | _brief(evaluation)


def floors(random_play: dict[str, Any]) -> dict[str, float]:
    """By the episode log's column."""
    brief, keys = _brief(random_play), {"return": "mean_return", "cleared": "clear_rate", "x_pos": "mean_x_pos"}
    return {column: brief[key] for column, key in keys.items() if key in brief}


def _brief(evaluation: dict[str, Any]) -> dict[str, Any]:
    brief = {key: value for key, value in evaluation.items() if key != "episodes"}
    if distances := [episode["x_pos"] for episode in evaluation["episodes"] if "x_pos" in episode]:
        brief |= {"mean_x_pos": fmean(distances), "mean_x_pos_interval": mean_interval(distances)}
    return brief


def results_table(results: Sequence[dict[str, Any]]) -> Table:
    columns = {"Return": ("mean_return", ",.0f"), "Cleared": ("clear_rate", ".0%")}
    if "mean_x_pos" in results[0]:
        columns["Distance"] = "mean_x_pos", ",.0f"
    rows = []
    for one in results:
        trained = one["trained"]
        spent = [f"{trained['episodes']:,}", f"{trained['steps']:,}", f"{trained['seconds'] / 60:,.1f}"]
        measured = [with_interval(one, *column) for column in columns.values()]
        rows.append([one["agent"], *([""] * 3 if one["agent"] == RANDOM else spent), *measured])
        rows[-1].append(f"{one['mean_score']:,.1f}")
    return Table(["Agent", "Episodes", "Steps", "Minutes", *columns, "Score"], rows)
