"""The ring of rows, each linked to its neighbours in its episode.

Stacks and n-step returns follow those links, so they cannot cross an episode, a lane or the ring's seam.
A row's key counts the rows before it, and its slot is its key modulo the capacity.
A row has a priority only while it starts a whole transition: it has a next row, and all of its stack is there.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcadeq.kernel import kernel, subkernel
from arcadeq_replay import sum_tree
from arcadeq_replay.sum_tree import Tree

type Records = NDArray[Any]
type Keys = NDArray[np.int64]

NONE = -1
NODE = np.dtype(
    [
        ("previous", "i8"),
        ("next", "i8"),
        ("action", "i4"),
        ("reward", "f4"),
        ("first", "?"),
        ("terminal", "?"),
        ("last", "?"),
        ("imitated", "?"),
    ],
    align=True,
)


@kernel
def append(
    ring: Records, tree: Tree, key: int, nodes: Records, lanes: Keys, tails: Keys, stack: int, priority: float
) -> tuple[int, int]:
    """Add nodes from `key` on. `tails` holds each lane's latest key.

    Returns how many transitions became whole, and how many whole ones were overwritten.
    """
    capacity, gained, evicted = len(ring), 0, 0
    for index in range(len(nodes)):
        if key >= capacity:
            evicted += _evict(ring, tree, key - capacity, stack)
        oldest, previous = max(0, key + 1 - capacity), tails[lanes[index]]
        ring[key % capacity] = nodes[index]
        node = ring[key % capacity]
        node.previous = node.next = NONE
        if not node.first and previous >= oldest:
            node.previous = previous
            ring[previous % capacity].next = key
            if _has_stack(ring, previous, oldest, stack):
                sum_tree.set_priority(tree, previous % capacity, priority)
                gained += 1
        tails[lanes[index]] = NONE if node.last else key
        key += 1
    return gained, evicted


@subkernel
def _evict(ring: Records, tree: Tree, key: int, stack: int) -> int:
    """Retire a row, and the later ones that have it in their stacks."""
    evicted = 0
    for _ in range(stack):
        slot = key % len(ring)
        if sum_tree.priority(tree, slot) > 0:
            sum_tree.set_priority(tree, slot, 0.0)
            evicted += 1
        key = ring[slot].next
        if key == NONE:
            break
    return evicted


@subkernel
def _has_stack(ring: Records, key: int, oldest: int, stack: int) -> bool:
    for _ in range(stack - 1):
        node = ring[key % len(ring)]
        if node.first:
            break
        key = node.previous
        if key < oldest:
            return False
    return True


@kernel
def sample(
    ring: Records,
    tree: Tree,
    fractions: NDArray[np.float64],
    n_step: int,
    discount: float,
    batch: Records,
    stacks: Keys,
) -> None:
    """Fill `batch`, with priorities for weights, and `stacks` (first or last, sample, frame) with slots."""
    for index in range(len(batch)):
        slot = sum_tree.find(tree, fractions[index])
        transition, node = batch[index], ring[slot]
        following = ring[node.next % len(ring)]
        transition.key, transition.imitated = following.previous, following.imitated
        transition.weight = sum_tree.priority(tree, slot)
        transition.previous_action, transition.action = node.action, following.action
        _fill_stack(ring, slot, stacks[0, index])

        reward, remaining = 0.0, 1.0
        for _ in range(n_step):
            slot = node.next % len(ring)
            node = ring[slot]
            reward += remaining * node.reward
            remaining *= discount
            if node.next == NONE:  # the episode ended, or its lane has not got further yet
                break
        transition.reward, transition.discount = reward, 0.0 if node.terminal else remaining
        transition.last_action = node.action
        _fill_stack(ring, slot, stacks[1, index])


@subkernel
def _fill_stack(ring: Records, slot: int, stack: Keys) -> None:
    for depth in range(len(stack) - 1, -1, -1):
        stack[depth] = slot
        if not ring[slot].first:
            slot = ring[slot].previous % len(ring)


@kernel
def reprioritize(tree: Tree, next_key: int, keys: Keys, priorities: NDArray[np.float64]) -> None:
    """Set priorities, except for rows that have been overwritten or retired since they were sampled."""
    capacity = len(tree) // 2
    for index in range(len(keys)):
        key = keys[index]
        if max(0, next_key - capacity) <= key < next_key and sum_tree.priority(tree, key % capacity) > 0:
            sum_tree.set_priority(tree, key % capacity, priorities[index])
