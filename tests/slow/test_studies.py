"""Studies that train several runs."""

import json
import shutil
from importlib.resources import files

from arcadeq.runs.folder import RunFolder
from made_runs import make_run
from rig import arcadeq, assignments

REPORT_LIBRARIES = ("matplotlib", "imageio_ffmpeg")


def finish(process):
    _, messages = process.communicate(timeout=600)
    assert process.returncode == 0, messages
    return messages


def test_the_experiment_trains_on_one_machine_and_reports_on_another(tmp_path, start):
    for library in REPORT_LIBRARIES:  # the current folder comes first on the path
        (tmp_path / f"{library}.py").write_text("raise ImportError('only reports may need this')")
    rom = shutil.copy(files("gym_super_mario_bros") / "_roms/super-mario-bros.nes", tmp_path / "mario.nes")
    small = assignments({"game.max_frames": 200, "game.stall_steps": 10, "actor.lanes": 4, "replay.min_size": 100})
    training = ["experiment", "there", "--episodes=12", "--jobs=2", *small]
    finish(start(*training, "--no-report", "--rom", rom, cwd=tmp_path))

    rom.unlink()
    here = shutil.copytree(tmp_path / "there", tmp_path / "here/there", ignore=shutil.ignore_patterns("replay", "logs"))
    assert finish(start(*training, "--eval-episodes=2", cwd=here.parent)).count("already trained") == 6
    results = json.loads((here / "results.json").read_text())
    trained = {game: {row["agent"]: row["trained"]["episodes"] for row in rows} for game, rows in results.items()}
    assert trained["plane"] == {"random play": 0, "tabular": 12, "classic": 12, "default": 12}
    assert 12 <= trained["mario-1-1"].pop("classic, episode-12") <= 24
    assert trained["mario-1-1"] == {"random play": 0, "tabular": 12, "classic": 24, "default": 12}
    page = (here / "report.html").read_text()
    assert page.count("<video") == 6
    assert "Return of tabular and classic" in page  # apart from the default agent's, whose rewards differ


def test_retraining_gives_each_set_of_rules_one_run_and_keeps_it(tmp_path):
    run = make_run(tmp_path / "run", values={"game.max_frames": 100, "run.episodes": 5, "learner.discount": 0.5})
    study = ["difficulty", run, "--vary=enemy_speed=8,30", "--vary=reaction_ms=0,200", "--episodes=2", "--json"]
    retraining = [*study, "--retrain", "--steps=600", "--jobs=2"]
    first, again = (arcadeq(*retraining, cwd=tmp_path) for _ in range(2))
    runs = [RunFolder(path).checkpoint("latest").state for path in sorted((run / "difficulty").iterdir())]
    assert [state.blueprint.settings.game.enemy_speed for state in runs] == [30, 8]
    assert {(state.progress.steps, state.blueprint.settings.learner.discount) for state in runs} == {(600, 0.5)}
    assert [point["reaction_steps"] for point in json.loads(first.stdout)["points"]] == [0, 3, 0, 3]
    assert (again.stderr.count("already trained"), again.stdout) == (2, first.stdout)
