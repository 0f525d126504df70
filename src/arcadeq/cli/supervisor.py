"""The four services as child processes, each started again if it dies or freezes."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from arcadeq import tls
from arcadeq.errors import ArcadeqError

GRACE_SECONDS = 20.0
FROZEN_SECONDS = 30.0
MAX_FAILURES, FAILURE_SECONDS = 3, 300.0
"""A service that fails by itself this often, within this time, is given up."""
MAX_FRUITLESS_DEATHS = 10
"""So is one that dies this often, of any cause, while the run gets no further."""
MAX_LOG_BYTES = 8 << 20
_TICK_SECONDS = 5.0
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
# Left alone, glibc gives each batch's megabytes back to the kernel, and then faults them in again.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
_NO_TLS = {tls.CERTIFICATE: "", tls.KEY: ""}  # a certificate is for a host's name, and these services stay on loopback


class _Service:
    """One place in the run, and the process that fills it now."""

    def __init__(self, role: str, log: Path, arguments: Callable[[], Sequence[str]], threads: int, lock: int) -> None:
        self.role, self._log, self._arguments, self._threads, self._lock = role, log, arguments, threads, lock
        self._failed_at: deque[float] = deque(maxlen=MAX_FAILURES)
        self._fruitless_deaths = self._steps_at_death = 0
        self.start()

    def start(self) -> None:
        # The service beats on this line while it is alive, and its end tells the service that we died.
        self._line, theirs = socket.socketpair()
        self._line.setblocking(False)
        self._silence = 0.0
        # -P keeps files in the current folder from shadowing libraries.
        command = [sys.executable, "-P", "-m", "arcadeq", "service", self.role, f"--supervised={self._log.stem}"]
        with theirs, self._log.open("ab") as output:
            self._log_start = output.tell()
            self.process = subprocess.Popen(
                [*command, *self._arguments()],
                stdin=theirs.fileno(),
                stdout=output,
                stderr=output,
                env=ALLOCATOR | os.environ | _NO_TLS | dict.fromkeys(_THREAD_VARIABLES, str(self._threads)),
                pass_fds=[self._lock],
                process_group=0,  # Ctrl-C comes to us alone, and we stop them in order
            )

    def kill_if_frozen(self, elapsed: float) -> None:
        self._silence += elapsed
        with contextlib.suppress(OSError):
            if self._line.recv(1 << 16):
                self._silence = 0
        if self._silence > FROZEN_SECONDS:
            self.process.kill()

    def rotate_log(self) -> None:
        with contextlib.suppress(OSError):
            if self._log.stat().st_size > MAX_LOG_BYTES:
                with contextlib.suppress(OSError):  # with no room for a copy, it matters all the more to cut it
                    shutil.copyfile(self._log, f"{self._log}.1")
                os.truncate(self._log, 0)  # the service appends, so it goes on from the new end
                self._log_start = 0

    def is_hopeless(self, steps: int) -> bool:
        """Count its death, which came when the run had got as far as `steps`."""
        self._fruitless_deaths = 1 if steps > self._steps_at_death else self._fruitless_deaths + 1
        self._steps_at_death, now = steps, time.monotonic()
        if self.process.returncode not in (0, -signal.SIGKILL, -signal.SIGTERM):
            self._failed_at.append(now)
        failures = sum(now - moment < FAILURE_SECONDS for moment in self._failed_at)
        return failures >= MAX_FAILURES or self._fruitless_deaths >= MAX_FRUITLESS_DEATHS

    def obituary(self) -> str:
        code = self.process.returncode
        if self._silence > FROZEN_SECONDS:
            cause = f"it gave no sign of life for {FROZEN_SECONDS:.0f} seconds."
        elif code < 0:
            hint = ", as the system does when memory runs out" if code == -signal.SIGKILL else ""
            cause = f"it was killed by {signal.Signals(-code).name}{hint}."
        elif code == 0:
            cause = "something told it to stop."
        elif shutil.disk_usage(self._log.parent).free < 1 << 16:  # so it could not write its last words
            cause = "No space left on device."
        else:
            lines = self._log.read_bytes()[self._log_start :].decode(errors="replace").strip().splitlines()
            cause = lines[-1].removeprefix("Error: ") if lines else f"it exited with status {code}."
        return f"The {self.role} service died: {cause}"

    def failure(self) -> ArcadeqError:
        return ArcadeqError(f"{self.obituary()}\nIts log is {self._log}")

    def bury(self, seconds: float = 0) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        self.process.kill()
        self.process.wait()
        self._line.close()


class Supervisor:
    def __init__(self, logs: Path, run_lock: int) -> None:
        self._logs, self._run_lock = logs, run_lock
        self._services: list[_Service] = []
        self._steps, self._checked_at = 0, time.monotonic()
        logs.mkdir(exist_ok=True)

    def start(self, role: str, arguments: Callable[[], Sequence[str]], threads: int = 1) -> None:
        """`arguments` is asked again at each restart."""
        twins = sum(service.role == role for service in self._services)
        log = self._logs / (f"{role}-{twins + 1}.log" if twins else f"{role}.log")
        self._services.append(_Service(role, log, arguments, threads, self._run_lock))

    def check(self, steps: int) -> None:
        """Restart what has died or frozen, or raise if it keeps dying. `steps` is the run's count, if known."""
        now, self._steps = time.monotonic(), max(self._steps, steps)
        # While we were suspended too, no silence counts.
        elapsed, self._checked_at = min(now - self._checked_at, _TICK_SECONDS), now
        for service in self._services:
            if service.process.poll() is None:
                service.kill_if_frozen(elapsed)
                service.rotate_log()
            elif service.is_hopeless(self._steps):
                raise service.failure()
            else:
                with contextlib.suppress(OSError):  # our own output may be on the disk that is full
                    print(f"{service.obituary()} Starting it again.", file=sys.stderr, flush=True)
                service.bury()
                service.start()

    def stop(self) -> ArcadeqError | None:
        """End every service. Return what went wrong with the learner, which saves as it stops."""
        for service in self._services:
            service.process.send_signal(signal.SIGCONT)
        # Env servers go first, so that the others save all of their steps.
        for first in (True, False):
            services = [service for service in self._services if (service.role == "env-server") == first]
            for service in services:
                service.process.terminate()
            deadline = time.monotonic() + GRACE_SECONDS
            for service in services:
                service.bury(max(0, deadline - time.monotonic()))
        for service in self._services:
            # SIGTERM kills a learner only in its first moments, before it has anything to save.
            if service.role == "learner" and service.process.returncode not in (0, -signal.SIGTERM):
                return service.failure()
        return None
