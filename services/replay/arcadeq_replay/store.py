"""The replay's core: chunks in, batches out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.games.observations import NO_ACTION
from arcadeq.settings.schema import MAX_LANES
from arcadeq.wire import frames
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import FIRST, ROW, TERMINAL, TRANSITION, TRUNCATED, Buffer, records
from arcadeq_replay import ring, sum_tree

MAX_LEASES = 4096
"""The env servers that the store keeps track of. Beyond this it forgets the longest silent."""
MIN_ERROR = 1e-3
"""Added to each TD error, so that no transition becomes impossible to sample."""


class Chunk(NamedTuple):
    lease: int
    sequence: int
    rows: Buffer
    packed_frames: Buffer


@dataclass
class _Sender:
    sequence: int
    tails: NDArray[np.int64]


class Store:
    def __init__(self, blueprint: Blueprint, random: np.random.Generator) -> None:
        self._blueprint, self._settings, self._random = blueprint, blueprint.settings, random
        capacity = self._settings.replay.capacity
        self._ring, self._tree = np.zeros(capacity, ring.NODE), sum_tree.new_tree(capacity)
        self._frames = np.empty(capacity, object)
        self._senders: dict[int, _Sender] = {}
        self._next_key, self._top_priority = 0, 1.0
        self.size = 0
        """The transitions that can be sampled."""

    def has(self, chunk: Chunk) -> bool:
        return chunk.lease in self._senders and chunk.sequence <= self._senders[chunk.lease].sequence

    def insert(self, chunk: Chunk) -> tuple[int, int]:
        """Return how many of its transitions were stored, and how many lack the frames before them."""
        rows = self._checked_rows(chunk.rows)
        packed = frames.split(chunk.packed_frames, len(rows), self._blueprint.frame_bytes)
        nodes = np.zeros(len(rows), ring.NODE)
        nodes["first"], nodes["terminal"] = rows["position"] == FIRST, rows["position"] == TERMINAL
        nodes["last"], nodes["imitated"] = rows["position"] >= TERMINAL, rows["imitated"]
        limit = self._settings.learner.reward_clip or np.inf
        nodes["action"], nodes["reward"] = rows["action"], rows["reward"].clip(-limit, limit)

        tails, lanes = self._continue_lease(chunk), rows["lane"].astype(np.int64)
        stack = self._settings.agent.frame_stack
        stored, evicted = ring.append(
            self._ring, self._tree, self._next_key, nodes, lanes, tails, stack, self._top_priority
        )
        for frame in packed:
            self._frames[self._next_key % len(self._frames)] = frame
            self._next_key += 1
        self.size += stored - evicted
        return stored, int(np.count_nonzero(~nodes["first"])) - stored

    def sample(self) -> tuple[NDArray[Any], bytes]:
        """A batch of TRANSITION records, and their joined frames. The store must not be empty."""
        assert self.size > 0
        learner, count = self._settings.learner, self._settings.learner.batch_size
        batch = np.empty(count, TRANSITION)
        stacks = np.empty((2, count, self._settings.agent.frame_stack), np.int64)
        fractions = (np.arange(count) + self._random.random(count)) / count
        ring.sample(self._ring, self._tree, fractions, learner.n_step, learner.discount, batch, stacks)
        # Against this shard's mean, not the batch's extreme, so that weights mean the same in every shard.
        mean_priority = self._tree[sum_tree.ROOT] / self.size
        batch["weight"] = (mean_priority / batch["weight"]) ** self._settings.replay.importance_exponent
        return batch, frames.join(self._frames[stacks.ravel()].tolist())

    def reprioritize(self, errors: NDArray[Any]) -> None:
        """Take PRIORITY records. A uniform replay keeps every priority at 1."""
        if not np.isfinite(errors["error"]).all():
            raise WireError("A TD error is not finite.")
        if self._settings.replay.prioritized and len(errors):
            priorities = (np.abs(errors["error"], dtype=float) + MIN_ERROR) ** self._settings.replay.priority_exponent
            ring.reprioritize(self._tree, self._next_key, errors["key"].copy(), priorities)
            self._top_priority = max(self._top_priority, float(priorities.max()))

    def _checked_rows(self, buffer: Buffer) -> NDArray[Any]:
        rows = records(buffer, ROW)
        actions = rows["action"]
        known = (actions >= 0) & (actions < len(self._blueprint.game.actions))
        if not np.where(rows["position"] == FIRST, actions == NO_ACTION, known).all():
            raise WireError(f"A chunk holds an action that {self._blueprint.game.name} does not have.")
        if (rows["position"] > TRUNCATED).any() or (rows["lane"] >= MAX_LANES).any():
            raise WireError("A chunk holds an unknown lane or position.")
        if not np.isfinite(rows["reward"]).all():
            raise WireError("A chunk holds a reward that is not finite.")
        return rows

    def _continue_lease(self, chunk: Chunk) -> NDArray[np.int64]:
        sender = self._senders.pop(chunk.lease, None)
        if sender is None or chunk.sequence != sender.sequence + 1:  # after a gap, no lane joins what came before
            sender = _Sender(0, np.full(MAX_LANES, ring.NONE, np.int64))
        sender.sequence = chunk.sequence
        self._senders[chunk.lease] = sender
        if len(self._senders) > MAX_LEASES:
            del self._senders[next(iter(self._senders))]
        return sender.tails
