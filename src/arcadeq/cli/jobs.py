"""Training several runs, each as an `arcadeq train` of its own."""

import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import loky

from arcadeq.errors import ArcadeqError
from arcadeq.limits import check_replay_fits
from arcadeq.runs.comparing import local_rom, recipe
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.planning import plan_run
from arcadeq.settings.resolve import BUDGETS, Values, gather, resolve


@dataclass(frozen=True)
class Job:
    name: str
    game: str
    folder: RunFolder
    assignments: Sequence[str]
    preset: str = "default"
    config: Path | None = None

    def requested(self) -> Values:
        return gather(self.preset, self.config, self.assignments)

    def setting(self, values: Values) -> Job:
        return replace(self, assignments=[*self.assignments, *(f"{key}={value}" for key, value in values.items())])

    def is_done(self) -> bool:
        """A folder that holds a run with other settings is refused: it would pass for this one."""
        wanted = resolve(self.game, self.requested())
        if self.folder.is_new():
            return False
        stored = self.folder.settings()
        for key in [*recipe(wanted), "run.seed"]:
            if key not in BUDGETS and (old := stored.flat().get(key)) != (new := wanted.flat()[key]):
                raise ArcadeqError(
                    f"{self.folder.path} was trained with {key} = {old}, not {new}. Ask for the same, or move it away."
                )
        checkpoint = self.folder.resume_point()
        return checkpoint is not None and checkpoint.state.progress.budget_spent(wanted.run) >= 1

    def command(self) -> list[str]:
        options = [
            f"--run={self.folder.path}",
            f"--preset={self.preset}",
            *(f"--set={one}" for one in self.assignments),
        ]
        config = [f"--config={self.config}"] if self.config else []
        return [sys.executable, "-P", "-m", "arcadeq", "train", self.game, *options, *config]


def train_all(jobs: Sequence[Job], at_once: int, rom: Path | None) -> None:
    """Check every job before any starts. One that fails does not stop the others."""
    pending = [job for job in jobs if not job.is_done()]
    for job in jobs:
        if job not in pending:
            print(f"{job.name}: already trained", file=sys.stderr)
    pending = [_prepared(job, min(at_once, len(pending)), rom) for job in pending]
    trainers = _Trainers()
    on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with ThreadPoolExecutor(at_once) as pool:
            try:
                list(pool.map(trainers.run, pending))
            finally:
                trainers.stop()
    except KeyboardInterrupt:
        raise ArcadeqError("Stopped, with every run saved. The same command goes on from here.") from None
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)
    if unfinished := [job.name for job in pending if not job.is_done()]:
        raise ArcadeqError(f"{'; '.join(unfinished)} did not finish, as said above. The same command tries again.")


def _prepared(job: Job, sharers: int, rom: Path | None) -> Job:
    """With its share of the cores and this machine's ROM."""
    wanted = resolve(job.game, job.requested())
    cores = max(1, (wanted.compute.cores or loky.cpu_count()) // sharers)
    job = job.setting({"compute.cores": cores} | local_rom(wanted, rom))
    check_replay_fits(plan_run(job.game, job.folder, job.requested())[0])
    return job


class _Trainers:
    def __init__(self) -> None:
        self._lock, self._stopped = threading.Lock(), False
        self._started: list[subprocess.Popen[str]] = []

    def run(self, job: Job) -> None:
        with self._lock:
            if self._stopped:
                return
            process = subprocess.Popen(
                job.command(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
            )
            self._started.append(process)
        with process:
            for line in process.stdout or ():
                sys.stderr.write(f"{job.name}: {line}")

    def stop(self) -> None:
        """Each saves its run as it stops."""
        with self._lock:
            self._stopped = True
            for process in self._started:
                process.terminate()
