"""Runs sorted for comparison: by game, and within a game into groups that differ only in their seed."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arcadeq.errors import ArcadeqError
from arcadeq.reports.logs import Episodes, Floats, read_episodes, read_loss
from arcadeq.runs.comparing import recipe, rewards
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import run_status
from arcadeq.settings.games import MarioSettings
from arcadeq.settings.resolve import Values
from arcadeq.settings.schema import Settings

MAX_RUNS = 200
NAMES_IN_LABEL = 3


@dataclass(frozen=True, eq=False)
class History:
    """One run so far."""

    name: str
    folder: RunFolder
    settings: Settings
    status: dict[str, Any]
    lanes: dict[str, Episodes]
    """The episodes of the `training` lanes and of the `greedy` ones."""
    loss: tuple[Floats, Floats]

    @classmethod
    def read(cls, name: str, folder: RunFolder) -> History:
        settings, status = folder.settings(), run_status(folder)
        episodes = read_episodes(folder.episode_log, isinstance(settings.game, MarioSettings))
        for counter in ("episodes", "steps", "seconds"):  # the log is ahead of a checkpoint, and of a slow reader
            status[counter] = max(status[counter], episodes[f"run_{counter}"].max(initial=0))
        lanes = {lane: episodes.compress(episodes["lane"] == lane.encode()) for lane in ("training", "greedy")}
        return cls(name, folder, settings, status, lanes, read_loss(folder.tensorboard))


@dataclass(frozen=True, eq=False)
class Group:
    number: int
    """Its place among its game's groups, which picks its colour."""
    runs: list[History]

    @property
    def settings(self) -> Settings:
        return self.runs[0].settings

    @property
    def label(self) -> str:
        names = [run.name for run in self.runs]
        return ", ".join(names) if len(names) <= NAMES_IN_LABEL else f"{names[0]} and {len(names) - 1} more"


def read_games(paths: Sequence[Path]) -> dict[str, list[Group]]:
    """Each game's groups, in the order given."""
    if len(paths) > MAX_RUNS:
        raise ArcadeqError(f"A report takes at most {MAX_RUNS} runs, not {len(paths)}.")
    by_game = defaultdict(list)
    for path in {path.resolve(): path for path in paths}.values():
        by_game[RunFolder(path).settings().game.name].append(path)
    return {game: _grouped(paths) for game, paths in by_game.items()}


def differences(groups: Sequence[Group]) -> dict[str, list[Any]]:
    """The settings in which a game's groups differ, with each group's value."""
    recipes = [recipe(group.settings) for group in groups]
    rows = {key: [one[key] for one in recipes] for key in recipes[0]}
    return {key: values for key, values in rows.items() if any(value != values[0] for value in values)}


def by_rewards(groups: Sequence[Group]) -> list[tuple[Values, list[Group]]]:
    """Groups whose returns can share an axis, and the rewards that they have in common."""
    alike = defaultdict(list)
    for group in groups:
        alike[tuple(rewards(group.settings).items())].append(group)
    return [(rewards(members[0].settings), members) for members in alike.values()]


def _grouped(paths: list[Path]) -> list[Group]:
    alike = defaultdict(list)
    for name, path in zip(short_names(paths), paths, strict=True):
        run = History.read(name, RunFolder(path))
        alike[tuple(recipe(run.settings).items())].append(run)
    return [Group(number, runs) for number, runs in enumerate(alike.values())]


def short_names(paths: list[Path]) -> list[str]:
    """The folders' names, with as many of their parents as it takes to tell them apart."""
    parts = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100 (a link keeps its own name)
    depth = 1
    while len({one[-depth:] for one in parts}) < len(parts) and depth < max(map(len, parts)):
        depth += 1
    names = [str(Path(*one[-depth:])) for one in parts]
    return ["".join(letter if letter.isprintable() else "\ufffd" for letter in name) for name in names]
