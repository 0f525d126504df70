import json
import os
import pty
import re
import shutil
import signal
import tomllib

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from arcadeq.cli.agents import load_agent
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import run_status
from rig import CORRIDOR, TINY, arcadeq, arcadeq_json, assignments, is_gone, logged_episodes, services_of, wait_for
from tiny_games import corridor_image

# With a discount of 0.8: (stay, move on) in each cell. A time limit taken for death would lower the first of each.
CORRIDOR_Q = np.array([[0.512, 0.64], [0.64, 0.8], [0.8, 1.0]])


def corridor_q(run):
    stacks = np.array([corridor_image(cell)[None, ..., 0] for cell in range(3)])
    return load_agent(run, "latest", {}).q_values(stacks, np.array([-1, 1, 1], np.int32))[0]


def wait_for_steps(run, steps):
    return wait_for(lambda: (run / "learner.address").exists() and run_status(RunFolder(run))["steps"] > steps)


def test_four_services_learn_known_q_values(corridor_run):
    assert corridor_q(corridor_run[0]) == pytest.approx(CORRIDOR_Q, abs=0.03)


def test_the_run_folder_agrees_with_itself(corridor_run):
    run, output = corridor_run
    status, episodes = arcadeq_json("status", run), logged_episodes(run)
    assert (status["state"], status["steps"], status["episodes"]) == ("finished", 6001, len(episodes))
    assert 6001 - 4 * 5 <= sum(int(row["steps"]) for row in episodes) <= 6001
    assert status["updates"] == pytest.approx((6001 - 100) * 4 / 32, abs=30)
    assert re.search(r"^\d+:\d\d 100%  6,001 steps.* return 1.0", output, re.MULTILINE)
    assert "\x1b" not in output

    manifest = json.loads((run / "run.json").read_text())
    assert manifest["format"] == 3
    assert {"code", "python", "torch"} <= manifest["starts"][0]["versions"].keys()
    assert tomllib.loads((run / "settings.toml").read_text())["learner"]["discount"] == 0.8
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    assert events.Scalars("greedy/return")[-1].value == 1
    assert events.Scalars("learning/loss")[-1].step == 6001
    assert arcadeq_json("eval", run, "--episodes=2", "--checkpoint=best")["mean_return"] == 1
    assert "has spent that budget" in arcadeq("train", CORRIDOR, "--run", run, "--episodes=5").stdout
    assert RunFolder(run).settings().run.steps == 6001


def test_an_extended_run_survives_kill_9_and_keeps_what_it_learned(corridor_run, tmp_path, start):
    run = shutil.copytree(corridor_run[0], tmp_path / "run")
    folder = RunFolder(run)
    first = folder.checkpoint("latest").state
    train = start("train", CORRIDOR, "--run", run, "--steps", 100_000, "--set=run.checkpoint_seconds=0.5")
    wait_for(lambda: folder.checkpoint("latest").state.progress.steps > 6500)
    services = services_of(train)
    wait_for_steps(run, folder.checkpoint("latest").state.progress.steps + 100)
    for process in (train, services["learner"]):
        process.kill()
    wait_for(lambda: all(map(is_gone, services.values())))  # the others notice that `train` is gone
    killed = folder.checkpoint("latest").state
    assert run_status(folder)["state"] == "stopped"

    budget = killed.progress.steps + 1500
    assert (
        f"Resuming at step {killed.progress.steps:,}"
        in arcadeq("train", CORRIDOR, "--run", run, "--steps", budget).stdout
    )
    last = folder.checkpoint("latest").state
    assert last.progress.steps == budget
    assert last.progress.updates - killed.progress.updates == pytest.approx(1500 * 4 / 32, abs=30)
    assert last.progress.seconds > killed.progress.seconds > first.progress.seconds
    assert last.weights_version > killed.weights_version > first.weights_version
    assert [int(row["run_episodes"]) for row in logged_episodes(run)] == list(range(1, last.progress.episodes + 1))
    assert int(re.findall(r"Starting with (\d+)", (run / "logs/replay.log").read_text())[-1]) > 1000
    assert corridor_q(run) == pytest.approx(CORRIDOR_Q, abs=0.04)


def test_two_runs_share_a_machine_ctrl_c_saves_and_a_dead_service_is_restarted(tmp_path, start):
    screen, terminal = pty.openpty()
    interrupted = start("train", "plane", "--preset=nature", "--set=replay.min_size=200", cwd=tmp_path, stdout=terminal)
    other = start("train", CORRIDOR, "--run", tmp_path / "other", *assignments(TINY))
    run, shown = tmp_path / "runs/plane_1", bytearray()
    wait_for_steps(tmp_path / "other", 0)
    services = services_of(other)
    assert "is in use" in arcadeq("train", CORRIDOR, "--run", tmp_path / "other", check=False).stderr
    services["replay"].kill()
    assert "The replay service died: it was killed by SIGKILL" in other.stderr.readline()
    wait_for_steps(tmp_path / "other", run_status(RunFolder(tmp_path / "other"))["steps"] + 500)
    other.terminate()
    assert other.wait(60) == 0
    assert all(map(is_gone, services.values()))

    wait_for(lambda: shown.extend(os.read(screen, 9999)) or re.search(rb"steps, [\d,]+/s, [\d:]+ left", shown))
    assert b"\x1b[" in shown
    wait_for(lambda: run_status(RunFolder(run))["updates"] > 3)
    services, seen = services_of(interrupted), run_status(RunFolder(run))
    interrupted.send_signal(signal.SIGINT)
    assert interrupted.wait(60) == 0
    status = run_status(RunFolder(run))
    assert status["state"] == "stopped"
    assert status["steps"] >= seen["steps"]
    assert all(map(is_gone, services.values()))


def test_a_game_s_crash_is_reported_with_its_cause(tmp_path):
    done = arcadeq("train", "gym:tiny_games:Broken-v0", "--run", tmp_path, *assignments(TINY), check=False)
    assert (done.returncode, done.stderr.count("Starting it again")) == (1, 2)
    assert "The env-server service died: RuntimeError: the joystick is on fire" in done.stderr
    assert "Traceback" not in done.stderr
