"""The report: one HTML file that holds its figures and clips, and has no script."""

import base64
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2

from arcadeq.errors import ArcadeqError
from arcadeq.reports import sections
from arcadeq.reports.charts import AXES
from arcadeq.reports.clip import Clip
from arcadeq.reports.groups import Group, History, short_names
from arcadeq.reports.sections import Block, Evaluation
from arcadeq.reports.style import colour, render, styled
from arcadeq.runs.files import replace
from arcadeq.settings.games import MarioSettings
from arcadeq.settings.stages import WORLDS
from arcadeq.studies.campaign import Campaign

MAX_CLIPS = 12
"""For each game."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    games: Mapping[str, Sequence[Group]]
    film: Callable[[History], Clip] | None = None
    window: int | None = None
    rom: Path | None = None
    evaluations: Mapping[str, Evaluation] = field(default_factory=dict)
    campaigns: Mapping[Path, Campaign] = field(default_factory=dict)

    def write(self, out: Path, png_folder: Path | None) -> None:
        if png_folder:
            png_folder.mkdir(parents=True, exist_ok=True)
        with styled():
            games = [self._section(game, groups, png_folder) for game, groups in self.games.items()]
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
        page = templates.get_template("page.html").render(
            games=games,
            campaigns=list(zip(short_names(list(self.campaigns)), self.campaigns.values(), strict=True)),
            worlds=WORLDS,
            axes=AXES,
            run_count=sum(len(group.runs) for groups in self.games.values() for group in groups),
            written=datetime.now().astimezone(),
            colour=colour,
            sections=sections,
        )
        out.parent.mkdir(parents=True, exist_ok=True)
        replace(out, page)

    def _section(self, game: str, groups: Sequence[Group], png_folder: Path | None) -> dict[str, Any]:
        evaluation, stem = self.evaluations.get(game), re.sub(r"[^\w.-]+", "-", game)
        blocks = list(sections.curve_blocks(groups, self.window, evaluation))
        several = len(groups[0].settings.game.each_stage()) > 1
        if isinstance(groups[0].settings.game, MarioSettings) and not several:
            blocks.append(sections.map_block(groups, self.rom))
        return {
            "name": game,
            "groups": groups,
            "evaluation": evaluation,
            "stages": sections.stage_table(groups) if several else None,
            "blocks": [(block, _pictures(block, stem, png_folder)) for block in blocks],
            "clips": [(group, _clip(self.film, group.runs[0])) for group in groups[:MAX_CLIPS]] if self.film else [],
        }


def _pictures(block: Block, stem: str, png_folder: Path | None) -> dict[str, bytes]:
    if png_folder:
        for axis, figure in block.figures.items():
            name = "-".join(filter(None, (stem, block.name, axis)))
            (png_folder / f"{name}.png").write_bytes(render(figure, "png"))
    return {axis: render(figure, "svg") for axis, figure in block.figures.items()}


def _clip(film: Callable[[History], Clip], run: History) -> Clip:
    """A game that cannot be played here still gets its curves."""
    try:
        return film(run)
    except ArcadeqError as error:
        log.warning("%s has no clip. %s", run.name, error)
        return Clip(b"", f"no clip. {error}")
