"""Time to a skilled agent, with default settings, in minutes that are scaled to this machine's speed.

Other arguments go to train.
"""

import argparse
import statistics

from harness import Verdicts, trained
from rivals import RIVALS, train_and_score
from stock import on_cores, scaled_minute

SEEDS, MOST_STEPS = range(5), 1_250_000
STAGES = "3-2", "4-1", "6-1"  # chosen before any was tried, and never tuned on
SHUTDOWN_MINUTES = 1 / 60


class Trials:
    def __init__(self, for_train):
        self.minute, self._for_train = scaled_minute(), for_train

    def run(self, game, minutes, seed=0):
        """Train for that long, and return the evaluation."""
        budget = "--minutes", minutes * self.minute - SHUTDOWN_MINUTES, "--seed", seed
        status, report = trained(game, *budget, *self._for_train)
        print(
            f"       {game}, seed {seed}, {minutes} minutes: {report['clear_rate']:.0%} cleared, "
            f"return {report['mean_return']:.1f}, {status['steps']:,} steps, {status['seconds']:.0f} s",
            flush=True,
        )
        return report | {"steps": status["steps"], "clears": round(100 * report["clear_rate"])}


def first_stage(verdicts, trials):
    for minutes in (3, 5):  # the aim, and the target
        reports = [trials.run("mario", minutes, seed) for seed in SEEDS]
        clears, steps = [report["clears"] for report in reports], max(report["steps"] for report in reports)
        if met := statistics.median(clears) >= 95 and min(clears) >= 85 and steps <= MOST_STEPS:
            break
    figure = f"Mario 1-1 in {minutes} minutes: median {statistics.median(clears)} of 100, and worst {min(clears)}"
    verdicts.judge(figure, f"95 and 85, within 5 minutes and {MOST_STEPS:,} steps", met)


def plane(verdicts, trials):
    median = statistics.median(trials.run("plane", 1, seed)["mean_return"] for seed in SEEDS)
    verdicts.judge(f"Plane in a minute: median return {median:.1f}", "790", median >= 790)


def other_stages(verdicts, trials):
    for stage in STAGES:
        for minutes in (4, 10):
            if (clears := trials.run(f"mario-{stage}", minutes)["clears"]) >= 80:
                break
        verdicts.judge(f"Mario {stage} in {minutes} minutes: {clears} of 100", "80 within 10 minutes", clears >= 80)


def rivals(_, trials):
    for name in RIVALS:
        steps, clears, distance = train_and_score(name, 5 * trials.minute)
        print(
            f"       Stable-Baselines3's {name} in 5 minutes: {clears} of 100, x {distance:.0f}, {steps:,} steps",
            flush=True,
        )


def main():
    parts = {"mario": first_stage, "plane": plane, "stages": other_stages, "rivals": rivals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    (arguments, for_train), verdicts = parser.parse_known_args(), Verdicts()
    trials = Trials(for_train)
    with on_cores(2):
        for name in arguments.only or parts:
            parts[name](verdicts, trials)
    verdicts.exit()


if __name__ == "__main__":
    main()
