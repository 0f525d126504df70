"""A grid of game settings, and how hard an agent finds each point of it."""

import itertools
import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from arcadeq.errors import ArcadeqError
from arcadeq.evaluation import mean_interval
from arcadeq.games.game import GameSpec
from arcadeq.reports.tables import Table, setting_text, with_interval
from arcadeq.settings.resolve import Values, for_evaluation
from arcadeq.settings.schema import Settings

REACTION = "reaction_ms"
"""A key that can vary like a setting, though it belongs to the player."""
MAX_POINTS, MAX_EPISODES, MAX_REACTION_MS = 1000, 1_000_000, 10_000

Grid = dict[str, list[Any]]
"""The values of each key."""


def parse_grid(varied: Sequence[str], trained: Settings, episodes: int) -> Grid:
    """From `KEY=A,B,C`, where `game.` may be left out of the key."""
    texts: dict[str, list[str]] = {}
    for option in varied:
        key, _, values = (part.strip() for part in option.partition("="))
        key = key if "." in key or key == REACTION else f"game.{key}"
        if not all(items := [item.strip() for item in values.split(",")]):
            raise ArcadeqError(f"--vary takes KEY=A,B,C, such as enemy_speed=8,12,16, not {option!r}.")
        if key in texts:
            raise ArcadeqError(f"--vary names {key} twice. List all of its values in one.")
        if key != REACTION and (not key.startswith("game.") or key == "game.rom"):
            raise ArcadeqError(f"--vary takes the game's rules (game.*) and {REACTION}, not {key}.")
        texts[key] = items
    if (count := math.prod(map(len, texts.values()))) > MAX_POINTS or count * episodes > MAX_EPISODES:
        raise ArcadeqError(
            f"That grid has {count:,} points of {episodes:,} episodes. "
            f"A study takes at most {MAX_POINTS:,} points, and {MAX_EPISODES:,} episodes in all."
        )
    return {key: list(dict.fromkeys(_value(key, text, trained) for text in items)) for key, items in texts.items()}


def _value(key: str, text: str, trained: Settings) -> Any:
    if key != REACTION:
        return for_evaluation(trained, {key: text}).flat()[key]
    if not (text.isdecimal() and float(text) <= MAX_REACTION_MS):
        raise ArcadeqError(f"{REACTION} should be a whole number from 0 to {MAX_REACTION_MS}, not {text!r}.")
    return int(text)


def points(grid: Grid) -> list[Values]:
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def rules(point: Values) -> Values:
    return {key: value for key, value in point.items() if key != REACTION}


def short_key(key: str) -> str:
    return key.removeprefix("game.")


def describe_point(point: Values, separator: str = ", ") -> str:
    return separator.join(f"{short_key(key)}={setting_text(value)}" for key, value in point.items())


def step_seconds(game: GameSpec, changes: Values) -> float:
    return (int(changes.get("game.frame_skip", 0)) or game.frame_skip) / game.frames_per_second


def result(point: Values, evaluation: dict[str, Any], reaction_steps: int, seconds_a_step: float) -> dict[str, Any]:
    """What a designer wants to know about one point."""
    scores = [episode["score"] for episode in evaluation["episodes"]]
    seconds = [episode["steps"] * seconds_a_step for episode in evaluation["episodes"]]
    return {
        "settings": point,
        "reaction_steps": reaction_steps,
        "survival_rate": evaluation["clear_rate"],
        "survival_rate_interval": evaluation["clear_rate_interval"],
        "mean_score": evaluation["mean_score"],
        "mean_score_interval": mean_interval(scores),
        "mean_seconds": fmean(seconds),
        "mean_seconds_interval": mean_interval(seconds),
        "mean_return": evaluation["mean_return"],
        "mean_return_interval": evaluation["mean_return_interval"],
    }


def closest(results: Sequence[dict[str, Any]], target: float) -> dict[str, Any]:
    """Points that survive equally often, such as never, are told apart by how long they last."""

    def distance(one: dict[str, Any]) -> tuple[float, float]:
        gap = round(one["survival_rate"] - target, 9)
        return abs(gap), math.copysign(one["mean_seconds"], gap)

    return min(results, key=distance)


def results_table(results: Sequence[dict[str, Any]]) -> Table:
    columns = {
        "Survival": ("survival_rate", ".0%"),
        "Score": ("mean_score", ",.1f"),
        "Seconds": ("mean_seconds", ",.1f"),
    }
    rows = [
        [*map(setting_text, one["settings"].values()), *(with_interval(one, *column) for column in columns.values())]
        for one in results
    ]
    return Table([*map(short_key, results[0]["settings"]), *columns], rows)


def verdict(results: Sequence[dict[str, Any]], target: float) -> str:
    best = closest(results, target)
    low, high = best["survival_rate_interval"]
    doubt = "" if low <= target <= high else " The target is outside its interval, so try other values."
    survival = with_interval(best, "survival_rate", ".0%")
    return f"Closest to {target:.0%} survival: {describe_point(best['settings'])}, with {survival}.{doubt}"
