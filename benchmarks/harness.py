"""What the benchmarks share: running arcadeq, the stock environment, and verdicts."""

import contextlib
import json
import platform
import re
import subprocess
import sys
import time

import gym_super_mario_bros
import loky
import torch


def command(*arguments):
    return [sys.executable, "-m", "arcadeq", *map(str, arguments)]


def arcadeq_json(*arguments):
    return json.loads(subprocess.check_output(command(*arguments, "--json")))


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


def stock_mario():
    return gym_super_mario_bros.make("SuperMarioBros-1-1-v0")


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
