"""What the agent sees: a stack of recent frames, and its previous action."""

import numpy as np

from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Pixels

NO_ACTION = -1
"""The previous action at the start of an episode."""


class Observations:
    """One observation for each lane. Stacks go from oldest to newest."""

    def __init__(self, blueprint: Blueprint, lanes: int) -> None:
        self.stacks = np.zeros((lanes, *blueprint.stack_shape), np.uint8)
        self.previous_actions = np.full(lanes, NO_ACTION, np.int32)

    def add(self, lane: int, frame: Pixels, after_action: int) -> None:
        """Add a lane's next frame. An episode's first frame fills the whole stack."""
        stack = self.stacks[lane]
        if after_action == NO_ACTION:
            stack[:] = frame
        else:
            stack[:-1], stack[-1] = stack[1:], frame
        self.previous_actions[lane] = after_action
