"""The policy's latency and throughput, beside an empty gRPC call and Stable-Baselines3's `predict`.

Clients and servers share the machine. Each server gets one torch thread, which is the faster choice for both.
"""

import contextlib
import multiprocessing
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import gymnasium
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.dqn import CnnPolicy
from torch import nn

from arcadeq import PolicyClient
from arcadeq.channel import SHARED_OPTIONS, open_channel
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import run_status
from harness import UNTUNED, Verdicts, assignments, command, serving, wait_for

CLIENTS, BATCH, SECONDS, ROUNDS = 64, 64, 4, 3
STACK = (4, 84, 84)


class SmallNetwork(BaseFeaturesExtractor):
    """The layers of our small network. It lacks only the previous action's embedding and the dueling sum."""

    def __init__(self, space):
        super().__init__(space, 256)
        self.layers = nn.Sequential(
            *(nn.Conv2d(4, 16, 4, 4), nn.ReLU(), nn.Conv2d(16, 32, 4, 2), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.ReLU()),
            *(nn.Flatten(), nn.LayerNorm(1568), nn.Linear(1568, 256), nn.LayerNorm(256), nn.ReLU()),
        )

    def forward(self, stacks):
        return self.layers(stacks)


def plain_server(pipe):
    """Raw bytes in and out, so that it spends nothing on protobuf."""
    torch.set_num_threads(1)
    spaces = gymnasium.spaces.Box(0, 255, STACK, np.uint8), gymnasium.spaces.Discrete(13)
    policy = CnnPolicy(*spaces, lambda _: 0, net_arch=[], features_extractor_class=SmallNetwork)

    def predict(request, context):
        return policy.predict(np.frombuffer(request, np.uint8).reshape(-1, *STACK), deterministic=True)[0].tobytes()

    methods = {"Empty": lambda request, context: b"", "Predict": predict}
    handlers = {name: grpc.unary_unary_rpc_method_handler(method) for name, method in methods.items()}
    server = grpc.server(
        ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("Plain", handlers)], options=SHARED_OPTIONS
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    pipe.send(f"127.0.0.1:{port}")
    server.wait_for_termination()


@contextlib.contextmanager
def baseline():
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=plain_server, args=[theirs], daemon=True)
    process.start()
    yield ours.recv()
    process.terminate()


def plain_caller(method, pixels):
    @contextlib.contextmanager
    def connect(address):
        with open_channel(address) as channel:
            call = channel.unary_unary(f"/Plain/{method}")
            yield lambda: call(pixels.tobytes(), timeout=60)

    return connect


def our_caller(method, pixels):
    @contextlib.contextmanager
    def connect(address):
        with PolicyClient(address, timeout=60) as client, contextlib.ExitStack() as stack:
            call = stack.enter_context(client.episode()).act if method == "episode" else getattr(client, method)
            yield lambda: call(pixels)

    return connect


def latencies(connect, address, count=1500):
    with connect(address) as call:
        stamps = [(call(), time.perf_counter())[1] for _ in range(count)]
    return 1000 * np.diff(stamps)[100:]


def calls_per_second(connect, address, clients):
    start = time.perf_counter() + 1  # a second to connect and warm up

    def count_calls(_):
        calls = 0
        with connect(address) as call:
            while time.perf_counter() < start + SECONDS:
                call()
                calls += start < time.perf_counter() < start + SECONDS
        return calls

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(count_calls, range(clients))) / SECONDS


def describe(times):
    return f"median {np.median(times):.2f} ms, p99 {np.percentile(times, 99):.2f} ms"


def main():
    verdicts, env = Verdicts(), gymnasium.make("arcadeq/Mario-v0", render_mode="rgb_array")
    stack, screen = np.array([env.reset()[0]] * 4), env.render()
    batch = np.array([stack] * BATCH)
    with tempfile.TemporaryDirectory() as run:
        with subprocess.Popen(
            command("train", "mario", "--run", run, *assignments(UNTUNED)), stdout=subprocess.DEVNULL
        ) as train:
            folder = RunFolder(Path(run))
            wait_for(lambda: folder.learner_address.exists() and run_status(folder)["updates"] > 50)
            [address] = [one["address"] for one in run_status(folder)["services"] if one["role"] == "policy"]
            loaded = latencies(our_caller("episode", screen), address)
            print(f"       one raw frame while training fills the cores: {describe(loaded)}")
            train.terminate()

        with serving(run) as ours, baseline() as theirs:
            pairs = (our_caller("episode", screen), ours), (plain_caller("Empty", screen), theirs)
            frame, empty = np.concatenate([[latencies(*pair) for pair in pairs] for _ in range(ROUNDS)], axis=1)
            ratio = np.median(frame) / np.median(empty)
            verdicts.judge(
                f"one raw frame: {describe(frame)}; empty call: {describe(empty)}; {ratio:.1f}x", "2.5x", ratio <= 2.5
            )

            loads = {
                "Stable-Baselines3, single stacks": (plain_caller("Predict", stack), theirs, 1),
                "Stable-Baselines3, batches": (plain_caller("Predict", batch), theirs, BATCH),
                "single stacks": (our_caller("act", stack), ours, 1),
                "raw frames": (our_caller("episode", screen), ours, 1),
                "batches": (our_caller("act_batch", batch), ours, BATCH),
            }
            rounds = [
                [size * calls_per_second(connect, address, CLIENTS) for connect, address, size in loads.values()]
                for _ in range(ROUNDS)
            ]
    rates = dict(zip(loads, np.median(rounds, axis=0), strict=True))
    for name, rate in rates.items():
        print(f"       {CLIENTS} clients, {name}: {rate:,.0f} actions/s")
    plain = rates["Stable-Baselines3, single stacks"]
    for name, target in (("single stacks", 2), ("batches", 8)):
        verdicts.judge(
            f"{name}: {rates[name] / plain:.1f}x one `predict` a call", f"{target}x", rates[name] >= target * plain
        )
    verdicts.exit()


if __name__ == "__main__":
    main()
