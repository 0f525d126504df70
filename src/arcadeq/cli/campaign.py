"""`arcadeq campaign`."""

import itertools
import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from arcadeq.cli.options import Assignments, Config, Preset, Rom, StartFrom, given
from arcadeq.errors import ArcadeqError
from arcadeq.runs.comparing import local_rom, recipe
from arcadeq.runs.files import locked
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.planning import plan_run
from arcadeq.settings.resolve import BUDGETS, Values, gather, resolve
from arcadeq.settings.schema import Settings
from arcadeq.settings.stages import parse_stages

if TYPE_CHECKING:
    from arcadeq.cli.jobs import Job
    from arcadeq.studies.campaign import Campaign, Row

ROUND_STEPS = 500_000
"""A stage's budget grows by this much at a time. So its learning rate has run down whenever it is judged."""
RESULT_SEED, CHECK_SEED = 0, 1


def campaign(
    stages: Annotated[
        list[str] | None, Argument(metavar="[STAGES]...", help="Such as 4-4, 2 (a world) or all.")
    ] = None,
    folder: Annotated[Path, Option("--dir", metavar="DIR", help="Where its runs and results go.")] = Path(
        "runs/campaign"
    ),
    steps: Annotated[str, Option(metavar="N", help="The most for one stage.")] = "2500000",
    target: Annotated[float, Option(min=0, max=1, help="Stop a stage at this clear rate.")] = 0.85,
    start_from: StartFrom = None,
    carry: Annotated[bool, Option("--carry", help="Start each stage from the network of the one before.")] = False,
    eval_episodes: Annotated[int, Option(min=1, max=10_000, help="Episodes in each evaluation.")] = 100,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    rom: Rom = None,
) -> None:
    """Train a network for each of Mario's stages, one after another. The same command goes on where it stopped."""
    from arcadeq.cli.jobs import Job

    chosen, requested = parse_stages(",".join(stages or ["all"])), gather(preset, config, assignments or ())
    if budgets := gather(None, config, assignments or ()).keys() & BUDGETS:
        raise ArcadeqError(f"A campaign's budget is --steps, so it takes no {budgets.pop()}.")
    own = given({"run.steps": steps, "run.episodes": 0, "run.start_from": start_from})
    settings = resolve(f"mario-{chosen[0]}", requested | own)
    if not (budget := settings.run.steps) or math.isnan(target):
        raise ArcadeqError("A campaign needs --steps of 1 or more, and a --target from 0 to 1.")

    plan_run(settings.game.name, None, requested | own | local_rom(settings, rom))

    with locked(folder, "another campaign is running there"):
        results, origin = _open(folder, settings, carry), settings.run.start_from
        for stage in chosen:
            run, row = RunFolder(folder / stage), results.rows.get(stage)
            if row is None or (row.checked_rate < target and row.steps < budget):
                origin = origin if run.is_new() else run.settings().run.start_from
                job = Job(stage, f"mario-{stage}", run, assignments or (), preset or "default", config)
                job = job.setting({"run.episodes": 0, "run.start_from": origin})
                results.rows[stage] = row = _train(job, budget, target, eval_episodes, rom)
                results.write(folder)
            print(f"{stage}: {row.clears} of {row.episodes} cleared, after {row.steps:,} steps", file=sys.stderr)
            if carry:
                origin = str(run.path)
    print(f"{results.table().markdown()}\n\n{results.summary()}")


def _open(folder: Path, settings: Settings, carry: bool) -> Campaign:
    """One table must not mix agents that were trained in different ways."""
    from arcadeq.studies.campaign import Campaign

    wanted: Values = recipe(settings) | {"run.seed": settings.run.seed, "--carry": carry}
    wanted = json.loads(json.dumps({key: wanted[key] for key in wanted if key not in (*BUDGETS, "game.name")}))
    if (stored := Campaign.read(folder)) is None:
        if RunFolder(folder).manifest_file.exists():
            raise ArcadeqError(f"{folder} is a run, not a campaign. Choose another --dir.")
        return Campaign(settings=wanted)
    for key, old in stored.settings.items():
        if (new := wanted.get(key)) != old:
            raise ArcadeqError(f"{folder} was trained with {key} = {old!r}, not {new!r}. Choose another --dir.")
    return stored


def _train(job: Job, budget: int, target: float, episodes: int, rom: Path | None) -> Row:
    from arcadeq.cli.jobs import train_all
    from arcadeq.cli.trials import Trial
    from arcadeq.studies.campaign import Row

    def play(seed: int) -> dict[str, Any]:
        changes = local_rom(job.folder.settings(), rom)
        return Trial(job.name, job.folder.checkpoint("latest"), changes, episodes, seed, traces=True).play()

    begun = None if job.folder.is_new() else job.folder.resume_point()
    rounds_begun = math.ceil(begun.state.progress.steps / ROUND_STEPS) if begun else 0
    for rounds in itertools.count(max(1, rounds_begun)):
        steps = min(budget, rounds * ROUND_STEPS)
        train_all([job.setting({"run.steps": steps})], 1, rom)
        checked = play(CHECK_SEED)["clear_rate"]
        if checked >= target or steps == budget:
            break
        print(f"{job.name}: {checked:.0%} cleared so far", file=sys.stderr)
    return Row.of(job.folder.checkpoint("latest").state.progress, checked, play(RESULT_SEED))
