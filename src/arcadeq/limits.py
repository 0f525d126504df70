"""Refusing settings that this machine cannot hold, before anything starts."""

from pathlib import Path

import psutil

from arcadeq.blueprint import Blueprint
from arcadeq.errors import ArcadeqError
from arcadeq.settings.games import GymSettings
from arcadeq.wire.sockets import MAX_MESSAGE_BYTES

ROW_OVERHEAD = 112
"""A stored frame's bytes beyond its pixels: links, priority and a Python object."""
PACKED_SHARE = 0.4
"""Our own games' frames pack to less than this. Other games might not pack at all."""
_CGROUP_LIMITS = Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")
MAX_CELLS = 4096
"""In one stage's archive. The longest stage has about a quarter of that."""
MAX_TRAIL_STEPS = 10_000
"""More than Mario's clock allows, even at one frame a step."""
FINDS_PER_MESSAGE = 256
"""At their longest, that many still fit a gRPC message."""


def check_replay_fits(blueprint: Blueprint) -> None:
    settings = blueprint.settings
    share = 1 if isinstance(settings.game, GymSettings) else PACKED_SHARE
    row_bytes, memory = blueprint.frame_bytes * share + ROW_OVERHEAD, _memory()
    room = 0.8 * memory
    if settings.replay.capacity * row_bytes > room:
        raise ArcadeqError(
            f"replay.capacity = {settings.replay.capacity:,} needs about "
            f"{settings.replay.capacity * row_bytes / 1e9:,.1f} GB, and this machine has {memory / 1e9:.1f} GB "
            f"of memory. At most {int(room / row_bytes):,} fits."
        )


def check_batch_fits(blueprint: Blueprint) -> None:
    settings = blueprint.settings
    stacks = MAX_MESSAGE_BYTES // (blueprint.frame_bytes * settings.agent.frame_stack)
    if 2 * settings.learner.batch_size > 0.99 * stacks:
        raise ArcadeqError(
            f"learner.batch_size = {settings.learner.batch_size} makes a batch larger than "
            f"{MAX_MESSAGE_BYTES >> 20} MiB. At most {int(0.99 * stacks) // 2} fits."
        )


def _memory() -> int:
    """The machine's memory, or its container's."""
    limits = [path.read_text().strip() for path in _CGROUP_LIMITS if path.exists()]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())])
