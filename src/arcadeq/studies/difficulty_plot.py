"""A difficulty study as a figure: survival beside score, with their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from arcadeq.reports.curves import evenly
from arcadeq.reports.style import FAINT, INK, colour, dashes
from arcadeq.reports.tables import setting_text
from arcadeq.studies.difficulty import Grid, closest, describe_point, points, short_key

MEASURES = {"survival_rate": "Survival", "mean_score": "Score"}
MAX_ROWS, MAX_TICKS = 12, 12


def plot(grid: Grid, results: Sequence[dict[str, Any]], target: float) -> Figure:
    """The key with the most values goes along x, the next one picks the line, and the rest pick the row."""
    along, *others = sorted(grid, key=lambda key: -len(grid[key]))
    lines, rows = (points({key: grid[key] for key in keys}) for keys in (others[:1], others[1:]))
    best = closest(results, target)
    if len(rows) > MAX_ROWS:
        return _ranked(results, best, target)
    numeric = not isinstance(grid[along][0], str)
    values = sorted(grid[along]) if numeric else grid[along]
    x = np.array(values if numeric else range(len(values)), np.float64)
    nudge = 0.04 * np.ptp(x) / max(len(lines), 4)  # so that intervals do not hide each other
    found = {frozenset(one["settings"].items()): one for one in results}
    figure, panels = _frame(len(rows), target)
    for row, pair in zip(rows, panels, strict=True):
        for panel, (measure, title) in zip(pair, MEASURES.items(), strict=True):
            for number, line in enumerate(lines):
                series = [found[frozenset((row | line | {along: value}).items())] for value in values]
                shifted = x + nudge * (number - (len(lines) - 1) / 2)
                _draw(panel, shifted, series, measure, best, number, describe_point(line))
            ticks = evenly(len(x), MAX_TICKS)
            panel.set_xticks(x[ticks], [setting_text(values[tick]) for tick in ticks])
            panel.set(title=", ".join(filter(None, [title, describe_point(row)])), xlabel=short_key(along))
    keys = {label: key for panel in panels[:, 0] for key, label in zip(*panel.get_legend_handles_labels(), strict=True)}
    labels = sorted(keys, key=lambda label: label in ("target", "closest"))
    figure.legend([keys[label] for label in labels], labels, loc="outside lower center", ncols=5)
    return figure


def _ranked(results: Sequence[dict[str, Any]], best: dict[str, Any], target: float) -> Figure:
    """For a grid with too many keys to lay out."""
    ranked = sorted(results, key=lambda one: (-one["survival_rate"], -one["mean_seconds"]))
    figure, [pair] = _frame(1, target)
    for panel, (measure, title) in zip(pair, MEASURES.items(), strict=True):
        _draw(panel, np.arange(1, len(ranked) + 1), ranked, measure, best, 0, "")
        panel.set(title=title, xlabel="points, from the easiest to the hardest")
    figure.legend(*pair[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _frame(rows: int, target: float) -> tuple[Figure, Any]:
    figure = Figure((11, 0.6 + 3.2 * rows), layout="constrained")
    panels = figure.subplots(rows, len(MEASURES), squeeze=False, sharey="col")
    for survival, score in panels:
        survival.axhline(target, color=FAINT, linestyle="--", linewidth=1, label="target")
        survival.set(ylim=(-0.04, 1.04), xmargin=0.04)
        survival.yaxis.set_major_formatter(PercentFormatter(1))
        score.set(xmargin=0.04)
    return figure, panels


def _draw(
    panel: Axes, x: Any, series: Sequence[dict[str, Any]], measure: str, best: dict[str, Any], number: int, label: str
) -> None:
    y = [one[measure] for one in series]
    low, high = zip(*(one[f"{measure}_interval"] or (one[measure],) * 2 for one in series), strict=True)
    panel.vlines(x, low, high, color=colour(number), alpha=0.45, linewidth=2.5)
    panel.plot(x, y, marker="o", ms=4.5, color=colour(number), ls=dashes(number), label=label)
    if best in series:
        at = series.index(best)
        panel.plot(x[at], y[at], "o", ms=13, color=INK, fillstyle="none", label="closest")
