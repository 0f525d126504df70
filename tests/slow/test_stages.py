"""One network for several stages."""

import csv

import pytest
import safetensors.numpy

from arcadeq.runs.checkpoints import ARCHIVE, WEIGHTS
from arcadeq.runs.folder import RunFolder
from arcadeq.v1.learner_pb2 import Finds
from rig import arcadeq, arcadeq_json

NAMES = ["mario-1-1", "mario-8-4"]


def cells(run):
    finds = Finds.FromString(RunFolder(run).checkpoint("latest").files[ARCHIVE]).finds
    return {(find.stage, find.cell): find.actions for find in finds}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "two"
    arcadeq("train", "mario-8-4,1-1", "--run", run, "--steps=5000", "--set=actor.lanes=8", "--set=compute.cores=4")
    return run


def test_the_log_and_the_status_name_each_stage(run):
    with (run / "episodes.csv").open() as file:
        assert {row["stage"] for row in csv.DictReader(file)} == set(NAMES)
    status = arcadeq_json("status", run)
    assert (status["game"], status["steps"], list(status["stages"])) == ("mario-1-1,8-4", 5000, NAMES)
    assert all(stage["greedy_clear_rate"] == 0 for stage in status["stages"].values())


def test_the_archive_of_several_env_servers_survives_a_restart(run):
    before = cells(run)
    arcadeq("train", "mario-1-1,8-4", "--run", run, "--steps=5200")
    assert (run / "logs/env-server-2.log").exists()
    assert {stage for stage, _ in before} == set(NAMES)
    assert before.items() <= cells(run).items()


def test_each_stage_is_evaluated_as_if_alone_even_if_never_trained_on(run):
    both, alone = (arcadeq_json("eval", run, "--episodes=2", "--stages", stages) for stages in ("1-1,2-1", "2-1"))
    assert [episode.pop("stage") for episode in both["episodes"]] == ["mario-1-1"] * 2 + ["mario-2-1"] * 2
    assert both["episodes"][2:] == alone["episodes"]
    assert both["stages"]["mario-2-1"].items() <= alone.items()


def test_a_run_starts_from_an_earlier_network_that_fits(run, tmp_path):
    arcadeq("train", "mario-3-1", "--run", tmp_path / "next", "--from", run, "--steps=100", "--seed=5")
    old, new = (RunFolder(path).checkpoint("latest").files[WEIGHTS] for path in (run, tmp_path / "next"))
    assert (safetensors.numpy.load(old)["hidden.weight"] == safetensors.numpy.load(new)["hidden.weight"]).all()
    refused = arcadeq("train", "plane", "--run", tmp_path / "plane", "--from", run, check=False)
    assert "does not fit" in refused.stderr
    assert not (tmp_path / "plane").exists()
