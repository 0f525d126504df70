import re

import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.settings.listing import documented_toml
from arcadeq.settings.presets import PRESETS
from arcadeq.settings.resolve import for_evaluation, gather, resolve


def test_later_layers_win(tmp_path, monkeypatch):
    config = tmp_path / "réglages de test.toml"
    config.write_bytes(b"\xef\xbb\xbf[learner]\r\nlearning_rate = 1e-3\r\nn_step = 2\r\nbatch_size = 8\r\n")
    monkeypatch.setenv("ARCADEQ_LEARNER__N_STEP", "3")
    monkeypatch.setenv("ARCADEQ_LEARNER__BATCH_SIZE", "16")
    learner = resolve("plane", gather("nature", config, ["learner.batch_size = 1_024"])).learner
    assert (learner.double_q, learner.learning_rate, learner.n_step, learner.batch_size) == (True, 1e-3, 3, 1024)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("game", ["plane", "mario-8-4", "gym:Some-v0"])
def test_the_listing_documents_every_setting_and_reads_back(tmp_path, game, preset):
    settings, config = resolve(game, PRESETS[preset]), tmp_path / "all.toml"
    config.write_text(documented_toml(settings))
    assert "# None" not in config.read_text()
    assert resolve(game, gather(None, config, [])) == settings


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("learner.learningrate=1", "Did you mean learner.learning_rate?"),
        ("discount=0.9", "Did you mean learner.discount?"),
        ("game.enemy_speed=1", "no setting 'game.enemy_speed' for mario-1-1"),
        ("learner.discount=1.5", "learner.discount should be less than or equal to 1, not '1.5'"),
        ("learner.discount=0,9", "learner.discount should be a valid number"),
        ("learner.learning_rate=nan", "should be a finite number"),
        ("actor.lanes=2.5", "actor.lanes should be a valid integer"),
        ("game.emulator=slow", "game.emulator should be 'fast' or 'nes-py'"),
        ("replay.capacity=1000", "replay.capacity is 1000, but"),
        ("game.name=plane", "The settings are for plane"),
        ("learner.discount", "--set takes KEY=VALUE"),
    ],
)
def test_bad_settings_are_named(assignment, message):
    with pytest.raises(ArcadeqError, match=re.escape(message)):
        resolve("mario", gather(None, None, [assignment]))


@pytest.mark.parametrize(
    ("content", "message"), [(b"[run]\nsteps = 1,000\n", "line 2"), ("[run]".encode("utf-16"), "not UTF-8")]
)
def test_bad_files_are_named(tmp_path, content, message):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(ArcadeqError, match=rf"bad\.toml.*{message}"):
        gather(None, tmp_path / "bad.toml", [])


def test_a_given_budget_replaces_the_default_and_the_stored_one():
    assert resolve("mario", {}).run.steps == 1_000_000
    stored = resolve("mario", {"run.minutes": "0.5", "learner.n_step": 2})
    assert (stored.run.steps, stored.run.minutes) == (0, 0.5)
    assert resolve("mario", {}, stored) == stored
    resumed = resolve("mario", {"run.steps": "2e6"}, stored)
    assert (resumed.run.steps, resumed.run.minutes, resumed.learner.n_step) == (2_000_000, 0, 2)


def test_resuming_cannot_change_what_the_run_means():
    stored = resolve("mario", {})
    with pytest.raises(ArcadeqError, match="plays mario-1-1, not mario-1-2"):
        resolve("mario-1-2", {}, stored)
    with pytest.raises(ArcadeqError, match=r"agent\.network = tiny, not nature"):
        resolve("mario", PRESETS["nature"], stored)


def test_evaluation_follows_the_protocol_however_the_run_trained():
    trained = resolve("mario", {"game.idle_frames": 0, "game.sticky_buttons": 0, "compute.device": "cuda"})
    settings = for_evaluation(trained, {})
    assert (settings.game.idle_frames, settings.game.sticky_buttons, settings.game.stall_steps) == (30, 0.25, 300)
    assert settings.compute.device == "auto"
    assert for_evaluation(trained, {"game.sticky_buttons": "0.5"}).game.sticky_buttons == 0.5
    with pytest.raises(ArcadeqError, match=r"agent\.frame_stack"):
        for_evaluation(trained, {"agent.frame_stack": "2"})
