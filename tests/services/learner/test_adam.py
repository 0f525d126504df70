import copy

import torch

from arcadeq_learner.adam import Adam


def test_it_equals_torch_s_adam_with_clipping():
    torch.manual_seed(0)
    ours = torch.nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
    theirs = copy.deepcopy(ours)
    adam, reference = Adam(ours), torch.optim.Adam(theirs.parameters(), lr=0.01, eps=1e-5)
    for scale in (0.01, 100, 0.1, 5):
        batch = scale * torch.randn(2, 3, 5, 5)
        assert not adam.step(ours(batch).square().mean(), learning_rate=torch.tensor(0.01), max_norm=1)
        reference.zero_grad()
        theirs(batch).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
