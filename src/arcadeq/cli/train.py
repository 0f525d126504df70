"""`arcadeq train`: check everything, start the services, show progress, and stop them."""

import contextlib
import itertools
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import loky

from arcadeq.blueprint import Blueprint
from arcadeq.cli.process import start_time, stop_on_signals
from arcadeq.cli.progress import progress_display
from arcadeq.cli.summaries import describe_status
from arcadeq.cli.supervisor import Sizes, Supervisor
from arcadeq.games.catalog import describe
from arcadeq.limits import check_batch_fits, check_replay_fits
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.scraping import ScrapeConfig
from arcadeq.runs.status import ask_learner, run_status
from arcadeq.service.waits import Waits
from arcadeq.settings.resolve import Values, resolve
from arcadeq.settings.schema import Settings

POLL_SECONDS = 0.5


def train(game: str, path: Path | None, requested: Values) -> None:
    waits, started_at = stop_on_signals(), start_time()
    with opened_run(game, path, requested, replay_here=True) as (folder, lock):
        before = run_status(folder)
        if before["state"] == "finished":
            print(f"{folder.path} has spent its budget. Give a larger --steps, --minutes or --episodes to go on.")
            return
        verb = f"Resuming at step {before['steps']:,} of" if before["steps"] else "Training"
        print(f"{verb} {before['game']} in {folder.path}", flush=True)
        supervisor = Supervisor(folder.logs, lock)
        try:
            _supervise(supervisor, folder, waits, started_at)
        finally:
            failure = supervisor.stop()
        if failure:
            raise failure
    after, quoted = run_status(folder), shlex.quote(str(folder.path))
    command = os.environ.get("ARCADEQ_COMMAND", "arcadeq")  # a checkout's launcher is not on the PATH
    print(describe_status(after))
    if after["state"] == "finished":
        print(f"Next: {command} eval {quoted}, or {command} play {quoted}")
    else:
        print(f"Saved. To go on: {command} train {shlex.quote(after['game'])} --run {quoted}")


@contextlib.contextmanager
def opened_run(game: str, path: Path | None, requested: Values, replay_here: bool) -> Iterator[tuple[RunFolder, int]]:
    """A run that is locked, and that holds the settings to train with. Bad input changes nothing."""
    folder = RunFolder(path) if path else None
    stored = None
    if folder and not folder.is_new():
        stored = folder.settings()
        folder.checkpoints.load("latest")  # raises if all are damaged
    settings = resolve(game, requested, stored)
    _check(settings, replay_here)
    folder = folder or _new_folder(settings.game.name)
    with folder.locked() as lock:
        folder.store_settings(settings)
        yield folder, lock


def _check(settings: Settings, replay_here: bool) -> None:
    blueprint = Blueprint(settings=settings, game=describe(settings.game))
    check_batch_fits(blueprint)
    if replay_here:
        check_replay_fits(blueprint)
    if settings.compute.device == "cuda":
        from arcadeq.agent.hardware import choose_hardware

        choose_hardware(settings.compute)


def _new_folder(game: str) -> RunFolder:
    for number in itertools.count(1):
        path = Path("runs", re.sub(r"[^\w.-]+", "-", game) + f"_{number}")
        with contextlib.suppress(FileExistsError):
            path.mkdir(parents=True)
            break
    return RunFolder(path)


def _supervise(supervisor: Supervisor, folder: RunFolder, waits: Waits, started_at: float) -> None:
    settings = folder.settings()
    sizes = Sizes.for_cores(settings.compute.cores or loky.cpu_count())
    arguments = f"--run={folder.path}", "--port=0", f"--started-at={started_at}"
    supervisor.start("learner", *arguments, threads=sizes.learner_threads)
    while not folder.learner_address.exists():
        supervisor.check()
        if waits.stop.wait(0.02):
            return
    learner = f"--learner={folder.learner_address.read_text()}"
    supervisor.start("policy", learner, threads=sizes.policy_threads)
    supervisor.start("replay", learner, f"--data={folder.replay}")
    for _ in range(sizes.env_servers):
        supervisor.start("env-server", learner)

    prometheus = ScrapeConfig(folder.prometheus)
    with progress_display(settings.run) as show:
        while not waits.stop.wait(POLL_SECONDS):
            supervisor.check()
            if status := ask_learner(folder):
                show(status)
                prometheus.follow(status.members)
                if status.finished:
                    return
