"""Separate random streams from one seed."""

import enum

import numpy as np


class Stream(enum.IntEnum):
    TRAINING, GREEDY, EVALUATION, EXPLORATION, SAMPLING = range(5)


def generator(seed: int, stream: Stream, branch: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, branch)))


class EpisodeSeeds:
    """Endless seeds. Their low bits name the stream, so evaluation never meets a seed of training."""

    def __init__(self, seed: int, stream: Stream, branch: int = 0) -> None:
        self._stream, self._random = stream, generator(seed, stream, branch)

    def __next__(self) -> int:
        return int(self._random.integers(2**59)) << 3 | self._stream
