import time

import numpy as np
import pytest

from arcadeq.runs.progress import Progress, StageProgress
from arcadeq.settings.resolve import resolve
from arcadeq.v1.learner_pb2 import Episode, Identity, Member, Results
from arcadeq_learner import ledger as ledger_module
from arcadeq_learner import roster
from arcadeq_learner.ledger import Ledger
from arcadeq_learner.schedules import stage_shares


def open_ledger(values, progress=None, started_ago=0):
    members, logged = roster.Roster(), []
    for name in "ab":
        members.check_in(Member(identity=Identity(name=name), role="env-server"))
    settings, started_at = resolve("mario", values), time.time() - started_ago
    return Ledger(settings, progress or Progress(), members, 100, started_at, lambda *row: logged.append(row)), logged


def test_servers_share_a_budget_of_steps_exactly_even_if_reports_repeat():
    ledger, _ = open_ledger({"run.steps": 1001})
    orders = [ledger.lease("a"), ledger.lease("b")]
    for sequence in range(1, 5):
        for index, order in enumerate(orders):
            for _ in range(2):
                orders[index] = ledger.report(
                    Results(lease=order.lease, sequence=sequence, steps=order.steps, delivered=1001)
                )
    assert ledger.is_closed()
    assert ledger.progress().steps == 1001


def test_a_dead_server_s_steps_go_to_another(monkeypatch):
    ledger, _ = open_ledger({"run.steps": 200})
    dead = ledger.lease("a")
    assert (dead.steps, ledger.lease("b").steps) == (200, 0)
    monkeypatch.setattr(roster, "SILENT_SECONDS", 0)
    assert ledger.report(Results(lease=dead.lease, sequence=1, steps=200)) is None
    assert ledger.lease("b").steps == 200


def test_servers_get_their_own_leases_and_rungs_of_one_ladder():
    ledger, _ = open_ledger({}, Progress(steps=10**6))
    leases = [ledger.lease(name).lease for name in "ab"]
    rates = [ledger.report(Results(lease=lease, sequence=1)).epsilons for lease in leases]
    assert leases == [101, 102]
    assert np.ravel(rates, order="F") == pytest.approx(np.geomspace(0.1, 0.0003, 128))


def test_only_true_starts_count_and_an_episode_budget_is_exact():
    ledger, logged = open_ledger({"run.episodes": 2})
    episodes = [
        Episode(from_snapshot=True, game_return=999, cleared=True),
        Episode(greedy=True, game_return=50),
        *(Episode(game_return=value) for value in (1, 3, 5)),
    ]
    assert ledger.report(Results(lease=ledger.lease("a").lease, sequence=1, episodes=episodes)).steps == 0
    progress = ledger.progress()
    assert (progress.episodes, progress.training.mean_return, progress.training.clear_rate) == (2, 2, 0)
    assert (progress.greedy.mean_return, len(logged)) == (50, 4)
    assert ledger.is_closed()


@pytest.mark.parametrize(("started_ago", "closed"), [(10, False), (31, True)])
def test_minutes_count_earlier_starts_and_start_up(started_ago, closed):
    ledger, _ = open_ledger({"run.minutes": 1.5}, Progress(seconds=60), started_ago)
    assert ledger.is_closed() == closed


def test_a_hung_server_does_not_keep_a_spent_run_open(monkeypatch):
    ledger, _ = open_ledger({"run.episodes": 1})
    assert ledger.lease("a").steps
    monkeypatch.setattr(ledger_module, "LAST_REPORT_SECONDS", 0.2)
    ledger.report(Results(lease=ledger.lease("b").lease, sequence=1, episodes=[Episode()]))
    assert not ledger.is_closed()
    time.sleep(0.25)
    assert ledger.is_closed()


def test_every_step_is_delivered_lost_or_in_flight():
    ledger, _ = open_ledger({}, Progress(steps=100, lost_steps=5, steps_in_flight=20))

    def accounts():
        return (progress := ledger.progress()).steps, progress.lost_steps, progress.steps_in_flight

    assert accounts() == (100, 25, 0)
    lease = ledger.lease("a").lease
    ledger.report(Results(lease=lease, sequence=1, steps=256))
    assert accounts() == (356, 25, 256)
    ledger.report(Results(lease=lease, sequence=2, steps=256, delivered=256))
    for _ in range(2):
        ledger.report(Results(lease=lease, sequence=3, steps=10, delivered=256, lost=256))
    assert accounts() == (622, 281, 10)
    ledger.lease("a")
    assert accounts() == (622, 291, 0)


def test_the_stage_that_is_cleared_least_gets_the_most_episodes():
    progress = Progress(stages={name: StageProgress() for name in "abc"})
    for cleared in (True, False):
        progress.stages["a"].greedy.add(0, True, None)
        progress.stages["b"].greedy.add(0, cleared, None)
    mastered, halfway, untried = stage_shares(progress)
    assert 0 < mastered < halfway < untried
    assert mastered + halfway + untried == pytest.approx(1)
