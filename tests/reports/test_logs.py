import csv

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboardX import SummaryWriter

from arcadeq import ArcadeqError
from arcadeq.reports.logs import LOSS, read_episodes, read_loss
from made_runs import make_run


def test_episodes_from_snapshots_are_left_out(mario_run):
    with (mario_run / "episodes.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["start"] == "true"]
    episodes = read_episodes(mario_run / "episodes.csv", with_x_pos=True)
    assert 0 < len(episodes) < (mario_run / "episodes.csv").read_text().count("\n") - 1
    for column in ("return", "x_pos", "run_steps"):
        assert episodes[column].tolist() == [float(row[column]) for row in rows]


def test_a_row_that_is_being_written_is_left_for_later_and_damage_is_named(tmp_path):
    log = make_run(tmp_path / "run", returns=[1, 2, 345]) / "episodes.csv"
    log.write_text(log.read_text().partition("345")[0] + "34")
    assert read_episodes(log, with_x_pos=False)["return"].tolist() == [1, 2]
    log.write_text(log.read_text() + "\n")
    with pytest.raises(ArcadeqError, match=r"episodes\.csv is damaged"):
        read_episodes(log, with_x_pos=False)


def test_the_loss_is_what_tensorboard_shows(corridor_run):
    folder = corridor_run[0] / "tensorboard"
    expected = [(point.step, point.value) for point in EventAccumulator(str(folder)).Reload().Scalars(LOSS)]
    assert list(zip(*read_loss(folder), strict=True)) == expected


def test_losses_that_a_crash_undid_or_tore_are_dropped(tmp_path):
    for start, points in enumerate([{10: 4, 20: 3, 30: 9, 40: 9}, {25: 2, 50: 1, 60: 9}]):
        with SummaryWriter(str(tmp_path), filename_suffix=f".{start}") as writer:
            for step, loss in points.items():
                writer.add_scalar("learning/mean_q", 7, step)
                writer.add_scalar(LOSS, loss, step)
    last = max(tmp_path.iterdir())
    last.write_bytes(last.read_bytes()[:-9])
    assert dict(zip(*read_loss(tmp_path), strict=True)) == {10: 4, 20: 3, 25: 2, 50: 1}
