"""Sampling by priority. Node n is the sum of nodes 2n and 2n + 1, and the second half holds the leaves."""

import numpy as np
from numpy.typing import NDArray

from arcadeq.kernel import subkernel

type Tree = NDArray[np.float64]
ROOT = 1


def new_tree(slots: int) -> Tree:
    return np.zeros(2 * slots)


@subkernel
def priority(tree: Tree, slot: int) -> float:
    return float(tree[len(tree) // 2 + slot])


@subkernel
def set_priority(tree: Tree, slot: int, value: float) -> None:
    node = len(tree) // 2 + slot
    tree[node] = value
    while node > ROOT:
        node //= 2
        tree[node] = tree[2 * node] + tree[2 * node + 1]  # summed afresh, because adding differences drifts


@subkernel
def find(tree: Tree, fraction: float) -> int:
    """The slot at this fraction of the total. Its priority is never zero, whatever the rounding."""
    node, mass = ROOT, fraction * tree[ROOT]
    while node < len(tree) // 2:
        node *= 2
        if mass >= tree[node] and tree[node + 1] > 0:
            mass -= tree[node]
            node += 1
    return node - len(tree) // 2
