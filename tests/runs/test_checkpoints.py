import numpy as np
import pytest
import safetensors.numpy

from arcadeq.errors import ArcadeqError
from arcadeq.runs import checkpoints
from arcadeq.runs.checkpoints import STATE, WEIGHTS, Checkpoints, State
from arcadeq.runs.progress import Progress
from rig import blueprint


def weights(value):
    return safetensors.numpy.save({"head.bias": np.float32([value])})


def save(store, steps, kind="latest"):
    state = State(blueprint=blueprint("plane"), progress=Progress(steps=steps), weights_version=1, episode_log_bytes=0)
    store.save(kind, state, {WEIGHTS: weights(steps)})


def test_old_ones_are_pruned_but_not_the_best(tmp_path):
    store = Checkpoints(tmp_path)
    assert store.load("latest") is None
    save(store, 1, "best")
    for steps in range(2, 14):
        save(store, steps)
    assert (store.load("latest").files, store.load("best").files) == ({WEIGHTS: weights(13)}, {WEIGHTS: weights(1)})
    assert len(list(tmp_path.iterdir())) == 3
    assert store.load("latest-00000011").files == {WEIGHTS: weights(12)}
    assert store.load("../latest") is None


def test_milestones_are_never_pruned_or_replaced(tmp_path):
    store = Checkpoints(tmp_path)
    save(store, 1)
    state = store.load("latest").state
    for episodes, value in ((100, 1), (8000, 2), (10_000, 3), (100, 4)):
        store.save_milestone(episodes, state, {WEIGHTS: weights(value)})
        save(store, episodes)
    assert store.names("episode") == ["episode-10000", "episode-8000", "episode-100"]
    assert store.load("episode-100").files == {WEIGHTS: weights(1)}


def test_a_failure_in_mid_write_leaves_the_last_one(tmp_path, monkeypatch):
    store = Checkpoints(tmp_path)
    save(store, 1)

    def fill_disk(path, data):
        path.write_bytes(data[:1])
        raise OSError("No space left")

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "write_durably", fill_disk)
        with pytest.raises(OSError, match="No space"):
            save(store, 22)
    assert store.load("latest").state.progress.steps == 1
    save(store, 3)
    assert store.load("latest").state.progress.steps == 3


@pytest.mark.parametrize("name", [WEIGHTS, STATE])
def test_a_damaged_one_is_named_and_passed_over(tmp_path, caplog, name):
    store = Checkpoints(tmp_path)
    save(store, 1)
    save(store, 2)
    older, newer = sorted(tmp_path.iterdir())
    (newer / name).write_bytes(b"{")
    assert store.load("latest").state.progress.steps == 1
    assert f"{newer} is damaged: {name}" in caplog.text
    (older / name).unlink()
    with pytest.raises(ArcadeqError, match="No earlier one is whole"):
        store.load("latest")


def test_a_changed_counter_is_detected(tmp_path):
    save(store := Checkpoints(tmp_path), 41)
    [state] = tmp_path.glob(f"*/{STATE}")
    state.write_text(state.read_text().replace('"steps": 41', '"steps": 47'))
    with pytest.raises(ArcadeqError, match=r"state\.json does not match its checksum"):
        store.load("latest")


def test_weights_that_are_not_finite_are_not_saved(tmp_path):
    save(store := Checkpoints(tmp_path), 1)
    with pytest.raises(ArcadeqError, match=r"head\.bias is no longer finite"):
        store.save("latest", store.load("latest").state, {WEIGHTS: weights(np.inf)})
    assert store.names() == ["latest-00000001"]
