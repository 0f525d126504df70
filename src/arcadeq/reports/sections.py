"""What a report says about one game."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from matplotlib.figure import Figure

from arcadeq.errors import ArcadeqError
from arcadeq.reports.charts import AXES, Measure, episode_chart, loss_chart
from arcadeq.reports.curves import MIN_WINDOW, WINDOWS_IN_A_RUN
from arcadeq.reports.groups import Group, History, by_rewards, differences
from arcadeq.reports.stage_map import stage_map
from arcadeq.reports.tables import Table, setting_text
from arcadeq.runs.comparing import local_rom, recipe
from arcadeq.runs.progress import Progress
from arcadeq.settings.games import GymSettings, MarioSettings

MEASURES = {"return": "Return", "cleared": "Clear rate", "x_pos": "Distance"}
RUN_COLUMNS = (
    "Run",
    "Seed",
    "State",
    "Episodes",
    "Steps",
    "Minutes",
    "Return",
    "Cleared",
    "Greedy return",
    "Greedy cleared",
)


class Block(NamedTuple):
    """A heading and its figures: one for each x axis, or a single one under the key ""."""

    name: str
    title: str
    caption: str
    figures: dict[str, Figure]


@dataclass(frozen=True)
class Evaluation:
    """Results under the evaluation protocol, which an experiment adds to its report."""

    table: Table
    caption: str
    floors: dict[str, dict[str, float]]
    """By a run's name: what random play gets under its rewards, for each column of the episode log."""


def run_row(run: History) -> list[str]:
    status, windows = run.status, Progress()
    row = [run.name, str(run.settings.run.seed), status["state"], f"{status['episodes']:,.0f}"]
    row += [f"{status['steps']:,.0f}", f"{status['seconds'] / 60:,.1f}"]
    for lane, log in run.lanes.items():
        last = log[-getattr(windows, lane).window :]
        row += [f"{fmean(last['return']):,.1f}", f"{fmean(last['cleared']):.0%}"] if len(last) else ["", ""]
    return row


def stage_table(groups: Sequence[Group]) -> Table:
    runs, rows = [run for group in groups for run in group.runs], []
    for stage in groups[0].settings.game.each_stage():
        rates = [run.status["stages"].get(stage.name, {}).get("greedy_clear_rate") for run in runs]
        rows.append([stage.name, *("" if rate is None else f"{rate:.0%}" for rate in rates)])
    return Table(["Stage", *(run.name for run in runs)], rows)


def differing_settings(groups: Sequence[Group]) -> Table:
    rows = [[key, *map(setting_text, values)] for key, values in differences(groups).items()]
    return Table(["Setting", *(group.label for group in groups)], rows)


def common_settings(groups: Sequence[Group]) -> Table:
    differing, values = differences(groups), recipe(groups[0].settings)
    return Table(["Setting", "Value"], [[key, setting_text(values[key])] for key in values if key not in differing])


def curve_blocks(groups: Sequence[Group], window: int | None, evaluation: Evaluation | None) -> Iterator[Block]:
    floors, game = evaluation.floors if evaluation else {}, groups[0].settings.game

    def block(name: str, title: str, caption: str, column: str, members: Sequence[Group]) -> Block:
        floor = floors.get(members[0].runs[0].name, {}).get(column)
        measure = Measure(MEASURES[column], column, members, floor)
        return Block(name, title, caption, {axis: episode_chart(measure, axis, window) for axis in AXES})

    span = f"{window:,} episodes" if window else f"1/{WINDOWS_IN_A_RUN} of a run's episodes, and at least {MIN_WINDOW}"
    legend = f"Dots are single episodes, and lines are moving means over {span}."
    if any(len(group.runs) > 1 for group in groups):
        legend += " A band goes from the lowest seed to the highest, around their mean."
    alike = by_rewards(groups)
    for number, (rewards, members) in enumerate(alike, 1):
        name, title, caption = "return", "Return", legend
        if len(alike) > 1:
            terms = ", ".join(f"{key.removeprefix('game.')} {setting_text(value)}" for key, value in rewards.items())
            name, title = f"return-{number}", f"Return of {' and '.join(group.label for group in members)}"
            caption = f"Other rewards give other returns, so these have their own axis: {terms}. {legend}"
        yield block(name, title, caption, "return", members)
    if not isinstance(game, GymSettings) or any(
        log["cleared"].any() for group in groups for run in group.runs for log in run.lanes.values()
    ):
        yield block(
            "clear-rate", "Clear rate", "The share of episodes that reach the flag or survive.", "cleared", groups
        )
    if isinstance(game, MarioSettings):
        yield block("distance", "Distance", "Where episodes end, in pixels, whatever the rewards.", "x_pos", groups)
    caption = "The mean loss of recent updates. Its size depends on the loss function and the reward's scale."
    yield Block("loss", "Loss", caption, {axis: loss_chart(groups, axis) for axis in AXES})


def map_block(groups: Sequence[Group], rom: Path | None) -> Block:
    from arcadeq.reports.panorama import panorama

    settings = groups[0].settings
    caption = "Exploring episodes, from the first at the top to the latest at the bottom. Bars count all of them."
    try:
        stage = panorama(MarioSettings(name=settings.game.name, rom=local_rom(settings, rom)["game.rom"]))
    except ArcadeqError as error:
        stage, caption = None, f"{caption} The stage is not shown. {error}"
    return Block("map", "Where episodes end", caption, {"": stage_map(groups, stage)})
