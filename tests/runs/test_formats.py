"""format-1.tar.xz is a run of release 0.1.0 (commit 2cad767) that stopped before its first update."""

import shutil

import numpy as np
import pytest

from arcadeq.cli.agents import load_agent
from arcadeq.errors import ArcadeqError
from arcadeq.runs.checkpoints import TRAINING, WEIGHTS
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.planning import plan_run
from arcadeq.runs.status import run_status
from arcadeq_learner.dqn import DQN
from arcadeq_replay.journal import Journal
from arcadeq_replay.store import Store
from rig import CORRIDOR
from tiny_games import Corridor, Numbered


@pytest.mark.parametrize(("version", "steps"), [(1, 300), (2, 6001)])
def test_a_run_of_each_format_opens_whole(request, tmp_path, version, steps):
    run = request.getfixturevalue("format_1_run") if version == 1 else request.getfixturevalue("corridor_run")[0]
    folder = RunFolder(shutil.copytree(run, tmp_path / "copy"))
    assert folder.manifest().format == version
    assert (run_status(folder)["steps"], run_status(folder)["lost_steps"]) == (steps, 0)
    assert load_agent(folder.path, "latest", {}).q_values(np.zeros((1, 1, 36, 36), np.uint8), np.zeros(1, np.int32))

    plan, progress = plan_run(CORRIDOR, folder, {"run.steps": 10_000})
    files, learner = folder.checkpoint("latest").files, DQN(plan)
    learner.restore(files[WEIGHTS], files[TRAINING], progress.updates)
    assert (learner.weights(), learner.training_state()) == (files[WEIGHTS], files[TRAINING])
    store = Store(plan, np.random.default_rng(0))
    list(Journal(folder.replay / folder.manifest().id, plan.settings.replay.capacity).restore(store))
    assert store.size == 300 if version == 1 else store.size > 1500


def test_a_newer_format_is_refused(format_1_run):
    manifest = format_1_run / "run.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(ArcadeqError, match=r"has format 99.*Upgrade"):
        run_status(RunFolder(format_1_run))


def test_an_edit_of_the_settings_file_cannot_change_the_network(format_1_run):
    settings = format_1_run / "settings.toml"
    settings.write_text(settings.read_text().replace("dueling = true", "dueling = false"))
    with pytest.raises(ArcadeqError, match=r"agent\.dueling = True, not False"):
        plan_run(CORRIDOR, RunFolder(format_1_run), {})


def test_a_game_whose_actions_changed_is_refused(format_1_run, monkeypatch):
    monkeypatch.setattr(Corridor, "action_space", Numbered.action_space)
    with pytest.raises(ArcadeqError, match=r"had actions = \('0', '1'\), and now it has \('0', '1', '2'"):
        plan_run(CORRIDOR, RunFolder(format_1_run), {})
