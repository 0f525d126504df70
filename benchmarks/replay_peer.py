"""The prioritized replay beside cpprb's, on the same Mario frames: inserts, samples and memory.

Each side takes plain frames in and gives plain stacks out, so ours pays for packing and unpacking them.
cpprb needs an older Python, so uv runs its side, replay_cpprb.py, in an environment of its own.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from arcadeq.cli.supervisor import ALLOCATOR
from arcadeq.wire import frames
from arcadeq.wire.layouts import PRIORITY, ROW
from arcadeq_replay.store import Chunk, Store
from harness import Verdicts
from replay import mario, record

CAPACITY, BATCHES = 200_000, 1000
HERE = Path(__file__).parent


def unpacked(blueprint):
    """The recording, as chunks of rows and their plain frames."""
    for rows, packed in record(blueprint):
        rows = np.frombuffer(rows, ROW)
        joined = frames.join([packed])
        pixels = frames.unpack(joined, len(rows) * blueprint.frame_bytes)
        yield rows, np.frombuffer(pixels, np.uint8).reshape(len(rows), *blueprint.stack_shape[1:])


def insert(store, lease, chunks):
    for sequence, (rows, pixels) in enumerate(chunks, 1):
        store.insert(Chunk(lease, sequence, rows.tobytes(), b"".join(map(frames.pack, pixels))))


def sample(store, blueprint, random):
    batch, joined = store.sample()
    frames.unpack(joined, 2 * len(batch) * int(np.prod(blueprint.stack_shape)))
    errors = np.empty(len(batch), PRIORITY)
    errors["key"], errors["error"] = batch["key"], random.random(len(batch))
    store.reprioritize(errors)
    return len(batch)


def ours(blueprint, chunks):
    random = np.random.default_rng(0)
    insert(warm := Store(blueprint, random), 0, chunks[:2])  # loads the kernels
    sample(warm, blueprint, random)
    before, store = psutil.Process().memory_info().rss, Store(blueprint, random)
    passes, began = CAPACITY // sum(len(rows) for rows, _ in chunks), time.process_time()
    for lease in range(passes):
        insert(store, lease, chunks)
    inserts, memory = store.size / (time.process_time() - began), psutil.Process().memory_info().rss - before
    began = time.process_time()
    samples = sum(sample(store, blueprint, random) for _ in range(BATCHES)) / (time.process_time() - began)
    return {"inserts": inserts, "samples": samples, "bytes": memory / store.size}


def theirs(blueprint, chunks):
    uv = shutil.which("uv", path=f"{HERE.parent / '.tools/bin'}{os.pathsep}{os.environ['PATH']}")
    rows, pixels = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, rows=rows, pixels=pixels)
        sizes = map(str, (CAPACITY, blueprint.settings.learner.batch_size, BATCHES))
        return json.loads(subprocess.check_output([uv, "run", "-q", HERE / "replay_cpprb.py", file.name, *sizes]))


def main():
    if not ALLOCATOR.keys() <= os.environ.keys():  # both sides get the services' settings, which glibc reads only once
        os.execve(sys.executable, sys.orig_argv, ALLOCATOR | os.environ)
    verdicts, blueprint = Verdicts(), mario(CAPACITY, prioritized=True)
    chunks = list(unpacked(blueprint))
    we, they = ours(blueprint, chunks), theirs(blueprint, chunks)
    for kind in ("inserts", "samples"):
        figure = f"{kind}: {we[kind]:,.0f} a second against {they[kind]:,.0f}, {we[kind] / they[kind]:.1f}x"
        verdicts.judge(figure, "2x", we[kind] >= 2 * they[kind])
    figure = f"memory: {we['bytes']:,.0f} bytes a transition against {they['bytes']:,.0f}"
    verdicts.judge(figure, "a third", we["bytes"] <= they["bytes"] / 3)
    verdicts.exit()


if __name__ == "__main__":
    main()
