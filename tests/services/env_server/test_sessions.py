import itertools

import pytest

from arcadeq_env_server import sessions
from arcadeq_env_server.sessions import FullError, NoSessionError, Sessions
from rig import blueprint, chunks


def test_sessions_are_capped_and_an_idle_one_makes_room(monkeypatch):
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 2)
    hosted = Sessions((), "")
    (idle, session), (busy, _) = hosted.open("plane", 1, {}), hosted.open("plane", 1, {})
    with pytest.raises(FullError):
        hosted.open("plane", 1, {})
    session.used_at -= sessions.IDLE_SECONDS
    hosted.open("plane", 1, {})
    assert hosted.find(busy)
    with pytest.raises(NoSessionError, match="expired"):
        hosted.find(idle)


@pytest.mark.parametrize("game", ["plane", "mario"])
def test_a_hosted_game_changes_nothing_in_the_training_lanes(game):
    plan = blueprint(game, {"actor.lanes": 2})
    _, session = Sessions((), "").open(game, 2, {})
    session.reset(0)
    for undisturbed, chunk in zip(list(itertools.islice(chunks(plan), 10)), chunks(plan), strict=False):
        session.step([1, 2])
        assert chunk == undisturbed
