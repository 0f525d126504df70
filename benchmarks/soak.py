"""Trains Mario on whole frames for an hour, and watches its speed, memory, open files and disk."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from arcadeq.runs.folder import RunFolder
from harness import UNTUNED, Verdicts, arcadeq_json, assignments, command, live_progress, services_of, wait_for

READING = np.dtype([(name, float) for name in ("seconds", "steps", "memory", "files", "disk")])
READING_SECONDS = 10


def watch(train, folder, seconds):
    wait_for(lambda: folder.learner_address.exists() and (now := live_progress(folder)) and now.updates)
    # If a service were restarted, reading its process would fail.
    processes, readings = [psutil.Process(train.pid), *services_of(train).values()], []
    while (progress := live_progress(folder, 30)).seconds < seconds - 2 * READING_SECONDS:
        memory, files = np.sum([(process.memory_info().rss, process.num_fds()) for process in processes], axis=0)
        disk = subprocess.run(["du", "-sk", folder.path], capture_output=True).stdout.split()[0]
        readings.append((progress.seconds, progress.steps, memory, files, 1024 * int(disk)))
        time.sleep(READING_SECONDS)
    return np.array(readings, READING)


def judge(verdicts, readings, capacity):
    window = len(readings) // 6  # ten minutes of the hour
    first, last = (np.ptp(part["steps"]) / np.ptp(part["seconds"]) for part in (readings[:window], readings[-window:]))
    figure = f"steps/s: {first:,.0f} in the first sixth, {last:,.0f} in the last"
    verdicts.judge(figure, "within 10%", abs(last / first - 1) <= 0.1)
    full = readings[readings["steps"] > capacity]
    for name, unit, scale in (("memory", " MB", 1e6), ("files", "", 1), ("disk", " MB", 1e6)):
        early, late = (np.median(part[name]) / scale for part in (full[:window], full[-window:]))
        figure = f"{name}: {early:,.0f}{unit} once the replay is full, {late:,.0f}{unit} at the end"
        verdicts.judge(figure, "under 5% more", late < 1.05 * early)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--run", type=Path, help="keep the run in this new folder")
    arguments, verdicts = parser.parse_args(), Verdicts()
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(arguments.run or Path(scratch))
        training = command(
            "train", "mario", "--run", folder.path, "--minutes", arguments.minutes, *assignments(UNTUNED)
        )
        with subprocess.Popen(training, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as train:
            readings = watch(train, folder, 60 * arguments.minutes)
        np.savetxt(folder.logs / "soak.csv", readings, "%d", ",", header=",".join(READING.names), comments="")
        judge(verdicts, readings, folder.settings().replay.capacity)
        steps, cleared = arcadeq_json("status", folder.path)["steps"], arcadeq_json("eval", folder.path)["clear_rate"]
        print(f"       After {steps:,} steps the agent clears {cleared:.0%}.")
    verdicts.exit()


if __name__ == "__main__":
    main()
