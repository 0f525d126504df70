"""One replay's part of the whole."""

import math
from dataclasses import dataclass

import numpy as np

from arcadeq.blueprint import Blueprint
from arcadeq.seeds import Stream, generator
from arcadeq.settings.resolve import validate


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1
    """The shards that divide the capacity and the minimum size between them."""

    def share_of(self, blueprint: Blueprint) -> Blueprint:
        values = blueprint.settings.flat()
        values |= {key: math.ceil(values[key] / self.count) for key in ("replay.capacity", "replay.min_size")}
        return blueprint.model_copy(update={"settings": validate(values)})

    def random(self, seed: int) -> np.random.Generator:
        return generator(seed, Stream.SAMPLING, self.index)
