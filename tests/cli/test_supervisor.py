import signal

import psutil
import pytest

from arcadeq.cli import supervisor as module
from arcadeq.cli.supervisor import Supervisor
from arcadeq.errors import ArcadeqError
from rig import wait_for


@pytest.fixture
def watched(tmp_path):
    """A supervisor of one real service, its log, and a way to find its process."""
    with (tmp_path / "lock").open("w") as lock:
        supervisor = Supervisor(tmp_path, lock.fileno())
        supervisor.start("env-server", lambda: ["--host-only"])
        yield supervisor, tmp_path / "env-server.log", lambda: psutil.Process(supervisor._services[0].process.pid)
        supervisor.stop()


def test_a_frozen_service_is_replaced_and_its_log_is_bounded(watched, monkeypatch, capsys):
    supervisor, log, process = watched
    wait_for(lambda: "Listening" in log.read_text())
    monkeypatch.setattr(module, "MAX_LOG_BYTES", 10)
    supervisor.check(0)
    assert (log.read_text(), "Listening" in log.with_suffix(".log.1").read_text()) == ("", True)

    frozen = process()
    frozen.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(module, "FROZEN_SECONDS", 0.2)
    wait_for(lambda: supervisor.check(0) or process() != frozen)
    assert "gave no sign of life" in capsys.readouterr().err
    assert not frozen.is_running()


def test_kills_are_put_up_with_only_while_the_run_advances(watched):
    supervisor, _, process = watched

    def kill(steps):
        victim = process()
        victim.kill()
        wait_for(lambda: supervisor.check(steps) or process() != victim, pause=0.002)

    for steps in [*range(1, 20), *[19] * (module.MAX_FRUITLESS_DEATHS - 2)]:
        kill(steps)
    with pytest.raises(ArcadeqError, match="killed by SIGKILL"):
        kill(19)
