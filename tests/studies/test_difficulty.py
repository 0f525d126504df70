import json
import re

import pytest

from arcadeq import ArcadeqError
from arcadeq.cli.difficulty import difficulty
from arcadeq.studies.difficulty import closest, parse_grid, points
from arcadeq.studies.difficulty_plot import plot
from made_runs import make_run
from rig import blueprint

# Enemies as wide as half of the field always cross its middle, so a plane that stays there can shoot them all.
WIDE = {"game.enemy_width": 200, "game.max_frames": 300}


@pytest.fixture
def study(tmp_path, capsys):
    def run(holding, *vary, **options):
        folder = make_run(tmp_path / holding, values=WIDE, holding=holding)
        options = {"episodes": 4, "out": tmp_path / "plot.png", "assignments": ["compute.cores=1"]} | options
        difficulty(folder, list(vary), **options)
        printed = capsys.readouterr().out
        return json.loads(printed) if options.get("as_json") else printed

    return run


def test_a_harder_setting_lowers_a_fixed_agents_score(study, tmp_path):
    found = study("down", "fire_interval=5,150", target="10%", as_json=True)
    easy, hard = found["points"]
    assert (easy["settings"], hard["settings"]) == ({"game.fire_interval": 5}, {"game.fire_interval": 150})
    assert (easy["survival_rate"], easy["mean_score"], easy["mean_seconds"]) == (1, 10, 5)  # one in 30 frames
    assert (hard["survival_rate"], hard["mean_score"]) == (0, 1)  # the second enemy lands before the second shot
    assert easy["survival_rate_interval"] == pytest.approx([0.51, 1], abs=0.01)
    assert found["closest"] == hard
    assert (tmp_path / "plot.png").read_bytes()[1:4] == b"PNG"


def test_a_reaction_delay_holds_actions_back(study):
    # An agent that flies off to the left misses most enemies, unless a delay as long as the episode keeps it still.
    printed = study("left", "reaction_ms=0,5000", target="1")
    prompt, late = re.findall(r"^\| (\d+) +\|.*?\| ([\d.]+) ", printed, re.MULTILINE)
    assert (prompt[0], late) == ("0", ("5000", "10.0"))
    assert float(prompt[1]) < 5
    assert "Closest to 100% survival: reaction_ms=5000, with 100% (51% to 100%).\n" in printed


def test_points_that_survive_equally_often_are_told_apart_by_how_long_they_last():
    never, always = ([{"survival_rate": rate, "mean_seconds": time} for time in (2, 9, 4)] for rate in (0, 1))
    assert closest(never, 0.5)["mean_seconds"] == 9
    assert closest(always, 0.5)["mean_seconds"] == 2


@pytest.mark.parametrize(("keys", "panels", "dots"), [(1, 2, 2), (3, 4, 4), (6, 2, 64)])
def test_the_plot_shows_every_point_of_any_grid(keys, panels, dots):
    names = ["enemy_speed", "plane_speed", "bullet_speed", "fire_interval", "spawn_interval", "reaction_ms"]
    grid = parse_grid([f"{name} = 9, 3, 9" for name in names[:keys]], blueprint("plane").settings, 100)
    figures = {"survival_rate": 0.5, "survival_rate_interval": (0.4, 0.6), "mean_score_interval": None}
    results = [{"settings": point, "mean_score": 1, "mean_seconds": 1} | figures for point in points(grid)]
    axes = plot(grid, results, 0.5).axes
    assert len(axes) == panels
    assert sum(len(bars.get_segments()) for bars in axes[0].collections) == dots


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        (["enemy_speed"], {}, "takes KEY=A,B,C"),
        (["enemy_sped=1,2"], {}, "Did you mean game.enemy_speed"),
        (["enemy_speed=1,0"], {}, "game.enemy_speed should be greater than or equal to 1"),
        (["enemy_speed=1", "game.enemy_speed=2"], {}, "twice"),
        (["learner.discount=0.5,0.9"], {}, "takes the game's rules"),
        (["enemy_speed=1"], {"reaction_ms": "-5"}, "reaction_ms should be"),
        (["enemy_speed=1"], {"target": "80"}, "from 0 to 1"),
        (["enemy_speed=1"], {"steps": "1000"}, "needs --retrain"),
        (["enemy_speed=1"], {"assignments": ["game.enemy_speed=2"]}, "both --vary and --set"),
        ([f"{key}={'1,' * 40}1" for key in ("enemy_speed", "plane_speed")], {}, "1,681 points.* at most 1,000"),
    ],
)
def test_bad_input_is_refused_before_anything_is_played(tmp_path, vary, options, message):
    with pytest.raises(ArcadeqError, match=message):
        difficulty(make_run(tmp_path / "run"), vary, out=tmp_path / "plot.png", **options)
