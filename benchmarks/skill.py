"""Trains with default settings, and checks the agent under the evaluation protocol.

python benchmarks/skill.py plane|mario|pong [--seed S] [--run DIR] [--set KEY=VALUE]...

A Mario agent is checked on the stock environment too: its winning traces are replayed, and it plays through `serve`.
"""

import argparse
import subprocess
import tempfile

from arcadeq import PolicyClient
from harness import Verdicts, arcadeq_json, command, serving
from stock import UnderProtocol, reaches_flag, stock_mario

# The game, the most steps that it may take, and the figure to reach.
TARGETS = {
    "plane": ("plane", 250_000, "mean_return", 790),
    "mario": ("mario", 1_250_000, "clear_rate", 0.95),
    "pong": ("gym:ALE/Pong-v5", 2_000_000, "mean_return", 18),
}


def clears_through_client(game, client, seed):
    screen, _ = game.reset(seed=seed)
    with client.episode() as episode:
        while True:
            action = episode.act(screen)
            for _ in range(action.repeat):
                screen, _, terminated, truncated, info = game.step(action.buttons)
                if terminated or truncated:
                    return info["flag_get"]


def check_on_stock(verdicts, run, report):
    stock, wins = stock_mario(), [episode["buttons"] for episode in report["episodes"] if episode["cleared"]]
    confirmed = sum(reaches_flag(stock, buttons) for buttons in wins)
    verdicts.judge(f"traces: {confirmed} of {len(wins)} reach the stock flag", "all", confirmed == len(wins))
    with serving(run) as address, PolicyClient(address) as client:
        clears = sum(clears_through_client(UnderProtocol(stock), client, seed) for seed in range(100))
    verdicts.judge(f"through PolicyClient: {clears} of 100", "within 10 of eval", abs(clears - len(wins)) <= 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("game", choices=TARGETS)
    parser.add_argument("--run", help="keep the run here; a finished one is not trained again")
    parser.add_argument("--no-stock", action="store_true", help="skip Mario's four minutes on the stock environment")
    arguments, for_train = parser.parse_known_args()
    game, most_steps, figure, target = TARGETS[arguments.game]
    verdicts = Verdicts()
    with tempfile.TemporaryDirectory() as scratch:
        run = arguments.run or scratch
        subprocess.run(command("train", game, "--run", run, *for_train), check=True, stdout=subprocess.DEVNULL)
        status, report = arcadeq_json("status", run), arcadeq_json("eval", run, "--traces")
        low, high = report[f"{figure}_interval"]
        verdicts.judge(
            f"{game}: {figure} {report[figure]:.2f} ({low:.2f} to {high:.2f}) "
            f"after {status['steps']:,} steps and {status['seconds']:.0f} s",
            f"{target} within {most_steps:,} steps",
            report[figure] >= target and status["steps"] <= most_steps,
        )
        if game == "mario" and not arguments.no_stock:
            check_on_stock(verdicts, run, report)
    verdicts.exit()


if __name__ == "__main__":
    main()
