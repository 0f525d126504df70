"""Where Mario's episodes end, under a picture of the stage."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from arcadeq.games.game import Ending, Pixels
from arcadeq.reports.charts import BOTTOM, DOTS, LEFT, LEGEND_ROW, RIGHT, WIDTH
from arcadeq.reports.curves import evenly
from arcadeq.reports.groups import Group
from arcadeq.reports.logs import Episodes, Floats
from arcadeq.reports.style import colour, short_numbers, shortened

ENDINGS = {Ending.DEATH: 1, Ending.STALL: 0, Ending.FLAG: 2, Ending.CLOCK: 4, Ending.WARP: 3, Ending.ASTRAY: 5}
"""And their colours."""
BIN = 16  # a block's width
MARIO_CENTRE = 8  # x_pos is his left side
HEADING, BARS, GAP, SCATTER = 0.42, 0.55, 0.14, 1.15  # inches


def ending_shares(episodes: Episodes, width: int) -> dict[Ending, Floats]:
    """For each ending that occurs, the share of all episodes that end so at each block."""
    blocks = (episodes["x_pos"].astype(int) + MARIO_CENTRE) // BIN
    found = {ending: blocks[episodes["ending"] == ending.encode()] for ending in ENDINGS}
    return {
        ending: np.bincount(places, minlength=width // BIN + 1) / len(episodes)
        for ending, places in found.items()
        if len(places)
    }


def stage_map(groups: Sequence[Group], stage: Pixels | None) -> Figure:
    logs = {group: np.concatenate([run.lanes["training"] for run in group.runs]) for group in groups}
    furthest = max(int(log["x_pos"].max(initial=0)) for log in logs.values())
    width = max(furthest + 2 * BIN, 0 if stage is None else stage.shape[1])
    inner = WIDTH - LEFT - RIGHT
    picture = 0 if stage is None else inner * stage.shape[0] / width
    total = 0.15 + picture + len(groups) * (HEADING + BARS + GAP + SCATTER) + BOTTOM + LEGEND_ROW
    figure, used = Figure((WIDTH, total)), 0.0

    def row(above: float, height: float) -> Axes:
        nonlocal used
        used += above + height
        panel = figure.add_axes((LEFT / WIDTH, 1 - used / total, inner / WIDTH, height / total), xlim=(0, width))
        panel.tick_params(labelbottom=False)
        return panel

    if stage is not None:
        panel = row(0.15, picture)
        panel.imshow(stage, aspect="auto", extent=(0, stage.shape[1], 0, 1))
        panel.set_xlim(0, width)
        panel.set_axis_off()
    seen: set[Ending] = set()
    for group, log in logs.items():
        bars, panel = row(HEADING, BARS), row(GAP, SCATTER)
        bars.set_title(f"{shortened(group.label, 80)}: {len(log):,} episodes")
        shares = ending_shares(log, width)
        _draw_bars(bars, shares, width)
        _draw_dots(panel, log[evenly(len(log), DOTS)])
        seen |= shares.keys()
    panel.tick_params(labelbottom=True)
    panel.set_xlabel("pixels from the stage's start")
    keys = {
        ending.value: Line2D([], [], ls="", marker="o", color=colour(number))
        for ending, number in ENDINGS.items()
        if ending in seen
    }
    corner = (LEFT / WIDTH - 0.01, 0.05 / total)
    figure.legend(keys.values(), keys.keys(), ncols=len(ENDINGS), loc="lower left", bbox_to_anchor=corner)
    return figure


def _draw_bars(panel: Axes, shares: dict[Ending, Floats], width: int) -> None:
    edges = np.arange(width // BIN + 2) * BIN
    below: Floats = np.zeros(len(edges) - 1)
    for ending, share in shares.items():
        panel.stairs(below + share, edges, baseline=below, fill=True, color=colour(ENDINGS[ending]), linewidth=0)
        below = below + share
    panel.set_ylabel("share")
    panel.yaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10]))
    panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _draw_dots(panel: Axes, log: Episodes) -> None:
    for ending, number in ENDINGS.items():
        ended = log[log["ending"] == ending.encode()]
        x, y = ended["x_pos"] + MARIO_CENTRE, ended["run_episodes"]
        panel.plot(x, y, "o", ms=2.6, mew=0, alpha=0.45, color=colour(number), rasterized=True)
    panel.set_ylabel("episode")
    panel.set_ylim(1.03 * log["run_episodes"].max(initial=1), 0)  # training goes down the page
    panel.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    panel.yaxis.set_major_formatter(short_numbers())
