import itertools
import tracemalloc

import numpy as np
import pytest

from arcadeq.wire import frames
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import PRIORITY, ROW, TRANSITION, records
from arcadeq_replay.store import MIN_ERROR, Store
from rig import NUMBERED, blueprint, chunks
from tiny_games import Numbered

SMALL = {"replay.capacity": 301, "replay.min_size": 10}
PRIORITIZED = SMALL | {"replay.prioritized": True, "replay.priority_exponent": 1, "replay.importance_exponent": 1}


def filled(values, count):
    plan = blueprint(NUMBERED, values)
    store, source = Store(plan, np.random.default_rng(0)), chunks(plan)
    for chunk in itertools.islice(source, count):
        store.insert(chunk)
    return plan, store, source


def check_batch(plan, store):
    """Check a batch against what its own frames say, and return how many real rewards each transition has."""
    learner, stack = plan.settings.learner, plan.settings.agent.frame_stack
    batch, joined = store.sample()
    batch, shape = records(batch.tobytes(), TRANSITION), (2, len(batch), *plan.stack_shape)
    firsts, lasts = Numbered.read(np.frombuffer(frames.unpack(joined, np.prod(shape)), np.uint8).reshape(shape))
    horizons = []
    for transition, first, last in zip(batch, firsts, lasts, strict=True):
        for seen in (first, last):
            assert set(seen["episode"]) == {first[-1]["episode"]}
            assert seen["step"].tolist() == [max(0, seen[-1]["step"] - back) for back in reversed(range(stack))]
        start, end = first[-1], last[-1]
        steps = range(start["step"] + 1, end["step"] + 1)
        assert 1 <= len(steps) <= learner.n_step
        assert transition["reward"] == pytest.approx(sum(learner.discount**i * step for i, step in enumerate(steps)))
        dead = end["terminal"] and end["step"] == end["length"]  # a truncated episode keeps its discount
        assert transition["discount"] == pytest.approx(0 if dead else learner.discount ** len(steps))
        assert (transition["previous_action"], transition["last_action"]) == (start["action"], end["action"])
        if len(steps) <= stack:
            assert transition["action"] == last[-len(steps)]["action"]
        horizons.append(len(steps) == min(learner.n_step, start["length"] - start["step"]))
    return horizons


@pytest.mark.parametrize(("stack", "n_step"), [(1, 1), (4, 3), (2, 7)])
def test_nothing_crosses_an_episode_a_lane_a_lost_chunk_or_the_seam(stack, n_step):
    plan, store, _ = filled(SMALL | {"agent.frame_stack": stack, "learner.n_step": n_step}, 0)
    senders, random, whole, accounted, sent = [chunks(plan, 1), chunks(plan, 2)], np.random.default_rng(1), [], 0, 0
    for _ in range(150):
        chunk = next(senders[int(random.random() < 0.15)])  # the rare sender's tails get overwritten
        if random.random() < 0.1:
            continue
        accounted += sum(store.insert(chunk))
        sent += plan.settings.actor.lanes * plan.settings.actor.chunk_steps
        assert store.has(chunk)
        whole += check_batch(plan, store)
    assert accounted == sent
    assert np.mean(whole) > 0.8  # only a lane's newest transitions have fewer rewards than they could


def test_an_unbroken_stream_loses_nothing_and_all_of_it_is_sampled_evenly():
    _, store, source = filled({}, 0)
    assert [store.insert(next(source)) for _ in range(5)] == [(32, 0)] * 5
    _, counts = np.unique([store.sample()[0]["key"] for _ in range(500)], return_counts=True)
    assert len(counts) == store.size == 160
    assert counts == pytest.approx(100, abs=45)


def errors(keys, values):
    return np.array(list(zip(keys, values, strict=True)), PRIORITY)


def test_frequencies_follow_priorities_after_a_long_run():
    plan, store, source = filled(PRIORITIZED, 1)
    random = np.random.default_rng(2)
    for step in range(3000):
        keys = store.sample()[0]["key"]
        if step % 20 == 0:
            store.insert(next(source))
            check_batch(plan, store)
        store.reprioritize(errors(keys, 10.0 ** random.uniform(-8, 8, len(keys))))
    everything = np.arange(8000)  # most of these keys are stale, or were never transitions
    store.reprioritize(errors(everything, np.where(everything % 2, 3, 1) - MIN_ERROR))
    batches = np.concatenate([store.sample()[0] for _ in range(1000)])
    keys, counts = np.unique(batches["key"], return_counts=True)
    assert len(keys) == store.size
    assert counts[keys % 2 == 1].mean() / counts[keys % 2 == 0].mean() == pytest.approx(3, rel=0.05)
    mean_priority = np.where(keys % 2, 3, 1).mean()
    assert batches["weight"] == pytest.approx(mean_priority / np.where(batches["key"] % 2, 3, 1), rel=1e-4)


def test_weights_give_each_transition_an_equal_say_in_shards_of_any_size_and_priority():
    for count, scale in ((2, 0.01), (6, 100)):
        _, store, _ = filled(PRIORITIZED, count)
        everything = np.arange(300)
        store.reprioritize(errors(everything, scale * (1 + everything % 5)))
        # The limiter samples each shard in proportion to its inserts: here 320 times for each.
        batches = np.concatenate([store.sample()[0] for _ in range(10 * store.size)])
        says = np.bincount(batches["key"], batches["weight"])
        assert says[says > 0] == pytest.approx(
            np.full(store.size, 320), rel=0.35
        )  # unweighted, they would go from 110 to 530
        assert says.sum() == pytest.approx(320 * store.size, rel=0.02)


def test_rewards_are_clipped_step_by_step():
    _, store, _ = filled({"learner.reward_clip": 0.5, "learner.discount": 1, "learner.n_step": 3}, 5)
    assert set(np.concatenate([store.sample()[0]["reward"] for _ in range(9)])) == {0.5, 1, 1.5}


def test_late_and_non_finite_priorities_change_nothing():
    _, store, source = filled(PRIORITIZED, 3)
    old = store.sample()[0]["key"]
    for chunk in itertools.islice(source, 10):
        store.insert(chunk)
    store.reprioritize(errors(old, [1e6] * len(old)))
    live = store.sample()[0]["key"]
    with pytest.raises(WireError, match="not finite"):
        store.reprioritize(errors(live[:2], [1e6, np.nan]))
    assert (store.sample()[0]["weight"] == 1).all()


@pytest.mark.parametrize(("field", "value"), [("lane", 600), ("action", 5), ("position", 9), ("reward", np.inf)])
def test_a_bad_chunk_changes_nothing(field, value):
    _, store, source = filled({}, 1)
    chunk, size = next(source), store.size
    rows = records(chunk.rows, ROW).copy()
    rows[field][-1] = value
    with pytest.raises(WireError):
        store.insert(chunk._replace(rows=rows.tobytes()))
    assert store.size == size
    assert store.insert(chunk) == (32, 0)


def test_memory_is_flat_past_capacity():
    tracemalloc.start()
    _, store, source = filled({}, 70)
    full = tracemalloc.get_traced_memory()[0]
    for chunk in itertools.islice(source, 3 * 2000 // 32):
        store.insert(chunk)
    grown = tracemalloc.get_traced_memory()[0] - full
    tracemalloc.stop()
    assert grown < 100_000  # the frames inserted come to more than four times that
