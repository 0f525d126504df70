"""Sitting out a full disk."""

import errno
import time
from collections.abc import Callable

from arcadeq.service.waits import Stopped, Waits

PATIENCE_SECONDS = 60.0


def until_written(waits: Waits, write: Callable[[], object]) -> None:
    """Repeat `write` while the disk is full. Its error is raised if that lasts, or if the service must stop."""
    deadline = time.monotonic() + PATIENCE_SECONDS

    def attempt(pause: float) -> bool | None:
        try:
            write()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT) or time.monotonic() > deadline:
                raise
            waits.pause(10 * pause)
            return None
        return True

    if not attempt(0):
        try:
            waits.until("disk space", attempt)
        except Stopped:
            write()
