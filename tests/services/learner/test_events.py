from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from arcadeq_learner import events
from arcadeq_learner.events import Events


def test_points_thin_out_as_a_run_grows_and_a_crash_takes_back_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "RESOLUTION", 10)
    crashed = Events(tmp_path, 0)
    for steps in range(1, 20_000):
        crashed.add({"loss": 1}, steps)
    resumed = Events(tmp_path, 10_000)
    resumed.add({"loss": 2}, 10_001)
    resumed.flush()
    points = [(point.step, point.value) for point in EventAccumulator(str(tmp_path)).Reload().Scalars("loss")]
    assert 50 < len(points) < 100
    assert (points[:2], points[-1]) == ([(1, 1), (2, 1)], (10_001, 2))
    assert points == sorted(points)
