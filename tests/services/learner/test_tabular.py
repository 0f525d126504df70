import numpy as np
import pytest

from arcadeq.wire.layouts import TRANSITION
from arcadeq_learner.tabular import Batch, TabularQ
from rig import CORRIDOR, blueprint

A, B = 3, 7


def learner():
    tabular = TabularQ(blueprint(CORRIDOR, {"agent.network": "table", "learner.reward_scale": 0.5}))
    tabular.table.values[[A, B]] = [[1, 2], [-4, -3]]
    return tabular


def batch(*rows):
    """Rows of state, action, reward, discount, next state and weight."""
    transitions = np.zeros(len(rows), TRANSITION)
    states, transitions["action"], transitions["reward"], transitions["discount"], nexts, transitions["weight"] = zip(
        *rows, strict=True
    )
    return Batch(transitions, np.array(states), np.array(nexts))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(A, 0, 10, 0.9, B, 1)], [1.13, 2, -4, -3]),  # 1 + 0.1 (5 + 0.9 * -3 - 1)
        ([(A, 1, -10, 0, B, 1)], [1, 1.3, -4, -3]),  # terminal: 2 + 0.1 (-5 - 2)
        ([(A, 1, -10, 0, B, 1)] * 2, [1, 0.67, -4, -3]),  # and then 1.3 + 0.1 (-5 - 1.3)
        ([(B, 1, 0, 0.5, A, 1), (A, 0, 0, 0.5, B, 1)], [0.77, 2, -4, -2.6]),  # -3 + 0.1 (1 + 3); 1 + 0.1 (-1.3 - 1)
        ([(A, 1, -10, 0, B, 50)], [1, -5, -4, -3]),  # a large importance weight stops at the target
    ],
)
def test_the_update_matches_values_worked_by_hand(rows, expected):
    tabular = learner()
    tabular.update(batch(*rows), learning_rate=0.1)
    assert tabular.table.values[[A, B]].ravel() == pytest.approx(expected)
    assert np.count_nonzero(tabular.table.values) == 4


def test_it_reports_its_errors_and_goes_on_from_a_checkpoint():
    tabular, restored = learner(), learner()
    update = tabular.update(batch((A, 1, -10, 0, B, 1), (B, 0, 2, 0, A, 1)), learning_rate=0.1)
    assert (update.td_errors.tolist(), update.loss, update.mean_q) == ([-7, 5], 37, -1)
    restored.restore(tabular.weights(), tabular.training_state(), tabular.updates)
    assert (restored.table.values[B, 0], restored.updates) == (-3.5, 1)
