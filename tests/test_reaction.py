import numpy as np
import pytest

from arcadeq.evaluation import evaluate
from arcadeq.games.position import read_positions
from rig import blueprint


@pytest.mark.parametrize(("delay", "expected"), [(0, [170, 202, 170, 138, 106]), (2, [170, 170, 170, 202, 170])])
def test_an_action_takes_effect_late_and_the_player_is_idle_until_then(delay, expected):
    positions = []

    def right_and_then_left(stacks, _):
        positions.extend(read_positions(stacks).tolist())
        return np.eye(3)[[int(len(positions) == 1)]]

    plan = blueprint("plane", {"agent.position": True, "game.max_frames": 20})
    evaluate(plan, right_and_then_left, episodes=1, seed=0, traces=False, reaction_steps=delay)
    assert positions == expected
