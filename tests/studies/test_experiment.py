import base64
import json
import signal

import pytest

from arcadeq import ArcadeqError
from arcadeq.cli.experiment import experiment
from arcadeq.cli.report import report
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import run_status
from arcadeq.studies.experiment import Arm, choose_arms
from rig import wait_for


def test_an_experiment_is_reported_live_stopped_and_never_repeats_its_work(tmp_path, start, capsys):
    settings = ["game.max_frames=120", "game.stall_steps=9", "actor.lanes=4", "compute.cores=1"]
    run = RunFolder(tmp_path / "plane/default")
    process = start("experiment", tmp_path, "--only=plane/default", *(f"--set={one}" for one in settings))
    wait_for(lambda: run.checkpoints.names() and run_status(run)["episodes"] >= 20)
    report([run.path], tmp_path / "live.html", clips=False)
    assert "<td>training</td>" in (tmp_path / "live.html").read_text()
    process.send_signal(signal.SIGTERM)
    assert "The same command goes on" in process.communicate(timeout=60)[1]
    trained = run_status(run)
    assert (process.returncode, trained["state"]) == (1, "stopped")

    options = {"episodes": 20, "eval_episodes": 3, "only": ["plane/default"], "clips": False}
    experiment(tmp_path, assignments=settings, **options)
    floor, agent = json.loads((tmp_path / "results.json").read_text())["plane"]
    assert (floor["agent"], agent["agent"]) == ("random play", "default")
    assert agent["trained"]["steps"] == trained["steps"]
    assert f"| {agent['mean_return']:.0f} (" in (tmp_path / "results.md").read_text().splitlines()[5]
    assert (tmp_path / "figures/plane-return-episodes.png").exists()
    assert b"random play" in base64.b64decode((tmp_path / "report.html").read_text().split("base64,")[1].split('"')[0])
    assert capsys.readouterr().err.count("played 3 episodes") == 2

    experiment(tmp_path, train=False, **options)
    assert "played" not in capsys.readouterr().err
    with pytest.raises(ArcadeqError, match=r"trained with game\.max_frames = 120, not 3000"):
        experiment(tmp_path, **options)


def test_runs_are_chosen_by_game_or_preset_and_get_only_their_own_games_settings():
    assert len(choose_arms([])) == 6
    assert [str(arm) for arm in choose_arms(["tabular", "mario/default"])] == [
        *("plane/tabular", "mario/tabular", "mario/default")
    ]
    wanted = ["game.enemy_speed=9", "game.stall_steps=9", "run.seed=3"]
    assert Arm("plane", "default").assignments(50, wanted) == ["run.episodes=50", "game.enemy_speed=9", "run.seed=3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": ["pong"]}, "--only takes a game"),
        ({"assignments": ["game.stall_steps=0"]}, "game.stall_steps should be"),
        ({"assignments": ["game.enemy_sped=1"]}, "Did you mean game.enemy_speed"),
        ({"train": False}, "holds none of the experiment's runs"),
    ],
)
def test_bad_input_is_refused_before_any_run_starts(tmp_path, options, message):
    with pytest.raises(ArcadeqError, match=message):
        experiment(tmp_path, **{"only": ["default"]} | options)
    assert not list(tmp_path.iterdir())
