"""`arcadeq train`: check everything, start the services, show progress, and stop them."""

import contextlib
import itertools
import os
import re
import shlex
import socket
import time
from pathlib import Path

import loky

from arcadeq.cli.process import start_time, stop_on_signals
from arcadeq.cli.progress import progress_display
from arcadeq.cli.sizes import Sizes
from arcadeq.cli.summaries import describe_status
from arcadeq.cli.supervisor import Supervisor
from arcadeq.limits import check_replay_fits
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.planning import plan_run
from arcadeq.runs.progress import Progress
from arcadeq.runs.scraping import ScrapeConfig
from arcadeq.runs.status import ask_learner, run_status
from arcadeq.secret import shared_secret
from arcadeq.service.shell import LOOPBACK
from arcadeq.service.waits import Waits
from arcadeq.settings.resolve import Values

POLL_SECONDS = 0.5


def train(game: str, path: Path | None, requested: Values) -> None:
    waits, started_at = stop_on_signals(), start_time()
    folder = RunFolder(path) if path else None
    blueprint, progress = plan_run(game, folder, requested)
    check_replay_fits(blueprint)
    shared_secret()  # a bad one is refused here, once
    if progress.budget_spent(blueprint.settings.run) >= 1:
        print(
            f"{path} has spent that budget, which counts the whole run: {progress.steps:,} steps, "
            f"{progress.episodes:,} episodes and {progress.seconds / 60:.1f} minutes so far. "
            "Give a larger --steps, --episodes or --minutes to go on."
        )
        return

    folder, game = folder or _new_folder(blueprint.game.name), blueprint.game.name
    with folder.training(blueprint.settings) as lock:
        verb = f"Resuming at step {progress.steps:,} of" if progress.steps else "Training"
        print(f"{verb} {game} in {folder.path}", flush=True)
        supervisor = Supervisor(folder.logs, lock)
        try:
            _supervise(supervisor, folder, waits, started_at - progress.seconds)
        finally:
            failure = supervisor.stop()
        if failure:
            raise failure

    status, run = run_status(folder), shlex.quote(str(folder.path))
    command = os.environ.get("ARCADEQ_COMMAND", "arcadeq")  # a checkout's launcher is not on the PATH
    print(describe_status(status))
    if status["state"] == "finished":
        print(f"Next: {command} eval {run}, or {command} play {run}")
    else:
        print(f"Saved. To go on: {command} train {shlex.quote(game)} --run {run}")


def _new_folder(game: str) -> RunFolder:
    for number in itertools.count(1):
        path = Path("runs", re.sub(r"[^\w.-]+", "-", game) + f"_{number}")
        with contextlib.suppress(FileExistsError):
            path.mkdir(parents=True)
            break
    return RunFolder(path)


def _supervise(supervisor: Supervisor, folder: RunFolder, waits: Waits, clock_zero: float) -> None:
    settings, prometheus = folder.settings(), ScrapeConfig(folder.prometheus)
    _start_services(supervisor, folder, Sizes.plan(settings, settings.compute.cores or loky.cpu_count()), clock_zero)
    with progress_display(settings.run) as show:
        while not waits.stop.wait(POLL_SECONDS):
            status = ask_learner(folder)
            if status:
                with contextlib.suppress(OSError):  # neither is worth the run, if the disk is full
                    show(status)
                    prometheus.follow(status.members)
                if status.finished:
                    return
            if not waits.stop.is_set():  # a shutdown signals the services too
                supervisor.check(Progress.model_validate_json(status.progress_json).steps if status else 0)


def _start_services(supervisor: Supervisor, folder: RunFolder, sizes: Sizes, clock_zero: float) -> None:
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]  # the learner's, at every restart
    monotonic_zero = time.monotonic() - (time.time() - clock_zero)

    def learner_arguments() -> list[str]:
        # Worked out anew each time, because a laptop's sleep must not spend the budget.
        zero = time.time() - (time.monotonic() - monotonic_zero)
        return [f"--run={folder.path}", f"--port={port}", f"--clock-zero={zero}"]

    def start(role: str, *arguments: str, threads: int = 1) -> None:
        supervisor.start(role, lambda: [f"--learner={LOOPBACK}:{port}", *arguments], threads)

    supervisor.start("learner", learner_arguments, sizes.learner_threads)
    start("policy", threads=sizes.policy_threads)
    start("replay", f"--data={folder.replay}")
    for _ in range(sizes.env_servers):
        start("env-server")
