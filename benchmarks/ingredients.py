"""What each part of the default agent is worth: Mario 1-1 without it, at a budget where skill still rises steeply."""

import argparse

from harness import assignments, trained

STEPS = 300_000
WITHOUT = {
    "nothing": {},
    "silhouettes": {"agent.silhouettes": False},
    "histograms": {"agent.value_bins": 0},
    "button-terms": {"agent.button_terms": False},
    "advantage-learning": {"learner.advantage_learning": 0},
    "snapshot-starts": {"actor.snapshot_starts": 0},
    "dares": {"actor.dares": 0},
    "scouts-and-guides": {"actor.scouts": 0, "actor.guides": 0},
    "n-step": {"learner.n_step": 1},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", choices=WITHOUT, action="append")
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        for name in arguments.only or WITHOUT:
            _, report = trained("mario", "--steps", STEPS, "--seed", seed, *assignments(WITHOUT[name]))
            distance = sum(episode["x_pos"] for episode in report["episodes"]) / len(report["episodes"])
            print(f"seed {seed}, without {name}: {report['clear_rate']:.0%} cleared, x {distance:,.0f}", flush=True)


if __name__ == "__main__":
    main()
