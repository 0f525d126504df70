"""Stable-Baselines3's DQN and PPO on stock Mario 1-1, trained by the clock and scored under the evaluation protocol."""

import contextlib
import time

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecMonitor, VecNormalize, VecTransposeImage

from stock import UnderProtocol, dqn, stock_mario, wrapped


def ppo(env):
    """With the Atari settings of the RL Baselines3 Zoo."""
    options = {"n_steps": 128, "n_epochs": 4, "batch_size": 256, "clip_range": 0.1, "ent_coef": 0.01}
    return PPO("CnnPolicy", env, learning_rate=2.5e-4, device="cpu", seed=0, **options)


RIVALS = {"DQN": (dqn, 2), "PPO": (ppo, 8)}


def play():
    return wrapped(UnderProtocol(stock_mario()))


def train_and_score(name, minutes):
    """The steps that it trained for, its clears of 100, and the mean x where its episodes end."""
    make, lanes = RIVALS[name]
    torch.set_num_threads(2)
    with contextlib.closing(VecTransposeImage(VecFrameStack(VecMonitor(SubprocVecEnv([play] * lanes)), 4))) as env:
        model, deadline = make(VecNormalize(env, norm_obs=False)), time.monotonic() + 60 * minutes
        # The count of steps only sets DQN's exploration, which falls over its first tenth.
        model.learn(100_000, callback=lambda *_: time.monotonic() < deadline)
        assert time.monotonic() >= deadline, "it ran out of steps before time"
        endings = []

        def note(state, _):
            if state["done"]:
                endings.append((state["info"]["flag_get"], state["info"]["x_pos"]))

        torch.set_num_threads(1)
        env.seed(1000)
        evaluate_policy(model, env, 100, callback=note)
    cleared, distance = np.mean(endings, axis=0)
    return model.num_timesteps, round(100 * cleared), distance
