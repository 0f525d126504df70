"""What the benchmarks share: running arcadeq, and verdicts."""

import contextlib
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import loky
import psutil
import torch

from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.runs.status import ask_learner
from arcadeq.settings.presets import GAME_DEFAULTS
from arcadeq.settings.resolve import validate

UNTUNED = {
    key: value for key, value in validate({"game.name": "mario"}).flat().items() if key in GAME_DEFAULTS["mario"]
}
"""Mario without his own defaults: the small network, with a plain head, on whole frames."""


def assignments(values):
    return [f"--set={key}={value}" for key, value in values.items()]


def command(*arguments):
    return [sys.executable, "-m", "arcadeq", *map(str, arguments)]


def arcadeq_json(*arguments):
    return json.loads(subprocess.check_output(command(*arguments, "--json")))


def trained(game, *options):
    """The status and the evaluation of a new run."""
    with tempfile.TemporaryDirectory() as run:
        subprocess.run(command("train", game, "--run", run, *options), check=True, stdout=subprocess.DEVNULL)
        return arcadeq_json("status", run), arcadeq_json("eval", run)


@contextlib.contextmanager
def started(*arguments, within=()):
    """An arcadeq command that runs quietly until the block ends. `within` is a command to run it under."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": os.environ | {"OMP_NUM_THREADS": "1"}}
    with subprocess.Popen([*within, *command(*arguments)], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def services_of(train):
    """The processes that `train` supervises now, by role."""
    services = {}
    for child in psutil.Process(train.pid).children():
        with contextlib.suppress(psutil.Error, ValueError):  # it has just died, or has not begun
            words = child.cmdline()
            services[words[words.index("service") + 1]] = child
    return services


def live_progress(folder, seconds=3):
    """None while the learner does not answer."""
    status = ask_learner(folder, seconds)
    return status and Progress.model_validate_json(status.progress_json)


class Training(NamedTuple):
    first_step: float
    """Seconds until it."""
    rate: float
    """Steps a second while learning."""
    memory: int
    """The peak of all processes' resident bytes."""


def timed_training(run, *arguments):
    began, samples, peak, folder = time.monotonic(), [], 0, RunFolder(run)
    with subprocess.Popen(command("train", "--run", run, *arguments), stdout=subprocess.DEVNULL) as train:
        while train.poll() is None:
            if progress := live_progress(folder):
                samples.append((time.monotonic() - began, progress))
            with contextlib.suppress(psutil.NoSuchProcess):
                processes = [psutil.Process(train.pid), *services_of(train).values()]
                peak = max(peak, sum(process.memory_info().rss for process in processes))
            time.sleep(0.5)
    assert train.returncode == 0
    # Before this, the env servers run ahead of the learner.
    learning = [(at, now.steps) for at, now in samples if now.updates > 20 and now.steps < samples[-1][1].steps]
    (start, first), (stop, last) = learning[0], learning[-1]
    return Training(next(at for at, now in samples if now.steps), (last - first) / (stop - start), peak)


@contextlib.contextmanager
def serving(run):
    """The address of `arcadeq serve`."""
    with subprocess.Popen(command("serve", run, "--port=0"), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r" on (\S+)", server.stdout.readline())[1]
        finally:
            server.terminate()


def wait_for(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return found


class Verdicts:
    """Prints each figure beside its target, and exits with 1 if any was missed."""

    def __init__(self):
        cpu = torch.cpu.get_capabilities()["cpu_name"]
        print(f"{cpu}, {loky.cpu_count()} cores, Python {platform.python_version()}, torch {torch.__version__}")
        self._missed = False

    def judge(self, figure, target, met):
        print(f"{'met   ' if met else 'MISSED'} {figure} (target: {target})", flush=True)
        self._missed |= not met

    def exit(self):
        sys.exit(int(self._missed))
