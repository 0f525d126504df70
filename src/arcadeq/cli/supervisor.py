"""The four services as child processes."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from arcadeq.errors import ArcadeqError

STOP_ORDER = ("env-server", "learner", "policy", "replay")
"""Env servers go first, so that the learner saves all of their steps."""
GRACE_SECONDS = 20.0
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
# Left alone, glibc gives each batch's megabytes back to the kernel, and then faults them in again.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}


@dataclass(frozen=True)
class _Child:
    role: str
    process: subprocess.Popen[bytes]
    log: Path
    log_start: int


class Supervisor:
    def __init__(self, logs: Path, run_lock: int) -> None:
        self._logs, self._run_lock = logs, run_lock
        self._children: list[_Child] = []
        logs.mkdir(exist_ok=True)

    def start(self, role: str, *arguments: str, threads: int = 1) -> None:
        twins = sum(child.role == role for child in self._children)
        log = self._logs / (f"{role}-{twins + 1}.log" if twins else f"{role}.log")
        with log.open("ab") as output:
            log_start = output.tell()
            process = subprocess.Popen(
                # -P keeps files in the current folder from shadowing libraries.
                [sys.executable, "-P", "-m", "arcadeq", "service", role, "--supervised", *arguments],
                stdin=subprocess.PIPE,  # its end tells the service that we died
                stdout=output,
                stderr=output,
                env=_ALLOCATOR | os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads)),
                pass_fds=[self._run_lock],
                process_group=0,  # Ctrl-C comes to us alone, and we stop them in order
            )
        self._children.append(_Child(role, process, log, log_start))

    def check(self) -> None:
        """Raise if a service has ended."""
        for child in self._children:
            if child.process.poll() is not None:
                raise _obituary(child)

    def stop(self) -> ArcadeqError | None:
        """End every service. Return what went wrong with the learner, which saves as it stops."""
        for roles in (STOP_ORDER[:1], STOP_ORDER[1:]):
            children = [child.process for child in self._children if child.role in roles]
            for process in children:
                process.terminate()
            deadline = time.monotonic() + GRACE_SECONDS
            for process in children:
                try:
                    process.communicate(timeout=max(0, deadline - time.monotonic()))
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
        for child in self._children:
            # SIGTERM kills a learner only in its first moments, before it has anything to save.
            if child.role == "learner" and child.process.returncode not in (0, -signal.SIGTERM):
                return _obituary(child)
        return None


def _obituary(child: _Child) -> ArcadeqError:
    code = child.process.returncode
    if code < 0:
        hint = ", as the system does when memory runs out" if code == -signal.SIGKILL else ""
        cause = f"it was killed by {signal.Signals(-code).name}{hint}."
    elif code == 0:
        cause = "something told it to stop."
    else:
        lines = child.log.read_bytes()[child.log_start :].decode(errors="replace").strip().splitlines()
        cause = lines[-1].removeprefix("Error: ") if lines else f"it exited with status {code}."
    return ArcadeqError(f"The {child.role} service died: {cause}\nIts log is {child.log}")
