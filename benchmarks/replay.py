"""A replay of 2,500,000 Mario transitions: its memory, its sampling, and the time that it takes to restore.

It needs 6 GB of memory and 5 GB of disk. Playing that many steps takes long, so a recording is stored again and again.
"""

import itertools
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from arcadeq.blueprint import Blueprint
from arcadeq.channel import open_channel
from arcadeq.games.catalog import describe
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import ask_learner
from arcadeq.settings.resolve import resolve
from arcadeq.v1.replay_pb2 import ReplayStatusRequest
from arcadeq.v1.replay_pb2_grpc import ReplayStub
from arcadeq_env_server.actor import Actor
from arcadeq_replay.journal import Journal
from arcadeq_replay.store import Chunk, Store
from harness import UNTUNED, Verdicts, assignments, started, wait_for

TRANSITIONS, RECORDED_CHUNKS = 2_500_000, 200
ROWS_PER_TRANSITION = 1.05  # an episode's first frame takes a row too


def mario(capacity, prioritized=False):
    settings = resolve("mario", UNTUNED | {"replay.capacity": capacity, "replay.prioritized": prioritized})
    return Blueprint(settings=settings, game=describe(settings.game))


def record(blueprint):
    """Running and jumping to the right, with snapshot starts, which covers the stage."""
    actor, settings, random = Actor(blueprint, lease=0), blueprint.settings.actor, np.random.default_rng(0)
    for _ in range(RECORDED_CHUNKS):
        for _ in range(settings.chunk_steps):
            actions = random.choice(np.int32([3, 4, 4, 4, 4, 4]), len(actor.observations.stacks))
            actor.step(actions, [0.05] * settings.lanes, settings.lanes)
        yield actor.take_chunk()


def filled(transitions, recording, folder=None):
    blueprint = mario(int(transitions * ROWS_PER_TRANSITION))
    store = Store(blueprint, np.random.default_rng(0))
    journal = folder and Journal(folder, blueprint.settings.replay.capacity)
    for lease, (sequence, parts) in itertools.product(range(1000), enumerate(recording, 1)):
        if store.size >= transitions:
            return store
        store.insert(chunk := Chunk(lease, sequence, *parts))
        if journal:
            journal.append(chunk)
    raise AssertionError("the replay never filled")


def sampling_seconds(store, batches=300):
    """What the replay does for a batch. Unpacking it is the learner's work, and the same at any size."""
    began = time.process_time()
    for _ in range(batches):
        store.sample()
    return (time.process_time() - began) / batches


def restore(folder, learner):
    """Seconds from starting a replay service, with none of its journal in the page cache, until it is ready."""
    os.sync()
    for path in folder.replay.glob("*/*.chunks"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    began = time.monotonic()
    with started("service", "replay", f"--learner={learner}", "--data", folder.replay) as process:
        [replay] = wait_for(lambda: [member for member in ask_learner(folder).members if member.data_address])
        seconds = time.monotonic() - began
        size = ReplayStub(open_channel(replay.grpc_address)).GetStatus(ReplayStatusRequest()).size
        return seconds, size, psutil.Process(process.pid).memory_info().rss


def main():
    verdicts, capacity = Verdicts(), int(TRANSITIONS * ROWS_PER_TRANSITION)
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        settings = assignments(UNTUNED | {"replay.capacity": capacity})
        with started("service", "learner", "mario", "--run", scratch, "--port=0", *settings):
            recording = list(record(mario(capacity)))
            wait_for(folder.learner_address.exists)
            stores = (
                filled(TRANSITIONS // 10, recording),
                filled(TRANSITIONS, recording, folder.replay / folder.manifest().id),
            )
            small, large = np.median([[sampling_seconds(store) for store in stores] for _ in range(9)], axis=0)
            stored = stores[1].size
            del stores
            seconds, restored, memory = restore(folder, folder.learner_address.read_text())
    figure = (
        f"sampling: {1e6 * large:.0f} µs a batch, and {1e6 * small:.0f} at a tenth of the size, {large / small:.2f}x"
    )
    verdicts.judge(figure, "1.5x", large <= 1.5 * small)
    verdicts.judge(
        f"memory: {memory / restored:,.0f} bytes a transition, for the whole process",
        "2,500",
        memory <= 2500 * restored,
    )
    verdicts.judge(
        f"restored {restored:,} of {stored:,} in {seconds:.0f} s", "all in 60 s", restored == stored and seconds <= 60
    )
    verdicts.exit()


if __name__ == "__main__":
    main()
