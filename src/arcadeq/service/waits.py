"""Waiting that can be stopped, and that says what it waits for."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable

from prometheus_client import Counter

ATTEMPT_SECONDS = 0.1
LONG_SECONDS = 3.0
SHARE_SECONDS = 5.0

WAITED = Counter("arcadeq_waiting_seconds", "Time that a service's main loop spent waiting.", ["cause"])
log = logging.getLogger(__name__)


class Stopped(Exception):  # noqa: N818
    """The service was asked to stop."""


class Waits:
    def __init__(self) -> None:
        self.stop = threading.Event()
        self.failure: Exception | None = None
        self.waiting_for = ""
        """What has held the main loop up for more than a few seconds, if anything."""
        self._turned_at = self._window_start = time.monotonic()
        self._window: defaultdict[str, float] = defaultdict(float)
        self._shares: dict[str, float] = {}

    def shares(self) -> dict[str, float]:
        """The share of the last few seconds that went to waiting, for each thing."""
        return self._shares

    def seconds_since_turn(self) -> float:
        return time.monotonic() - self._turned_at

    def fail(self, error: Exception) -> None:
        """From another thread: raise this error in the main loop."""
        self.failure = error
        self.stop.set()

    def until[Result](self, what: str, attempt: Callable[[float], Result | None]) -> Result:
        """Repeat `attempt`, which may block for the seconds that it is given, until it has a result."""
        began = time.monotonic()
        while not self.stop.is_set():
            before = time.monotonic()
            result = attempt(ATTEMPT_SECONDS)
            self._account(what, before)
            if result is not None:
                self.waiting_for = ""
                return result
            if before - began > LONG_SECONDS and not self.waiting_for:
                self.waiting_for = what
                log.info("Waiting for %s.", what)
        raise self.failure or Stopped

    def _account(self, what: str, since: float) -> None:
        now = self._turned_at = time.monotonic()
        WAITED.labels(what).inc(now - since)
        self._window[what] += now - since
        if (span := now - self._window_start) >= SHARE_SECONDS:
            self._shares = {cause: seconds / span for cause, seconds in self._window.items()}
            self._window, self._window_start = defaultdict(float), now

    def pause(self, seconds: float) -> None:
        self.stop.wait(seconds)

    def in_background(self, work: Callable[[], None]) -> threading.Thread:
        """Run `work` in a thread. If it fails, the service does."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                if not self.stop.is_set():
                    self.fail(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread
