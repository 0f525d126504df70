"""`arcadeq report`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arcadeq.cli.options import Rom
from arcadeq.errors import ArcadeqError
from arcadeq.games.mario.rom import load_rom
from arcadeq.runs.comparing import local_rom
from arcadeq.settings.games import MarioSettings

if TYPE_CHECKING:
    from arcadeq.reports.clip import Clip
    from arcadeq.reports.groups import History

Clips = Annotated[bool, Option(help="Show each agent playing. It takes a few seconds for each.")]


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs' folders, live or finished, or campaigns'.")],
    out: Annotated[Path, Option(metavar="FILE", help="The page to write.")] = Path("report.html"),
    png: Annotated[Path | None, Option(metavar="DIR", help="Write each figure here too, as a PNG file.")] = None,
    window: Annotated[
        int | None, Option(min=1, max=10**9, help="Episodes in a moving mean. By default 1/25 of a run's.")
    ] = None,
    clips: Clips = True,
    rom: Rom = None,
) -> None:
    """Compare runs on one self-contained HTML page."""
    check_output("--out", out, ".html", ".htm")
    check_rom(rom)
    if png and png.is_file():
        raise ArcadeqError(f"--png takes a folder, and {png} is a file.")

    from arcadeq.reports.groups import read_games
    from arcadeq.studies.campaign import Campaign

    campaigns = {path: campaign for path in runs if (campaign := Campaign.read(path))}
    games = read_games([path for path in runs if path not in campaigns])

    from arcadeq.reports.page import Report

    Report(games, filming(rom) if clips else None, window, rom, campaigns=campaigns).write(out, png)
    print(f"Wrote {out}" + (f", and its figures to {png}" if png else ""))


def filming(rom: Path | None) -> Callable[[History], Clip]:
    from arcadeq.cli.agents import load_agent
    from arcadeq.reports.clip import film

    def film_run(run: History) -> Clip:
        agent = load_agent(run.folder.path, "latest", local_rom(run.settings, rom))
        return film(agent.blueprint, lambda *seen: agent.q_values(*seen)[0])

    return film_run


def check_output(option: str, path: Path, *suffixes: str) -> None:
    """The ending keeps a slip of the hand from overwriting some other kind of file."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise ArcadeqError(f"{option} takes a file that ends in {' or '.join(suffixes)}, not {path}.")


def check_rom(rom: Path | None) -> None:
    if rom:
        load_rom(MarioSettings(name="mario-1-1", rom=str(rom)))
