"""What a long-running command does to its own process: its clock, signals and logging."""

import contextlib
import logging
import os
import select
import signal
import sys
import threading
import time

from arcadeq.cli.supervisor import GRACE_SECONDS
from arcadeq.service.health import STUCK_SECONDS
from arcadeq.service.shell import Endpoint, Shell
from arcadeq.service.waits import Waits

BEAT_SECONDS = 0.5


def start_time() -> float:
    """About when this process started, if it has only computed since. The system's own figure can be a second off."""
    return time.time() - time.thread_time()


def stop_on_signals() -> Waits:
    """Waits that Ctrl-C, SIGTERM and a closed terminal stop."""
    waits = Waits()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            # A handler can interrupt its own thread inside the event's lock, so another thread sets it.
            signal.signal(number, lambda *_: threading.Thread(target=waits.stop.set).start())
    return waits


def service_shell(role: str, endpoint: Endpoint, seat: str) -> Shell:
    """`seat` is empty unless `train` supervises the service."""
    logging.basicConfig(format=f"%(asctime)s {role}: %(message)s", level=logging.INFO, force=True)
    shell = Shell(role, endpoint, stop_on_signals())
    if seat:
        shell.seat = seat
        shell.waits.in_background(lambda: _answer_to_supervisor(shell.waits))
    return shell


def _answer_to_supervisor(waits: Waits) -> None:
    """Beat while the main loop turns, and end when the supervisor does."""
    with contextlib.suppress(OSError):
        while not select.select([sys.stdin], [], [], BEAT_SECONDS)[0]:  # it never writes, so this is its end
            if waits.seconds_since_turn() < STUCK_SECONDS:
                os.write(sys.stdin.fileno(), b".")
    waits.stop.set()
    time.sleep(GRACE_SECONDS)
    os._exit(1)  # a game may have hung, and no one is left to kill us
