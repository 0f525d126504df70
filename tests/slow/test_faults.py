"""Whole trainings under faults."""

import contextlib
import re
import signal
import subprocess
from pathlib import Path

import pytest

from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import run_status
from arcadeq_replay.journal import ERRORS, read_file
from rig import CORRIDOR, TINY, arcadeq, assignments, is_gone, logged_episodes, services_of, wait_for


def advance(folder, steps=300):
    goal = run_status(folder)["steps"] + steps
    return wait_for(lambda: (status := run_status(folder))["services"] and status["steps"] > goal and status)


def start_training(start, folder, values):
    train = start("train", CORRIDOR, "--run", folder.path, *assignments(TINY | values))
    wait_for(folder.learner_address.exists)
    advance(folder)
    return train


def test_training_goes_on_after_each_service_is_killed(tmp_path, start):
    folder = RunFolder(tmp_path)
    train = start_training(start, folder, {"run.checkpoint_seconds": 1})
    address = folder.learner_address.read_text()
    for role in ("learner", "policy", "replay", "env-server"):
        before, victim = run_status(folder), services_of(train)[role]
        victim.kill()
        wait_for(lambda victim=victim: not victim.is_running())
        after = advance(folder, 1000)
        assert after["seconds"] > before["seconds"]
        assert after["updates"] > before["updates"]
    assert folder.learner_address.read_text() == address

    services = services_of(train)
    services["learner"].send_signal(signal.SIGSTOP)  # a frozen learner still saves
    train.terminate()
    assert train.wait(60) == 0
    assert train.stderr.read().count("Starting it again") == 4
    assert all(map(is_gone, services.values()))
    status = run_status(folder)
    assert status["steps"] >= after["steps"]
    assert len(logged_episodes(tmp_path)) == status["episodes"]


def test_a_clean_stop_of_a_format_1_run_loses_nothing(format_1_run, start):
    folder = RunFolder(format_1_run)
    slow_learner = ["--set=replay.samples_per_insert=100", "--set=replay.capacity=100000"]
    train = start("train", CORRIDOR, "--run", folder.path, "--steps=100000", *slow_learner)
    wait_for(lambda: run_status(folder)["updates"] > 50)
    train.send_signal(signal.SIGINT)
    assert train.wait(60) == 0
    stopped = run_status(folder)
    assert (stopped["lost_steps"], stopped["steps_in_flight"], folder.manifest().format) == (0, 0, 3)
    assert any(record.sequence == ERRORS for path in folder.replay.glob("*/*.chunks") for record in read_file(path))

    arcadeq("train", CORRIDOR, "--run", folder.path, "--steps", stopped["steps"] + 64)
    restored = re.findall(r"Starting with (\d+)", (folder.logs / "replay.log").read_text())
    assert restored == ["300", str(stopped["steps"])]
    assert len(logged_episodes(folder.path)) == run_status(folder)["episodes"]


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 16 MB, in a mount namespace of its own."""
    script = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo && read _'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path], **pipes) as holder:
        assert holder.stdout.readline()
        yield Path(f"/proc/{holder.pid}/root{tmp_path}")


def fill(path):
    with path.open("ab", buffering=0) as file, contextlib.suppress(OSError):
        while file.write(bytes(4096)):
            pass


def test_a_full_disk_is_waited_out_and_never_harms_the_last_checkpoint(small_disk, start):
    folder, filler = RunFolder(small_disk / "run"), small_disk / "filler"
    train = start_training(start, folder, {"run.checkpoint_seconds": 0.5})

    def fill_until_the_learner_waits():
        wait_for(lambda: fill(filler) or run_status(folder)["services"][0]["waiting_for"] == "disk space")

    fill_until_the_learner_waits()
    stalled = folder.checkpoint("latest").state.progress
    filler.unlink()
    wait_for(lambda: folder.checkpoint("latest").state.progress.updates > stalled.updates + 100)
    assert run_status(folder)["lost_steps"] == 0

    fill_until_the_learner_waits()
    last = folder.checkpoint("latest")
    train.terminate()
    assert train.wait(60) == 1
    assert "The learner service died: No space left on device" in train.stderr.read()
    assert folder.checkpoint("latest") == last
    filler.unlink()
    arcadeq("train", CORRIDOR, "--run", folder.path, "--steps", last.state.progress.steps + 500)
    episodes = [int(row["run_episodes"]) for row in logged_episodes(folder.path)]
    assert episodes == list(range(1, run_status(folder)["episodes"] + 1))
