import numpy as np
import pytest

from arcadeq.reports.charts import Measure, episode_chart
from arcadeq.reports.curves import POINTS, Curve, moving_mean
from arcadeq.reports.groups import by_rewards, differences, read_games
from arcadeq.reports.panorama import panorama
from arcadeq.reports.stage_map import BIN, ending_shares
from arcadeq.settings.games import MarioSettings
from made_runs import make_run


def test_runs_are_grouped_by_what_they_learn_from(tmp_path):
    runs = [
        make_run(tmp_path / "a/run"),
        make_run(tmp_path / "other", "mario"),
        make_run(tmp_path / "b/run", values={"run.seed": 1, "compute.cores": 3, "learner.max_gradient_norm": 10.0}),
        make_run(tmp_path / "c/slow", values={"learner.learning_rate": 1e-5}),
        make_run(tmp_path / "c/paid", values={"game.reward_kill": 9}),
    ]
    games = read_games([*runs, tmp_path / "a/../a/run"])
    assert [group.label for group in games["mario-1-1"]] == ["other"]
    assert [group.label for group in games["plane"]] == ["a/run, b/run", "c/slow", "c/paid"]
    assert differences(games["plane"]) == {"game.reward_kill": [2, 2, 9], "learner.learning_rate": [15e-4, 1e-5, 15e-4]}
    assert [len(groups) for _, groups in by_rewards(games["plane"])] == [2, 1]


def test_a_moving_mean_counts_every_episode_though_few_are_drawn():
    assert moving_mean(Curve(np.arange(5), np.array([3, 0, 6, 9, 0])), 3).y.tolist() == [3, 1.5, 3, 5, 5]
    count = 100_000
    curve = moving_mean(Curve(np.arange(count), np.arange(count) % 2), 10)
    assert (len(curve.x), curve.x[-1], set(curve.y[1:])) == (POINTS, count - 1, {0.5})


@pytest.mark.parametrize(("against", "end"), [("episodes", 30), ("steps", 300), ("time", 15)])
def test_seeds_form_a_band_as_far_as_all_have_come(tmp_path, against, end):
    returns = [[10] * 30, [20] * 40, [60] * 50, []]
    runs = [make_run(tmp_path / str(seed), values={"run.seed": seed}, returns=one) for seed, one in enumerate(returns)]
    [panel] = episode_chart(Measure("Return", "return", read_games(runs)["plane"]), against, None).axes
    [band], mean = panel.collections, panel.lines[-1]
    assert set(band.get_paths()[0].vertices[:, 1]) == {10, 60}
    assert (set(mean.get_ydata()), mean.get_xdata()[-1]) == ({30}, end)


def test_endings_are_counted_under_marios_middle():
    rows = [(310, b"death"), (305, b"death"), (313, b"stall"), (3161, b"flag")]
    shares = ending_shares(np.array(rows, [("x_pos", "f8"), ("ending", "S10")]), 3300)
    found = {ending: {BIN * block: row[block] for block in row.nonzero()[0]} for ending, row in shares.items()}
    assert found == {"death": {304: 0.5}, "stall": {320: 0.25}, "flag": {3168: 0.25}}


def test_the_stages_picture_lines_up_with_x_pos():
    stage = panorama(MarioSettings(name="mario-1-1"))
    pits = np.flatnonzero((stage[-16:] == stage[0, 0]).all(axis=(0, 2)))  # sky where the ground should be
    assert pits.tolist() == [16 * block + x for block in (69, 70, 86, 87, 88, 153, 154) for x in range(16)]
    assert 3300 < stage.shape[1] < 3500  # the flag is at 3,168, and then comes the castle
    assert panorama(MarioSettings(name="mario-4-4")).shape[1] > 2700  # past both of the maze's loops
