"""Trains the plane through random kills, freezes and restarts, and then audits the run."""

import argparse
import collections
import contextlib
import csv
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from arcadeq.runs.folder import RunFolder
from arcadeq.wire.layouts import FIRST, ROW, records
from arcadeq_learner.roster import SILENT_SECONDS
from arcadeq_learner.service import IDS_PER_START
from arcadeq_replay.journal import read_file
from harness import Verdicts, arcadeq_json, command, live_progress, services_of, wait_for

STEPS = 250_000
ROLES = ("learner", "policy", "replay", "env-server")
FAULTS = {"kill": 45, "terminate": 10, "freeze": 28, "long freeze": 7, "kill train": 5, "interrupt train": 5}
OVERLAPPING = 0.25
"""The share of faults that do not wait for the run to recover from the one before."""


class Victim:
    """A training, and the last checkpoint that each start of its learner left."""

    def __init__(self, folder, steps):
        self.folder, self.last_words = folder, {}
        # The journal must keep every chunk for the audit.
        settings = "--set=run.checkpoint_seconds=1", f"--set=replay.capacity={4 * steps}"
        self._command = command("train", "plane", "--run", folder.path, "--steps", steps, *settings)
        self.start()

    def start(self):
        self.train = subprocess.Popen(self._command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def has_passed(self, steps):
        assert self.train.poll() is None, f"train ended with status {self.train.returncode}"
        return (progress := live_progress(self.folder)) and progress.steps > steps

    def suffer(self, fault, role, chance):
        service = wait_for(lambda: services_of(self.train).get(role))
        if fault.endswith("train"):
            services = list(services_of(self.train).values())
            self.train.send_signal(signal.SIGKILL if fault == "kill train" else signal.SIGINT)
            self.train.wait()
            wait_for(lambda: all(map(has_ended, services)))
            self.note_checkpoint()
            self.start()
        elif fault.endswith("freeze"):
            service.suspend()
            time.sleep(chance.uniform(0.1, 2) + (SILENT_SECONDS if fault == "long freeze" else 0))
            service.resume()
        else:
            service.send_signal(signal.SIGKILL if fault == "kill" else signal.SIGTERM)
            wait_for(lambda: has_ended(service))
            self.note_checkpoint()

    def note_checkpoint(self):
        if checkpoint := self.folder.checkpoints.load("latest"):
            self.last_words[checkpoint.state.weights_version // IDS_PER_START] = checkpoint.state.progress


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    return True


def torment(victim, faults, steps, chance):
    suffered = collections.Counter()
    for number in range(faults):
        if number == 0 or chance.random() >= OVERLAPPING:
            wait_for(lambda due=0.9 * steps * number / faults: victim.has_passed(due))
        [fault] = chance.choices(list(FAULTS), list(FAULTS.values()))
        victim.suffer(fault, chance.choice(ROLES), chance)
        suffered[fault] += 1
    assert victim.train.wait(600) == 0
    victim.note_checkpoint()
    print(f"       {faults} faults:", ", ".join(f"{count} {fault}" for fault, count in suffered.most_common()))


def audit(verdicts, victim):
    """The journal is the replay's own record, so it shares no count with the learner's."""
    chunks, stored = collections.Counter(), collections.Counter()
    for path in victim.folder.replay.glob("*/*.chunks"):
        for chunk in read_file(path):
            chunks[chunk.lease, chunk.sequence] += 1
            stored[chunk.lease // IDS_PER_START] += np.count_nonzero(records(chunk.rows, ROW)["position"] != FIRST)
    repeats = chunks.total() - len(chunks)
    verdicts.judge(f"{len(chunks):,} chunks stored, {repeats} of them twice", "none twice", not repeats)

    # Start by start, since the steps that a crash took from the learner's count are stored too, and could hide a loss.
    missing = delivered = 0
    for start, progress in sorted(victim.last_words.items()):
        before, delivered = delivered, progress.steps - progress.lost_steps - progress.steps_in_flight
        missing += max(0, delivered - before - stored[start])
    figure = f"{progress.steps:,} steps: {delivered - missing:,} stored, {progress.lost_steps:,} counted as lost"
    verdicts.judge(figure, "all one or the other", delivered - missing + progress.lost_steps == progress.steps)

    with victim.folder.episode_log.open() as log:
        numbers = [int(row["run_episodes"]) for row in csv.DictReader(log) if row["lane"] == "training"]
    figure = f"{len(numbers):,} episodes logged, {progress.episodes:,} counted"
    verdicts.judge(figure, "each once", numbers == list(range(1, progress.episodes + 1)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="it fixes the faults, though not their exact moments")
    parser.add_argument("--steps", type=int, help="a shorter run, whose agent is not judged")
    parser.add_argument("--run", type=Path, help="keep the run in this new folder")
    arguments, verdicts = parser.parse_args(), Verdicts()
    steps = arguments.steps or STEPS
    with tempfile.TemporaryDirectory() as scratch:
        victim = Victim(RunFolder(arguments.run or Path(scratch)), steps)
        try:
            torment(victim, arguments.faults, steps, random.Random(arguments.seed))
        finally:
            victim.train.terminate()
            victim.train.wait()
        audit(verdicts, victim)
        if not arguments.steps:
            mean = arcadeq_json("eval", victim.folder.path)["mean_return"]
            verdicts.judge(f"return {mean:.1f}", 780, mean >= 780)
    verdicts.exit()


if __name__ == "__main__":
    main()
