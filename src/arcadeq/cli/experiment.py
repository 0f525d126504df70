"""`arcadeq experiment`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from arcadeq.cli.options import Assignments, Rom
from arcadeq.cli.report import Clips, check_rom, filming
from arcadeq.errors import ArcadeqError
from arcadeq.runs.checkpoints import MILESTONE
from arcadeq.runs.comparing import local_rom
from arcadeq.runs.files import replace
from arcadeq.runs.progress import Progress

if TYPE_CHECKING:
    from arcadeq.cli.trials import Trial
    from arcadeq.studies.experiment import Arm

Jobs = Annotated[int, Option(min=1, max=256, help="Train this many runs at once. They share the cores.")]


def experiment(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where its runs and results go.")] = Path("runs/experiment"),
    episodes: Annotated[int, Option(min=1, max=10**9, help="Each run's budget. Classic Mario gets double.")] = 5000,
    eval_episodes: Annotated[int, Option(min=1, max=100_000, help="Episodes in each evaluation.")] = 100,
    jobs: Jobs = 1,
    only: Annotated[list[str] | None, Option(metavar="NAME", help="A game, a preset, or GAME/PRESET.")] = None,
    train: Annotated[bool, Option(help="Without it, report on the runs as they are.")] = True,
    report: Annotated[bool, Option(help="Without it, stop after training.")] = True,
    clips: Clips = True,
    assignments: Assignments = None,
    rom: Rom = None,
) -> None:
    """Train a Q-table, the textbook DQN and the default agent on both games, and compare them."""
    from arcadeq.cli.jobs import Job, train_all
    from arcadeq.studies.experiment import choose_arms

    arms = choose_arms(only or ())
    check_rom(rom)
    if not (train or report):
        raise ArcadeqError("--no-train with --no-report leaves nothing to do.")
    if assignments and not train:
        raise ArcadeqError("--set changes how runs train, so it does nothing with --no-train.")
    if train:
        planned = [
            Job(str(arm), arm.game, arm.folder(folder), arm.assignments(episodes, assignments or ()), arm.preset)
            for arm in arms
        ]
        train_all(planned, jobs, rom)
    if report:
        # Every run that is there, so that --only never shrinks an earlier report.
        if not (present := [arm for arm in choose_arms(()) if arm.folder(folder).checkpoints.names()]):
            raise ArcadeqError(f"{folder} holds none of the experiment's runs, such as {arms[0].folder(folder).path}.")
        _write_results(folder, present, eval_episodes, clips, rom)


def _write_results(folder: Path, arms: Sequence[Arm], episodes: int, clips: bool, rom: Path | None) -> None:
    from arcadeq.reports.groups import read_games
    from arcadeq.reports.page import Report
    from arcadeq.reports.sections import Evaluation
    from arcadeq.studies.experiment import results_table

    results, floors = _evaluate(folder, arms, episodes, rom)
    caption = (
        f"{episodes:,} episodes of the evaluation protocol for each agent, with 95% intervals. "
        "Returns count the game's default rewards, whatever an agent was trained on."
    )
    evaluations = {game: Evaluation(results_table(rows), caption, floors[game]) for game, rows in results.items()}
    tables = "".join(f"### {game}\n\n{one.table.markdown()}\n\n" for game, one in evaluations.items())
    replace(folder / "results.md", f"{tables}{caption}\n")
    replace(folder / "results.json", json.dumps(results, indent=1))
    print(f"{tables}{caption}")
    games = read_games([arm.folder(folder).path for arm in arms])
    page = Report(games, filming(rom) if clips else None, rom=rom, evaluations=evaluations)
    page.write(folder / "report.html", folder / "figures")
    print(f"\nWrote report.html, results.md, results.json and figures/ in {folder}")


def _evaluate(
    folder: Path, arms: Sequence[Arm], episodes: int, rom: Path | None
) -> tuple[dict[str, list[dict[str, Any]]], dict[str, dict[str, dict[str, float]]]]:
    """For each game: the table's rows, and the floor of each preset's curves, which count its own rewards."""
    from arcadeq.cli.trials import Trial
    from arcadeq.studies.experiment import RANDOM, common_rewards, floors, result

    rows: dict[str, Trial] = {}
    own_floors: dict[Arm, Trial] = {}
    for arm in arms:
        run, random_name = arm.folder(folder), f"{arm.game}/{RANDOM}"
        latest, here = run.checkpoint("latest"), local_rom(run.settings(), rom)
        changes = common_rewards(arm.game) | here
        own_floors[arm] = Trial(random_name, latest, here, episodes, 0, at_random=True)
        rows.setdefault(random_name, Trial(random_name, latest, changes, episodes, 0, at_random=True))
        for name in reversed(run.checkpoints.names(MILESTONE)):
            if int(name.removeprefix(f"{MILESTONE}-")) < latest.state.progress.episodes:
                rows[f"{arm}, {name}"] = Trial(f"{arm}, {name}", run.checkpoint(name), changes, episodes, 0)
        rows[str(arm)] = Trial(str(arm), latest, changes, episodes, 0)

    played = _play_once([*rows.values(), *own_floors.values()], folder / "evaluations")
    results: dict[str, list[dict[str, Any]]] = defaultdict(list)
    floors_by_game: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for (name, trial), report in zip(rows.items(), played[: len(rows)], strict=True):
        trained = Progress() if trial.at_random else trial.checkpoint.state.progress
        results[report["game"]].append(result(name.partition("/")[2], trained, report))
    for arm, report in zip(own_floors, played[len(rows) :], strict=True):
        floors_by_game[report["game"]][arm.preset] = floors(report)
    return results, floors_by_game


def _play_once(trials: Sequence[Trial], store: Path) -> list[dict[str, Any]]:
    from arcadeq.cli.trials import play_all

    store.mkdir(exist_ok=True)
    files = [store / f"{trial.fingerprint()[:16]}.json" for trial in trials]
    missing = {file: trial for file, trial in zip(files, trials, strict=True) if not file.exists()}
    for file, played in zip(missing, play_all(list(missing.values())), strict=True):
        replace(file, json.dumps(played))
    return [json.loads(file.read_bytes()) for file in files]
