"""The whole game: a network for each stage, or with --world one for all of world 1.

Rows go to benchmarks/campaign.json as they finish, and those that it has are skipped. Delete it to start again.
"""

import argparse
import shutil
import subprocess
from pathlib import Path

from arcadeq.settings.stages import STAGES
from arcadeq.studies.campaign import FILE, SKILLED, Campaign
from harness import Verdicts, arcadeq_json, command
from stock import reaches_flag, stock_mario

HERE, RUNS = Path(__file__).parent, Path("runs/benchmarks")


def each_stage(verdicts, stages):
    RUNS.mkdir(parents=True, exist_ok=True)
    if (HERE / FILE).exists():
        shutil.copy(HERE / FILE, RUNS)
    for stage in stages:
        subprocess.run(command("campaign", stage, "--dir", RUNS), check=True, stdout=subprocess.DEVNULL)
        shutil.copy(RUNS / FILE, HERE)
    results = Campaign.read(HERE)
    print(results.table().markdown())
    wins = {stage: bytes.fromhex(row.buttons) for stage, row in results.rows.items() if row.clears}
    confirmed = [stage for stage, buttons in wins.items() if reaches_flag(stock_mario(stage), buttons)]
    skilled = sum(row.clear_rate >= SKILLED for row in results.rows.values())
    verdicts.judge(f"{len(results.rows)} stages trained", 32, len(results.rows) == len(STAGES))
    verdicts.judge(f"{len(confirmed)} of {len(wins)} traces reach the stock flag", "all", len(confirmed) == len(wins))
    verdicts.judge(f"{len(confirmed)} cleared once", "31, with 4-4", len(confirmed) >= 31 and "4-4" in confirmed)
    verdicts.judge(f"{skilled} at 80 of 100", 20, skilled >= 20)


def one_world(verdicts, steps):
    run = RUNS / "world-1"
    subprocess.run(command("train", "mario-1", "--run", run, "--steps", steps), check=True)
    status = arcadeq_json("status", run)
    print(f"       {status['steps']:,} steps, {status['seconds']:.0f} s")
    for name, stage in arcadeq_json("eval", run)["stages"].items():
        met = stage["clear_rate"] >= 0.7 and status["steps"] <= 10_000_000
        verdicts.judge(f"{name}: {stage['clear_rate']:.0%}", "70% within 10,000,000 steps", met)
    unseen = arcadeq_json("eval", run, "--stages", 2)
    for name, stage in unseen["stages"].items():
        ends = [episode["x_pos"] for episode in unseen["episodes"] if episode["stage"] == name]
        print(f"       {name}, never trained on: {stage['clear_rate']:.0%}, x {sum(ends) / len(ends):,.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", default=STAGES, help="train only these, in this order")
    parser.add_argument("--world", type=int, nargs="?", const=5_000_000, metavar="STEPS")
    arguments, verdicts = parser.parse_args(), Verdicts()
    if arguments.world:
        one_world(verdicts, arguments.world)
    else:
        each_stage(verdicts, arguments.stages)
    verdicts.exit()


if __name__ == "__main__":
    main()
