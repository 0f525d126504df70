"""format-N.tar.xz is a run as the first release of that format wrote it, stopped before its first update."""

import numpy as np
import pytest
import safetensors.torch
import torch

from arcadeq.cli.agents import load_agent
from arcadeq.errors import ArcadeqError
from arcadeq.runs.checkpoints import ARCHIVE, TRAINING, WEIGHTS
from arcadeq.runs.folder import FORMAT, RunFolder
from arcadeq.runs.planning import plan_run
from arcadeq.runs.status import run_status
from arcadeq_learner.dqn import DQN
from arcadeq_learner.finds import FindLog
from arcadeq_replay.journal import Journal
from arcadeq_replay.store import Store
from rig import CORRIDOR, logged_episodes, stored_run
from tiny_games import Corridor, Numbered


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_run_of_each_format_opens_whole(tmp_path, version):
    folder = RunFolder(stored_run(version, tmp_path))
    status = run_status(folder)
    assert (folder.manifest().format, status["steps"], status["lost_steps"]) == (version, 300, 0)
    assert len(logged_episodes(folder.path)) == status["episodes"] > 0
    assert all(map(folder.checkpoint, status["checkpoints"]))
    assert load_agent(folder.path, "latest", {}).q_values(np.zeros((1, 1, 36, 36), np.uint8), np.zeros(1, np.int32))

    plan, progress = plan_run(CORRIDOR, folder, {"run.steps": 10_000})
    files, learner = folder.checkpoint("latest").files, DQN(plan)
    learner.restore(files[WEIGHTS], files[TRAINING], progress.updates)
    assert learner.weights() == files[WEIGHTS]
    # The target network is stored in the precision of the machine that wrote it.
    restored, stored = map(safetensors.torch.load, (learner.training_state(), files[TRAINING]))
    torch.testing.assert_close(restored, stored, check_dtype=False, rtol=2**-8, atol=0)
    store = Store(plan, np.random.default_rng(0))
    list(Journal(folder.replay / folder.manifest().id, plan.settings.replay.capacity).restore(store))
    assert store.size == 300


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


def test_a_run_of_several_stages_keeps_its_archive_and_each_stage_s_results(tmp_path):
    folder = RunFolder(stored_run(3, tmp_path).with_name("mario"))
    plan, progress = plan_run("mario-1-1,1-2", folder, {})
    finds, store = FindLog(), Store(plan, np.random.default_rng(0))
    finds.restore(folder.checkpoint("latest").files[ARCHIVE])
    list(Journal(folder.replay / folder.manifest().id, plan.settings.replay.capacity).restore(store))
    assert {find.stage for find in finds.after(0)} == progress.stages.keys() == {"mario-1-1", "mario-1-2"}
    assert store.size == progress.steps == 400
