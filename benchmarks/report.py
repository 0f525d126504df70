"""Times `arcadeq report` on a Mario run whose logs are replaced by those of a million episodes.

python benchmarks/report.py RUN
"""

import argparse
import contextlib
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tensorboardX import SummaryWriter

from arcadeq.reports.logs import LOSS
from harness import Verdicts, command

EPISODES, LOSSES, STEPS_AN_EPISODE = 1_000_000, 30_000, 200
MOST_SECONDS = 20


def lengthen(run):
    """Stretch its own episodes over a million rows, all from the game's start."""
    header, *rows = (run / "episodes.csv").read_text().splitlines()
    results = [row.split(",", 3)[3] for row in rows if ",training,true," in row]
    with (run / "episodes.csv").open("w") as log:
        print(header, file=log)
        for number in range(1, EPISODES + 1):
            result = results[(number * len(results) // EPISODES + number % 50) % len(results)]
            print(number, number * STEPS_AN_EPISODE, f"{number / 16:.2f}", result, sep=",", file=log)
    with contextlib.closing(SummaryWriter(run / "tensorboard")) as events:
        for number in range(1, LOSSES + 1):
            events.add_scalar(LOSS, number**-0.3, number * STEPS_AN_EPISODE * EPISODES // LOSSES)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    original, verdicts = parser.parse_args().run, Verdicts()
    with tempfile.TemporaryDirectory() as scratch:
        unwanted = shutil.ignore_patterns("replay", "tensorboard")
        run, page = shutil.copytree(original, Path(scratch, "run"), ignore=unwanted), Path(scratch, "report.html")
        lengthen(run)
        for clips in ("--clips", "--no-clips"):
            started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run(command("report", run, "--out", page, clips), check=True, stdout=subprocess.DEVNULL)
            seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
            cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            figure = f"{clips}: {seconds:.1f} s, {cpu:.1f} s of CPU, a page of {page.stat().st_size / 1e6:.1f} MB"
            verdicts.judge(figure, f"under {MOST_SECONDS} s", seconds < MOST_SECONDS)
    verdicts.exit()


if __name__ == "__main__":
    main()
