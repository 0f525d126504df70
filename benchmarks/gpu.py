"""Trains Mario with the gpu preset, for a minute on each seed. Other arguments, such as --rom, go to train."""

import argparse
import statistics
import tempfile
from pathlib import Path

import torch

from harness import Verdicts, arcadeq_json, timed_training


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--minutes", type=float, default=1)
    (arguments, for_train), verdicts = parser.parse_known_args(), Verdicts()
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU, so this measures the CPU.")
    rates, clears = [], []
    for seed in range(arguments.seeds):
        with tempfile.TemporaryDirectory() as scratch:
            options = "--preset=gpu", "--minutes", arguments.minutes, "--seed", seed, *for_train
            rates.append(timed_training(Path(scratch), "mario", *options).rate)
            clears.append(round(100 * arcadeq_json("eval", scratch)["clear_rate"]))
        print(f"       seed {seed}: {rates[-1]:,.0f} steps/s, {clears[-1]} of 100 cleared", flush=True)
    rate, cleared = statistics.median(rates), statistics.median(clears)
    verdicts.judge(f"median: {rate:,.0f} steps/s", "50,000", rate >= 50_000)
    figure = f"median: {cleared:g} of 100 in {60 * arguments.minutes:.0f} s"
    verdicts.judge(figure, "95 in 60 s", cleared >= 95 and arguments.minutes <= 1)
    verdicts.exit()


if __name__ == "__main__":
    main()
