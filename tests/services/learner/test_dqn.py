import numpy as np
import pytest
import torch

from arcadeq.errors import ArcadeqError
from arcadeq.wire.layouts import TRANSITION
from arcadeq_learner.dqn import DQN, Batch
from rig import NUMBERED, blueprint


def random_batch(dqn, seed, reward=1.0, discount=0.9):
    random, transitions = np.random.default_rng(seed), np.zeros(8, TRANSITION)
    transitions["action"], transitions["reward"] = random.integers(5, size=8), reward
    transitions["discount"], transitions["weight"] = discount, 1
    return dqn.prepare(transitions, random.integers(256, size=(2, 8, 4, 36, 36), dtype=np.uint8))


@pytest.mark.parametrize(
    ("double_q", "advantage_learning", "expected"),
    [(False, 0, 1 + 0.9 * 7), (True, 0, 1 + 0.9 * 5), (False, 0.5, 1 + 0.9 * 7 + 0.5 * (2 - 6))],
)
def test_targets_match_values_worked_by_hand(double_q, advantage_learning, expected):
    values = {"learner.double_q": double_q, "learner.advantage_learning": advantage_learning}
    dqn = DQN(blueprint(NUMBERED, values | {"learner.reward_scale": 0.1}))
    dqn.target = {"last": torch.tensor([[5.0, 7.0]])}.get
    dqn.online = {"last": torch.tensor([[9.0, 1.0]])}.get
    batch = Batch("state", torch.tensor([[0]]), torch.tensor([[10.0]]), torch.tensor([[0.9]]), "last", None, None)
    assert dqn.targets(batch, torch.tensor([[2.0, 6.0]]))[0].item() == pytest.approx(expected)


def test_the_target_network_changes_only_at_its_interval():
    dqn = DQN(blueprint(NUMBERED, {"learner.target_interval": 3}))
    first, seen = dqn.target.head.weight.clone(), []
    for seed in range(3):
        dqn.update(random_batch(dqn, seed), 1e-3)
        seen.append([torch.equal(dqn.target.head.weight, other) for other in (first, dqn.online.head.weight)])
    assert seen == [[True, False], [True, False], [False, True]]


@pytest.mark.parametrize(("network", "bins"), [("small", 0), ("nature", 0), ("small", 16)])
def test_a_restored_learner_goes_on_bit_for_bit(network, bins):
    values = {"agent.network": network, "agent.value_bins": bins, "learner.target_interval": 4}
    original, restored = DQN(blueprint(NUMBERED, values)), DQN(blueprint(NUMBERED, values | {"run.seed": 1}))
    for seed in range(6):
        original.update(random_batch(original, seed, reward=20), 1e-3)
    restored.restore(original.weights(), original.training_state(), original.updates)
    for seed in range(4):
        for dqn in (original, restored):
            dqn.update(random_batch(dqn, seed), 1e-3)
    assert restored.weights() == original.weights()
    assert restored.training_state() == original.training_state()


@pytest.mark.parametrize("reward", [2.5, 25, -9])
def test_a_histogram_learns_values_inside_and_outside_its_first_range(reward):
    dqn = DQN(blueprint(NUMBERED, {"agent.value_bins": 32, "learner.advantage_learning": 0, "learner.reward_clip": 0}))
    batch = random_batch(dqn, 0, reward, discount=0)
    updates = [dqn.update(batch, 3e-3) for _ in range(150)]
    assert updates[-1].mean_q == pytest.approx(reward, rel=0.03)


@pytest.mark.parametrize("bins", [0, 16])
def test_a_gradient_that_is_not_finite_never_reaches_the_weights(bins):
    dqn = DQN(blueprint(NUMBERED, {"agent.value_bins": bins}))
    before = dqn.weights()
    batch = random_batch(dqn, 0, reward=np.nan)
    assert [dqn.update(batch, 1e-3) for _ in range(99)] == [None] * 99
    with pytest.raises(ArcadeqError, match="not finite"):
        dqn.update(batch, 1e-3)
    assert dqn.weights() == before


@pytest.mark.parametrize(("loss", "by_hand"), [("huber", lambda error: abs(error) - 0.5), ("mse", np.square)])
def test_the_loss_is_the_one_that_is_set(loss, by_hand):
    dqn = DQN(blueprint(NUMBERED, {"learner.loss": loss}))
    update = dqn.update(random_batch(dqn, 0, reward=10), 1e-3)
    assert update.loss == pytest.approx(by_hand(update.td_errors).mean())


@pytest.mark.parametrize("imitated", [False, True])
def test_a_guide_s_action_becomes_the_best_even_where_another_pays_a_little_more(imitated):
    dqn = DQN(blueprint(NUMBERED, {"actor.guides": 0.1, "learner.advantage_learning": 0}))
    transitions = np.zeros(5, TRANSITION)
    transitions["action"], transitions["weight"] = range(5), 1
    transitions["reward"][1], transitions["imitated"][3] = 0.3, imitated
    batch = dqn.prepare(transitions, np.zeros((2, 5, 4, 36, 36), np.uint8))
    for _ in range(150):
        dqn.update(batch, 3e-4)
    assert dqn.online(batch.state)[0].argmax() == (3 if imitated else 1)
