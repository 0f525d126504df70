"""`arcadeq difficulty`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from arcadeq.cli.experiment import Jobs
from arcadeq.cli.options import Assignments, Checkpoint, EvaluationSeed, Json, Rom, Run, given
from arcadeq.cli.report import check_output, check_rom
from arcadeq.errors import ArcadeqError
from arcadeq.runs.comparing import local_rom
from arcadeq.runs.folder import RunFolder
from arcadeq.settings.resolve import Values, for_evaluation, parse_assignments


def difficulty(
    run: Run,
    vary: Annotated[list[str], Option(metavar="KEY=A,B,C", help="A game setting, or reaction_ms, and its values.")],
    target: Annotated[str, Option(metavar="RATE", help="The survival rate that you want, as 0.5 or 50%.")] = "50%",
    reaction_ms: Annotated[str | None, Option(metavar="MS", help="Each action takes effect this much later.")] = None,
    retrain: Annotated[bool, Option("--retrain", help="Train a new agent for each point, as RUN was.")] = False,
    steps: Annotated[str | None, Option(metavar="N", help="With --retrain: each one's budget, if not RUN's.")] = None,
    jobs: Jobs = 1,
    episodes: Annotated[int, Option(min=1, max=100_000, help="Episodes at each point.")] = 100,
    seed: EvaluationSeed = 0,
    checkpoint: Checkpoint = "latest",
    out: Annotated[Path, Option(metavar="FILE", help="The plot, as .png or .svg.")] = Path("difficulty.png"),
    assignments: Assignments = None,
    rom: Rom = None,
    as_json: Json = False,
) -> None:
    """Measure an agent's survival and score over a grid of game settings."""
    from arcadeq.cli.trials import Trial, play_all
    from arcadeq.studies import difficulty as study

    folder, wanted = RunFolder(run), _rate(target)
    settings = folder.settings()
    check_output("--out", out, ".png", ".svg")
    check_rom(rom)
    if steps and not retrain:
        raise ArcadeqError("--steps is the budget of each new agent, so it needs --retrain.")
    fixed = parse_assignments(assignments or ())
    grid = study.parse_grid([*vary, *([f"{study.REACTION}={reaction_ms}"] if reaction_ms else [])], settings, episodes)
    if both := fixed.keys() & grid.keys():
        raise ArcadeqError(f"{both.pop()} is in both --vary and --set. Leave it in one.")
    for_evaluation(settings, fixed)
    out.parent.mkdir(parents=True, exist_ok=True)

    points = study.points(grid)
    if retrain:
        variants = [fixed | study.rules(point) | given({"run.steps": steps}) for point in points]
        agents = [run.checkpoint(checkpoint) for run in _retrain(folder, variants, jobs, rom)]
    else:
        agents = [folder.checkpoint(checkpoint)] * len(points)  # read once, since a live run's keeps changing
    trials, paces = [], []
    for point, agent in zip(points, agents, strict=True):
        changes = fixed | study.rules(point)
        changes |= local_rom(for_evaluation(settings, changes), rom)
        paces.append(study.step_seconds(agent.state.blueprint.game, changes))
        delay = round(point.get(study.REACTION, 0) / 1000 / paces[-1])
        trials.append(Trial(study.describe_point(point), agent, changes, episodes, seed, delay))
    results = [
        study.result(point, played, trial.reaction_steps, pace)
        for point, played, trial, pace in zip(points, play_all(trials), trials, paces, strict=True)
    ]

    if as_json:
        about = {"game": settings.game.name, "episodes": episodes, "seed": seed, "retrained": retrain, "target": wanted}
        print(json.dumps(about | {"points": results, "closest": study.closest(results, wanted), "plot": str(out)}))
    else:
        print(f"{settings.game.name}: {episodes:,} episodes at each point, with 95% intervals\n")
        print(f"{study.results_table(results).markdown()}\n\n{study.verdict(results, wanted)}\nThe plot is {out}")

    from arcadeq.reports.style import render, styled
    from arcadeq.studies.difficulty_plot import plot

    with styled():
        out.write_bytes(render(plot(grid, results, wanted), out.suffix.lower()[1:]))


def _rate(text: str) -> float:
    try:
        if 0 <= (rate := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return rate
    except ValueError:
        pass
    raise ArcadeqError(f"--target takes a rate from 0 to 1, or from 0% to 100%, not {text!r}.")


def _retrain(original: RunFolder, variants: Sequence[Values], at_once: int, rom: Path | None) -> list[RunFolder]:
    """A run for each variant, with the original's other settings. Equal variants share one."""
    from arcadeq.cli.jobs import Job, train_all
    from arcadeq.settings.resolve import BUDGETS
    from arcadeq.studies.difficulty import describe_point

    game, jobs = original.settings().game.name, []
    for variant in variants:
        rules = {key: variant[key] for key in sorted(variant) if not key.startswith(("compute.", "game.rom"))}
        name = describe_point(rules, ",") or "unchanged"
        run = RunFolder(original.path / "difficulty" / name.replace("/", "-"))
        budget = dict.fromkeys(BUDGETS, 0) if "run.steps" in variant else {}
        job = Job(name, variant.get("game.name", game), run, (), config=original.settings_file)
        jobs.append(job.setting({"compute.cores": 0, "compute.device": "auto"} | budget | variant))
    train_all(list({job.name: job for job in jobs}.values()), at_once, rom)
    return [job.folder for job in jobs]
