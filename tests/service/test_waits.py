import logging

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from arcadeq.service import health, waits
from arcadeq.service.waits import Stopped, Waits


def test_a_long_wait_names_itself_until_it_ends(monkeypatch, caplog):
    monkeypatch.setattr(waits, "LONG_SECONDS", 0)
    caplog.set_level(logging.INFO)
    waiter = Waits()
    assert waiter.until("the replay", lambda _: waiter.waiting_for or None) == "the replay"
    assert (waiter.waiting_for, caplog.messages) == ("", ["Waiting for the replay."])


def test_a_stuck_main_loop_fails_the_liveness_check(monkeypatch):
    checker, request = health.Health(Waits()), HealthCheckRequest(service="liveness")
    assert checker.Check(request, None).status == HealthCheckResponse.SERVING
    monkeypatch.setattr(health, "STUCK_SECONDS", 0)
    assert checker.Check(request, None).status == HealthCheckResponse.NOT_SERVING


def test_a_stop_or_a_failed_thread_ends_a_wait():
    waiter = Waits()
    with pytest.raises(Stopped):
        waiter.until("nothing", lambda _: waiter.stop.set())
    waiter = Waits()
    waiter.in_background(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        waiter.until("nothing", waiter.pause)
