"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcadeq.settings.presets import PRESETS
from arcadeq.settings.resolve import Values

RUN_OPTION = Option(metavar="DIR", help="The run's folder. One that exists resumes.")

Game = Annotated[
    str, Argument(help="plane, mario (stage 1-1), mario-W-S, mario-W, mario-all, mario-1-2,4-1 or gym:ID.")
]
Run = Annotated[Path, Argument(help="A run's folder.")]
Preset = Annotated[str | None, Option(metavar="NAME", help=f"A bundle of settings: {', '.join(PRESETS)}.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings in TOML.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting. `arcadeq settings GAME` lists them.")
]
Rom = Annotated[Path | None, Option(metavar="FILE", help="Mario's ROM, if gym-super-mario-bros is not installed.")]
StartFrom = Annotated[Path | None, Option("--from", metavar="RUN", help="Start from this run's latest network.")]
Checkpoint = Annotated[str, Option(metavar="NAME", help="latest, best, episode-N, or another that `status` lists.")]
EvaluationSeed = Annotated[int, Option(min=0, help="The same seed plays the same episodes.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Port = Annotated[int, Option(min=0, max=65535, help="The gRPC port. 0 is any free one.")]
MetricsPort = Annotated[int, Option(min=0, max=65535, help="The port of /metrics. 0 is any free one.")]
PublicHost = Annotated[
    str | None,
    Option(metavar="HOST", help="Listen beyond this machine, which others reach as HOST. It needs ARCADEQ_SECRET."),
]
Record = Annotated[Path | None, Option(metavar="FILE", help="Write an .mp4 or .gif, with no window.")]
Lane = Annotated[int, Option(help="0 explores most. -1 is the last, a greedy one.")]
Seconds = Annotated[float | None, Option(min=0.1, help="Stop after this long.")]


def given(values: Values) -> Values:
    """The settings whose options were given."""
    return {key: str(value) for key, value in values.items() if value is not None}
