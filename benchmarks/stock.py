"""The stock Mario environment, and Stable-Baselines3 on it."""

import contextlib
import os
import random
import time

import gym_super_mario_bros
import gymnasium
import torch
from gym_super_mario_bros.actions import COMPLEX_MOVEMENT
from nes_py.wrappers import JoypadSpace
from stable_baselines3 import DQN
from stable_baselines3.common.atari_wrappers import MaxAndSkipEnv, WarpFrame
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

TIMED_STEPS = 1_000
REFERENCE_RATE = 60
"""Time targets are for a machine where one core gives Stable-Baselines3's DQN this many steps a second."""


def stock_mario(stage="1-1"):
    return gym_super_mario_bros.make(f"SuperMarioBros-{stage}-v0")


def reaches_flag(stock, buttons):
    stock.reset()
    for byte in buttons:
        *_, info = stock.step(byte)
    return info["flag_get"]


class UnderProtocol(gymnasium.Wrapper):
    """The evaluation protocol, a frame at a time. It is written here again so that it shares no code with `eval`."""

    def __init__(self, env):
        super().__init__(env)
        self._chance = random.Random()

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self._chance.seed(seed)
        screen, info = self.env.reset()
        for _ in range(self._chance.randint(0, 30)):
            screen, *_, info = self.env.step(0)
        self._held = self._furthest = self._stalled = 0
        return screen, info

    def step(self, buttons):
        self._held = self._held if self._chance.random() < 0.25 else buttons
        screen, reward, terminated, _, info = self.env.step(self._held)
        self._stalled = 0 if info["x_pos"] > self._furthest else self._stalled + 1
        self._furthest = max(self._furthest, info["x_pos"])
        return screen, reward, terminated, self._stalled >= 300 * 4, info


def wrapped(env=None):
    """The usual wrappers: four frames a step, gray, 84x84."""
    return WarpFrame(MaxAndSkipEnv(JoypadSpace(env or stock_mario(), [*COMPLEX_MOVEMENT, ["B"]]), skip=4))


@contextlib.contextmanager
def on_cores(count):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    yield
    os.sched_setaffinity(0, allowed)


def dqn(env):
    """With its defaults: the Nature network, and a batch of 32 every 4 steps."""
    return DQN("CnnPolicy", env, buffer_size=50_000, train_freq=4 // env.num_envs, device="cpu", seed=0)


def dqn_rate(envs, threads):
    torch.set_num_threads(threads)
    with contextlib.closing(VecFrameStack(envs, 4)) as env:
        model = dqn(env)
        model.learn(2 * model.learning_starts)
        began = time.perf_counter()
        model.learn(TIMED_STEPS, reset_num_timesteps=False)
        return TIMED_STEPS / (time.perf_counter() - began)


def scaled_minute():
    """The minutes on this machine that count as one."""
    with on_cores(1):
        rate = dqn_rate(DummyVecEnv([wrapped]), threads=1)
    minute = REFERENCE_RATE / rate
    print(f"       Stable-Baselines3's DQN on one core: {rate:.0f} steps/s, so a minute is {60 * minute:.0f} s")
    return minute
