import random

import pytest

from arcadeq.settings.resolve import resolve
from arcadeq_replay.limiter import Limiter


@pytest.mark.parametrize("ratio", [0.01, 2, 1000])
@pytest.mark.parametrize(("lanes", "batch"), [(1, 4096), (512, 1), (32, 64)])
def test_one_side_can_always_move_and_the_ratio_holds(ratio, lanes, batch):
    values = {"replay.samples_per_insert": ratio, "actor.lanes": lanes, "learner.batch_size": batch}
    settings = resolve("mario", values)
    limiter, chunk, chance = Limiter(settings), lanes * settings.actor.chunk_steps, random.Random(0)
    size = sampled = 0
    for _ in range(20_000):
        assert limiter.may_insert(size) or limiter.may_sample(size)
        if size < settings.replay.min_size:
            assert not limiter.may_sample(size)
        if limiter.may_insert(size) and (chance.random() < 0.5 or not limiter.may_sample(size)):
            size += chunk
            limiter.inserted(chunk, size)
        else:
            sampled += batch
            limiter.sampled()
        owed = ratio * max(0, size - settings.replay.min_size + 1) - sampled
        assert -1e-6 <= owed <= 4 * (chunk * ratio + batch)


def test_a_restored_replay_owes_nothing():
    limiter = Limiter(resolve("mario", {}))
    assert limiter.may_insert(200_000)
    assert not limiter.may_sample(200_000)
    limiter.inserted(64, 200_000)
    assert limiter.may_sample(200_000)
