import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.service.membership import Membership
from arcadeq.service.shell import Endpoint, Shell
from arcadeq.service.waits import Waits
from rig import blueprint, free_port, learner_api, wait_for


def test_a_member_outlives_a_new_budget_but_not_new_settings():
    port, shell = free_port(), Shell("replay", Endpoint(), Waits())
    with learner_api(blueprint("plane"), port):
        membership = Membership(shell, f"127.0.0.1:{port}")
    with membership:
        with learner_api(blueprint("plane", {"run.steps": 7}), port) as (_, api):
            wait_for(api.roster.members)
            wait_for(lambda: '"steps":7' in membership.welcome.blueprint_json)
        with (
            learner_api(blueprint("plane", {"learner.n_step": 2}), port),
            pytest.raises(ArcadeqError, match=r"learner\.n_step = 2, so this service must start again"),
        ):
            shell.waits.until("nothing", shell.waits.pause)
