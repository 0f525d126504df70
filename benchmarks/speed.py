"""Speed beside the stock environment, a plain pygame loop and Stable-Baselines3, in one run of several minutes."""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import cv2
import gymnasium
import numpy as np
import pygame
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from arcadeq.agent.hardware import choose_hardware
from arcadeq.games.plane import rules
from arcadeq.settings.games import PlaneSettings
from arcadeq.settings.schema import ComputeSettings
from harness import UNTUNED, Verdicts, assignments, timed_training
from stock import dqn_rate, on_cores, wrapped

TRAINING_STEPS = 300_000  # enough to fill the default replay, so that memory has peaked
MARIO_ACTIONS = [1, 2, 3, 3, 4, 4, 4, 0, 6]  # mostly running and jumping to the right, so that enemies appear
ON_THE_CPU = "mario", "--set=compute.device=cpu"
EQUAL_WORK = {
    **UNTUNED,
    "agent.network": "nature",
    "learner.batch_size": 32,
    "replay.samples_per_insert": 8,
    "replay.min_size": 1000,
    "run.minutes": 1,
}


class PlainPlane(gymnasium.Env):
    """The plane as a tutorial would show it to an agent. It draws only the frame that is seen, and only rectangles."""

    def __init__(self):
        self._rules, self._screen = PlaneSettings(name="plane"), pygame.Surface((rules.WIDTH, rules.HEIGHT))

    def reset(self, seed=None):
        self._sortie = rules.Sortie(self._rules, seed)

    def step(self, action):
        sortie, sizes = self._sortie, self._rules
        ended = any(sortie.advance(action - 1)[1] for _ in range(sizes.frame_skip))
        self._screen.fill("navy")
        self._screen.fill("white", (sortie.x, sortie.y, sizes.plane_width, sizes.plane_height))
        for enemy in sortie.enemies:
            self._screen.fill("red", (*enemy, sizes.enemy_width, sizes.enemy_height))
        for bullet in sortie.bullets:
            self._screen.fill("yellow", (*bullet, sizes.bullet_width, sizes.bullet_height))
        gray = cv2.cvtColor(pygame.surfarray.array3d(self._screen), cv2.COLOR_RGB2GRAY)
        return cv2.resize(gray, (80, 80), interpolation=cv2.INTER_AREA), 0, ended, False, {}


def environment_rate(env, choices, seconds=3):
    """Steps a second, resets included."""
    actions = np.random.default_rng(0).choice(choices, 10**5).repeat(4)
    env.reset(seed=0)
    env.step(0)
    began, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < seconds:
        _, _, terminated, truncated, _ = env.step(int(actions[steps]))
        steps += 1
        if terminated or truncated:
            env.reset()
    return steps / elapsed


def environments(verdicts):
    contests = [
        ("Mario", "the stock one", wrapped(), MARIO_ACTIONS, 40),
        ("Plane", "a plain loop", PlainPlane(), [0, 1, 2], 10),
    ]
    cv2.setNumThreads(1)
    for game, rival, baseline, choices, target in contests:
        with on_cores(1):
            envs = gymnasium.make(f"arcadeq/{game}-v0"), baseline
            ours, theirs = np.median([[environment_rate(env, choices) for env in envs] for _ in range(3)], axis=0)
        figure = f"{game}: {ours:,.0f} steps/s against {theirs:,.0f} for {rival}, {ours / theirs:.1f}x"
        verdicts.judge(figure, f"{target}x", ours >= target * theirs)


def training(verdicts):
    with on_cores(2), tempfile.TemporaryDirectory() as scratch:
        baselines = {
            "one environment and two threads": dqn_rate(DummyVecEnv([wrapped]), threads=2),
            "two environment processes": dqn_rate(SubprocVecEnv([wrapped] * 2), threads=2),
        }
        for name, rate in baselines.items():
            print(f"       Stable-Baselines3 with {name}: {rate:.0f} steps/s")
        runs = (Path(scratch, str(number)) for number in itertools.count())
        equal = timed_training(next(runs), *ON_THE_CPU, *assignments(EQUAL_WORK))
        default = timed_training(next(runs), *ON_THE_CPU, "--steps", TRAINING_STEPS)  # with the kernels compiled
    best, has_bf16 = max(baselines.values()), choose_hardware(ComputeSettings(device="cpu")).bf16
    for name, ours, target in (("equal work", equal.rate, 6 if has_bf16 else 3), ("defaults", default.rate, 25)):
        figure = f"{name}: {ours:,.0f} steps/s against {best:.0f}, {ours / best:.1f}x"
        verdicts.judge(figure, f"{target}x", ours >= target * best)
    verdicts.judge(f"first step: after {default.first_step:.1f} s", "10 s", default.first_step <= 10)
    figure = f"memory: {default.memory / 1e9:.2f} GB, counting shared libraries in each process"
    verdicts.judge(figure, "3 GB", default.memory < 3e9)


def main():
    parts = {"environments": environments, "training": training}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only, verdicts = parser.parse_args().only, Verdicts()
    for name, measure in parts.items():
        if only in (None, name):
            measure(verdicts)
    verdicts.exit()


if __name__ == "__main__":
    main()
