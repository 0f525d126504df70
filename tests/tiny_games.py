"""Gymnasium games small enough to check by hand."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

SIZE = 36


def corridor_image(cell):
    image = np.zeros((SIZE, SIZE, 3), np.uint8)
    image[:, 12 * cell : 12 * cell + 12] = 255
    return image


class Corridor(gymnasium.Env):
    """Three cells. Action 0 stays and action 1 moves on. Leaving the last cell pays 1."""

    observation_space = Box(0, 255, (SIZE, SIZE, 3), np.uint8)
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return corridor_image(0), {}

    def step(self, action):
        self.cell += action
        return corridor_image(self.cell), float(self.cell == 3), self.cell == 3, False, {}


class Numbered(gymnasium.Env):
    """Each frame spells out its episode's id, length and ending, its step, and the action before it.

    The reward is the step's number. Episodes last 1 to 20 steps.
    """

    observation_space = Box(0, 255, (SIZE, SIZE), np.uint8)
    action_space = Discrete(5)
    FIELDS = np.dtype([(name, "<i4") for name in ("episode", "length", "terminal", "step", "action")])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episode, self.length, self.terminal = self.np_random.integers([0, 1, 0], [2**31, 21, 2])
        self.steps = 0
        return self._frame(-1), {}

    def step(self, action):
        self.steps += 1
        over = self.steps == self.length
        return self._frame(action), self.steps, bool(over and self.terminal), bool(over and not self.terminal), {}

    def _frame(self, action):
        frame = np.zeros((SIZE, SIZE), np.uint8)
        frame[0, :20].view(self.FIELDS)[0] = self.episode, self.length, self.terminal, self.steps, action
        return frame

    @classmethod
    def read(cls, frames):
        return np.ascontiguousarray(frames[..., 0, :20]).view(cls.FIELDS)[..., 0]


class Broken(Corridor):
    def step(self, action):
        if self.cell == 2:
            raise RuntimeError("the joystick is on fire")
        return super().step(action)


class Outdated(Corridor):
    def step(self, action):
        return super().step(action)[:4]


class Blind(Corridor):
    observation_space = Discrete(3)


gymnasium.register("Outdated-v0", Outdated, disable_env_checker=True)
gymnasium.register("Blind-v0", Blind)
gymnasium.register("Corridor-v0", Corridor, max_episode_steps=5)
gymnasium.register("Numbered-v0", Numbered)
gymnasium.register("Broken-v0", Broken)
