import contextlib
import os
import subprocess

import psutil
import pytest
import torch

from rig import CORRIDOR, ENVIRONMENT, TINY, arcadeq, assignments, command, stored_run

torch.set_num_threads(1)
for name in os.environ.keys() - ENVIRONMENT.keys():  # such as the developer's own ARCADEQ_SECRET
    del os.environ[name]


def pytest_addoption(parser):
    parser.addoption("--kubeconfig", help="Run tests/k8s/test_cluster.py on this file's current cluster.")
    parser.addoption("--image-pattern", help="Its images, with {} for arcadeq, arcadeq-env-server and prometheus.")
    parser.addoption("--fuzz-rounds", type=int, default=100, help="Damaged inputs for each of tests/test_fuzz.py.")
    parser.addoption("--browser", action="store_true", help="Test the report in Chromium, with chromedriver.")


def starter():
    """Starts arcadeq commands, and kills what is left of them after the test."""
    started = []

    def start(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command(*arguments), env=ENVIRONMENT, **pipes | options))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            for member in [*psutil.Process(process.pid).children(), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
        process.communicate()


start = pytest.fixture(starter, name="start")
start_for_module = pytest.fixture(starter, name="start_for_module", scope="module")


@pytest.fixture
def format_1_run(tmp_path):
    return stored_run(1, tmp_path)


@pytest.fixture(scope="session")
def corridor_run(tmp_path_factory):
    """A finished run of plain Q-learning on random play, and what `train` printed."""
    run = tmp_path_factory.mktemp("runs") / "café run"
    values = {
        **TINY,
        **{f"actor.epsilon_{end}": 1 for end in ("start", "high", "low")},
        "agent.frame_stack": 1,
        "replay.samples_per_insert": 4,
        "learner.discount": 0.8,
        "learner.n_step": 1,
        "learner.advantage_learning": 0,
        "learner.target_interval": 20,
    }
    return run, arcadeq("train", CORRIDOR, "--run", run, "--steps", 6001, *assignments(values)).stdout


@pytest.fixture(scope="session")
def mario_run(tmp_path_factory):
    """A short run, whose agent plays badly but not at random."""
    run = tmp_path_factory.mktemp("runs") / "mario"
    values = {"replay.min_size": 1000, "actor.lanes": 16}  # few lanes, so that each gets through several episodes
    arcadeq("train", "Mario-1-1", "--run", run, "--steps", 8000, *assignments(values))
    return run
