"""Time to a skilled agent, with default settings, in minutes that are scaled to this machine's speed.

Other arguments go to train.
"""

import argparse
import statistics
import subprocess
import tempfile

from harness import Verdicts, arcadeq_json, command
from rivals import RIVALS, train_and_score
from stock import on_cores, scaled_minute

SEEDS, MOST_STEPS = range(5), 1_250_000
STAGES = "3-2", "4-1", "6-1"  # chosen before any was tried, and never tuned on
SHUTDOWN_MINUTES = 1 / 60


class Trial:
    def __init__(self, minute, for_train):
        self.minute, self._for_train = minute, for_train

    def __call__(self, game, minutes, *options):
        """Train for that long, and return the evaluation."""
        with tempfile.TemporaryDirectory() as run:
            budget = "--minutes", minutes * self.minute - SHUTDOWN_MINUTES, *options, *self._for_train
            subprocess.run(command("train", game, "--run", run, *budget), check=True, stdout=subprocess.DEVNULL)
            status, report = arcadeq_json("status", run), arcadeq_json("eval", run)
        print(
            f"       {game}, {' '.join(map(str, options))}: {report['clear_rate']:.0%} cleared, "
            f"return {report['mean_return']:.1f}, {status['steps']:,} steps, {status['seconds']:.0f} s",
            flush=True,
        )
        return report


def first_stage(verdicts, trial, minutes=5):
    reports = [trial("mario", minutes, "--seed", seed, "--steps", MOST_STEPS) for seed in SEEDS]
    clears = [round(100 * report["clear_rate"]) for report in reports]
    median, worst = statistics.median(clears), min(clears)
    figure = f"Mario 1-1 in {minutes} minutes: median {median} of 100, and worst {worst}"
    verdicts.judge(figure, "95, and 85", median >= 95 and worst >= 85)


def plane(verdicts, trial):
    median = statistics.median(trial("plane", 1, "--seed", seed)["mean_return"] for seed in SEEDS)
    verdicts.judge(f"Plane in a minute: median return {median:.1f}", "790", median >= 790)


def other_stages(verdicts, trial):
    for stage in STAGES:
        clears = round(100 * trial(f"mario-{stage}", 10, "--seed", 0)["clear_rate"])
        verdicts.judge(f"Mario {stage} in 10 minutes: {clears} of 100", "80", clears >= 80)


def rivals(_, trial):
    for name in RIVALS:
        steps, clears, distance = train_and_score(name, 5 * trial.minute)
        print(
            f"       Stable-Baselines3's {name} in 5 minutes: {clears} of 100, x {distance:.0f}, {steps:,} steps",
            flush=True,
        )


def main():
    parts = {"mario": first_stage, "plane": plane, "stages": other_stages, "rivals": rivals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    (arguments, for_train), verdicts = parser.parse_known_args(), Verdicts()
    trial = Trial(scaled_minute(), for_train)
    with on_cores(2):
        for name in arguments.only or parts:
            parts[name](verdicts, trial)
    verdicts.exit()


if __name__ == "__main__":
    main()
