"""Learning curves: one line or band for each group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from arcadeq.reports.curves import Curve, band, default_window, evenly, moving_mean
from arcadeq.reports.groups import Group, History
from arcadeq.reports.logs import Floats
from arcadeq.reports.style import FAINT, colour, dashes, short_numbers, shortened

AXES = {"episodes": "run_episodes", "steps": "run_steps", "time": "run_seconds"}
LANES = {"training": "exploring lanes", "greedy": "greedy lanes"}
DOTS = 4000
"""The most single episodes that a panel shows."""
WIDTH, LEFT, RIGHT, TOP, BOTTOM, LEGEND_ROW = 11, 0.7, 0.25, 0.36, 0.6, 0.23  # inches


@dataclass(frozen=True)
class Measure:
    title: str
    column: str
    groups: Sequence[Group]
    floor: float | None = None
    """What random play gets."""


def episode_chart(measure: Measure, against: str, window: int | None) -> Figure:
    """Each episode's result and its moving mean, with a panel for each kind of lane."""
    runs = [run for group in measure.groups for run in group.runs]
    lanes = [lane for lane in LANES if lane == "training" or any(len(run.lanes[lane]) for run in runs)]
    figure, panels = _frame(measure.groups, len(lanes), 2.7, measure.floor is not None)
    x_label, unit = _x_axis(runs, against)
    for panel, lane in zip(panels, lanes, strict=True):
        dots = DOTS // len(runs) if measure.column != "cleared" else 0
        for group in measure.groups:
            logs = [run.lanes[lane] for run in group.runs]
            raws = [Curve(log[AXES[against]] / unit, log[measure.column]) for log in logs if len(log)]
            for raw in raws:
                shown = evenly(len(raw.x), dots)
                ink = colour(group.number), 0.22 if len(shown) > 500 else 0.45
                panel.plot(raw.x[shown], raw.y[shown], "o", ms=2.2, mew=0, color=ink, zorder=1, rasterized=True)
            _draw(panel, group, [moving_mean(raw, window or default_window(len(raw.x))) for raw in raws])
        if measure.floor is not None:
            panel.axhline(measure.floor, color=FAINT, linestyle="--", linewidth=1)
        if measure.column == "cleared":
            panel.set_ylim(-0.03, 1.03)
            panel.yaxis.set_major_formatter(PercentFormatter(1))
        _label(panel, f"{measure.title}, {LANES[lane]}", x_label)
    return figure


def loss_chart(groups: Sequence[Group], against: str) -> Figure:
    figure, [panel] = _frame(groups, 1, 2.0, with_floor=False)
    x_label, unit = _x_axis([run for group in groups for run in group.runs], against)
    for group in groups:
        raws = [Curve(_at_steps(run, against) / unit, run.loss[1]) for run in group.runs if len(run.loss[1])]
        _draw(panel, group, [moving_mean(raw, max(1, len(raw.x) // 100)) for raw in raws])
    if any((run.loss[1] > 0).any() for group in groups for run in group.runs):
        panel.set_yscale("log", nonpositive="mask")
        panel.yaxis.set_major_formatter("{x:g}")
        low, high = panel.get_ylim()
        panel.yaxis.set_minor_formatter("{x:g}" if high < 8 * low else "")
    _label(panel, "Loss", x_label)
    return figure


def _at_steps(run: History, against: str) -> Floats:
    """Where the run's losses, which are recorded by step, lie on another axis."""
    log, status = run.lanes["training"], run.status
    steps, other = (np.r_[0, log[key], status[key.removeprefix("run_")]] for key in ("run_steps", AXES[against]))
    return np.asarray(np.interp(run.loss[0], steps, other))


def _x_axis(runs: Sequence[History], against: str) -> tuple[str, int]:
    """Its label, and how much of the log's column makes one unit."""
    if against != "time":
        return f"training {against}", 1
    longest = max(run.status["seconds"] for run in runs)
    return ("hours", 3600) if longest > 3 * 3600 else ("minutes", 60) if longest > 180 else ("seconds", 1)


def _draw(panel: Axes, group: Group, curves: Sequence[Curve]) -> None:
    ink, line = colour(group.number), dashes(group.number)
    spread = band(curves) if len(curves) > 1 else None
    for curve in curves:
        marker = "o" if len(curve.x) == 1 else ""
        panel.plot(*curve, color=ink, ls=line, lw=0.6 if spread else 1.8, alpha=0.6 if spread else 1, marker=marker)
    if spread:
        panel.fill_between(spread.x, spread.low, spread.high, color=ink, alpha=0.22, linewidth=0)
        panel.plot(spread.x, spread.mean, color=ink, ls=line, lw=1.8)


def _label(panel: Axes, title: str, x_label: str) -> None:
    panel.set(title=title, xlabel=x_label)
    if not any(len(line.get_xydata()) for line in panel.lines):  # type: ignore[arg-type]
        panel.text(0.5, 0.5, "Nothing yet", color=FAINT, ha="center", transform=panel.transAxes)
    panel.set_xlim(0, max(1, panel.get_xlim()[1]))
    panel.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10], integer=True))
    panel.xaxis.set_major_formatter(short_numbers())


def _frame(groups: Sequence[Group], panels: int, height: float, with_floor: bool) -> tuple[Figure, list[Axes]]:
    """Panels side by side over a legend. The margins are fixed, since finding them would double the time."""
    keys = [Line2D([], [], color=colour(group.number), ls=dashes(group.number), lw=2.5) for group in groups]
    labels = [shortened(group.label) for group in groups]
    if with_floor:
        keys, labels = [*keys, Line2D([], [], color=FAINT, ls="--", lw=1)], [*labels, "random play"]
    columns = max(1, 110 // (max(map(len, labels)) + 8))
    below = BOTTOM + LEGEND_ROW * math.ceil(len(labels) / columns) + 0.08
    total = TOP + height + below
    figure = Figure((WIDTH, total))
    figure.subplots_adjust(LEFT / WIDTH, below / total, 1 - RIGHT / WIDTH, 1 - TOP / total, wspace=0.07)
    figure.legend(keys, labels, ncols=columns, loc="lower left", bbox_to_anchor=(LEFT / WIDTH - 0.005, 0.05 / total))
    return figure, list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])
