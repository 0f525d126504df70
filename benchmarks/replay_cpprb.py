# /// script
# requires-python = "==3.11.*"
# dependencies = ["cpprb==11.0.0", "psutil"]
# ///
"""cpprb's side of replay_peer.py. It stores each frame once, as we do, and is handed whole episodes."""

import json
import sys
import time

import numpy as np
import psutil
from cpprb import PrioritizedReplayBuffer

STACK, FIRST = 4, 0


def episodes(rows, pixels):
    order = np.argsort(rows["lane"], kind="stable")
    for episode in np.split(order, np.flatnonzero(rows["position"][order] == FIRST)):
        if len(episode) > 1:
            padded = pixels[np.concatenate([episode[:1].repeat(STACK - 1), episode])]
            stacks = np.lib.stride_tricks.sliding_window_view(padded, STACK, axis=0).copy()
            steps = rows[episode[1:]]
            yield {"obs": stacks[:-1], "next_obs": stacks[1:], "act": steps["action"], "rew": steps["reward"]}


def main():
    recording, (capacity, batch_size, batches) = np.load(sys.argv[1]), map(int, sys.argv[2:])
    played, random = list(episodes(recording["rows"], recording["pixels"])), np.random.default_rng(0)
    fields = {"obs": {"shape": played[0]["obs"].shape[1:], "dtype": np.uint8}, "act": {"dtype": np.int32}, "rew": {}}
    before = psutil.Process().memory_info().rss
    buffer = PrioritizedReplayBuffer(capacity, fields, next_of="obs", stack_compress="obs")
    began = time.process_time()
    for episode in played * (capacity // len(recording["rows"])):
        buffer.add(**episode)
        buffer.on_episode_end()
    size = buffer.get_stored_size()
    inserts, memory = size / (time.process_time() - began), psutil.Process().memory_info().rss - before
    began = time.process_time()
    for _ in range(batches):
        buffer.update_priorities(buffer.sample(batch_size)["indexes"], random.random(batch_size))
    samples = batches * batch_size / (time.process_time() - began)
    print(json.dumps({"inserts": inserts, "samples": samples, "bytes": memory / size}))


if __name__ == "__main__":
    main()
