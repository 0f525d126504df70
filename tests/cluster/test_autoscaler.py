import random

import pytest

from arcadeq.cluster.autoscaler import Autoscaler
from arcadeq.runs.load import Load


def load(servers, learner_can_take, noise=1.0, policy=0.3):
    """What the services would report if the learner could keep up with this many servers."""
    supply = servers / (learner_can_take * noise)
    return Load(servers, learner=min(1, supply), replay=0.1, policy=policy, unheld=min(1, 1 / supply))


@pytest.mark.parametrize("start", [1, 40])
@pytest.mark.parametrize("need", [0.4, 1.0, 2.0, 3.3, 12.0])
def test_it_settles_near_what_the_learner_can_take_and_stays_there(start, need):
    autoscaler, chance, counts = Autoscaler(1, 64, window=6), random.Random(0), [start]
    for _ in range(400):
        counts.append(autoscaler.decide(counts[-1], load(counts[-1], need, chance.uniform(0.85, 1.15)), finished=False))
    assert 0.85 * need <= counts[-1] <= 1.3 * need + 1
    assert counts == sorted(counts, reverse=start > need)  # it never turns back


def test_bounds_hold_and_a_finished_run_shrinks():
    def settled(current, reading, finished=False):
        autoscaler = Autoscaler(2, 5, window=3)
        return [autoscaler.decide(current, reading, finished) for _ in range(3)]

    assert settled(4, load(4, 100)) == [4, 4, 5]
    assert settled(0, None) == [2, 2, 2]
    assert settled(4, None, finished=True) == [4, 4, 2]
    assert settled(4, load(3, 100)) == [4, 4, 4]  # a pod is still pending
    assert settled(4, load(4, 100, policy=0.95)) == [4, 4, 4]  # more servers would only queue at the policy


@pytest.mark.parametrize(
    ("reading", "bottleneck"),
    [
        (load(2, 8), "env-server"),
        (load(8, 2), "learner"),
        (load(2, 8, policy=0.9), "policy"),
        (Load(9, learner=0.4, replay=0.95, policy=0.2, unheld=0.5), "replay"),
    ],
)
def test_the_bottleneck_is_named(reading, bottleneck):
    assert reading.bottleneck == bottleneck
