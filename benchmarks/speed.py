"""Mario's speed beside the stock environment and Stable-Baselines3, in one run of about four minutes."""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import torch
from gym_super_mario_bros.actions import COMPLEX_MOVEMENT
from nes_py.wrappers import JoypadSpace
from stable_baselines3 import DQN
from stable_baselines3.common.atari_wrappers import MaxAndSkipEnv, WarpFrame
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack

from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.runs.status import ask_learner
from harness import Verdicts, command, stock_mario

TRAINING_STEPS = 300_000  # enough to fill the default replay, so that memory has peaked
WARM_UP_STEPS = 10_000  # learning has started by now
BASELINE_STEPS = 2_000


def wrapped_stock():
    """The usual wrappers: four frames a step, gray, 84x84."""
    return WarpFrame(MaxAndSkipEnv(JoypadSpace(stock_mario(), COMPLEX_MOVEMENT), skip=4))


@contextlib.contextmanager
def on_cores(count):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    yield
    os.sched_setaffinity(0, allowed)


def environment_rate(env, seconds=5):
    """Steps a second, resets included, mostly running and jumping to the right so that enemies appear."""
    actions = np.random.default_rng(0).choice([1, 2, 3, 3, 4, 4, 4, 0, 6], 10**5).repeat(4)
    env.reset(seed=0)
    env.step(0)
    began, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < seconds:
        _, _, terminated, truncated, _ = env.step(int(actions[steps]))
        steps += 1
        if terminated or truncated:
            env.reset()
    return steps / elapsed


def baseline_rate(envs, threads):
    """Stable-Baselines3's DQN with its defaults: the Nature network, and a batch of 32 every 4 steps."""
    torch.set_num_threads(threads)
    with contextlib.closing(VecFrameStack(envs, 4)) as env:
        model = DQN("CnnPolicy", env, buffer_size=50_000, train_freq=4 // env.num_envs, device="cpu")
        model.learn(2 * model.learning_starts)
        began = time.perf_counter()
        model.learn(BASELINE_STEPS, reset_num_timesteps=False)
        return BASELINE_STEPS / (time.perf_counter() - began)


def our_training(run, steps):
    """Seconds to the first step, steps a second while learning, and the peak of all processes' resident bytes."""
    began, samples, peak = time.monotonic(), [], 0
    arguments = command("train", "mario", "--run", run, "--steps", steps, "--set=compute.device=cpu")
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as train:
        parent = psutil.Process(train.pid)
        while train.poll() is None:
            if status := ask_learner(RunFolder(run)):
                samples.append((time.monotonic() - began, Progress.model_validate_json(status.progress_json).steps))
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(process.memory_info().rss for process in [parent, *parent.children()]))
            time.sleep(0.5)
    assert train.returncode == 0
    learning = [(seconds, done) for seconds, done in samples if WARM_UP_STEPS < done < steps]
    (start, first), (stop, last) = learning[0], learning[-1]
    return next(seconds for seconds, done in samples if done), (last - first) / (stop - start), peak


def main():
    verdicts = Verdicts()
    with on_cores(1):
        envs = gymnasium.make("arcadeq/Mario-v0"), wrapped_stock()
        ours, stock = np.median([[environment_rate(env) for env in envs] for _ in range(3)], axis=0)
    figure = f"environment: {ours:,.0f} steps/s against the stock {stock:,.0f}, {ours / stock:.1f}x"
    verdicts.judge(figure, "25x", ours >= 25 * stock)

    with on_cores(2), tempfile.TemporaryDirectory() as scratch:
        baselines = {
            "one environment and two threads": baseline_rate(DummyVecEnv([wrapped_stock]), threads=2),
            "two environment processes": baseline_rate(SubprocVecEnv([wrapped_stock] * 2), threads=2),
        }
        for name, rate in baselines.items():
            print(f"       Stable-Baselines3 with {name}: {rate:.0f} steps/s")
        our_training(Path(scratch, "compile"), 2 * WARM_UP_STEPS)
        first_step, ours, peak = our_training(Path(scratch, "run"), TRAINING_STEPS)
    best = max(baselines.values())
    verdicts.judge(f"training: {ours:,.0f} steps/s against {best:.0f}, {ours / best:.1f}x", "25x", ours >= 25 * best)
    verdicts.judge(f"first step: after {first_step:.1f} s", "10 s", first_step <= 10)
    verdicts.judge(f"memory: {peak / 1e9:.2f} GB, counting shared libraries in each process", "3 GB", peak < 3e9)
    verdicts.exit()


if __name__ == "__main__":
    main()
