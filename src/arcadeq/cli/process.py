"""What a long-running command does to its own process: its clock, signals and logging."""

import logging
import os
import signal
import sys
import threading
import time

from arcadeq.service.shell import Endpoint, Shell
from arcadeq.service.waits import Waits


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


def service_shell(role: str, endpoint: Endpoint, supervised: bool) -> Shell:
    logging.basicConfig(format=f"%(asctime)s {role}: %(message)s", level=logging.INFO, force=True)
    waits = stop_on_signals()
    if supervised:
        waits.in_background(lambda: _stop_with_supervisor(waits))
    return Shell(role, endpoint, waits)


def _stop_with_supervisor(waits: Waits) -> None:
    os.read(sys.stdin.fileno(), 1)  # the supervisor never writes, so this returns when it dies
    waits.stop.set()
