import pytest
import torch

from arcadeq.agent.head import Head, Histogram
from arcadeq.games.mario.spec import ACTIONS
from rig import blueprint


@pytest.mark.parametrize("shared", [True, False])
def test_actions_that_share_a_button_learn_from_each_other(shared):
    head = Head(1, blueprint("mario", {"agent.button_terms": shared, "agent.dueling": False, "agent.value_bins": 0}))
    before = head(torch.ones(1, 1))[0, :, 0]
    before[ACTIONS.index("A")].backward()
    head.bias.data += head.bias.grad
    raised = head(torch.ones(1, 1))[0, :, 0] > before
    assert raised.tolist() == [("A" in action) if shared else (action == "A") for action in ACTIONS]


def test_a_plain_dueling_head_is_a_value_and_centred_advantages():
    head = Head(1, blueprint("plane", {"agent.value_bins": 0}))
    head.weight.data[:, 0] = torch.tensor([10.0, 1, 2, 6])
    assert head(torch.ones(1, 1)).flatten().tolist() == pytest.approx([8, 9, 13])


def test_a_histogram_fitted_to_outcomes_has_their_mean():
    histogram, logits, outcomes = Histogram(32), torch.zeros(1, 32, requires_grad=True), torch.tensor([[-1.0], [6.3]])
    for _ in range(300):
        logits.data -= 5 * torch.autograd.grad(histogram.loss(logits.expand(2, -1), outcomes).mean(), logits)[0]
    assert histogram.mean(logits).item() == pytest.approx(2.65, abs=0.03)
