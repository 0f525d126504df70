"""How the other services join the learner's run, and find each other."""

import contextlib
import time
from typing import Self

import grpc

from arcadeq.blueprint import Blueprint
from arcadeq.channel import open_channel
from arcadeq.errors import ArcadeqError
from arcadeq.service.shell import Shell
from arcadeq.settings.resolve import BUDGETS
from arcadeq.v1.learner_pb2 import Member, Welcome
from arcadeq.v1.learner_pb2_grpc import LearnerStub

CALL_SECONDS = 5.0
CHECK_IN_SECONDS = 1.0
EAGER_SECONDS = 10.0
"""For this long after joining, a service checks in ten times as often, so that a run starts promptly."""
_REFUSALS = grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.UNAUTHENTICATED
_LEARNER_ONLY = (*BUDGETS, "run.checkpoint_seconds")


class Membership:
    """Waits for the learner, joins its run, and stays in it until its `with` block ends."""

    def __init__(self, shell: Shell, learner_address: str) -> None:
        self._shell, self.learner = shell, LearnerStub(open_channel(learner_address))
        self.welcome = shell.waits.until("the learner", self._check_in)
        self.blueprint = Blueprint.model_validate_json(self.welcome.blueprint_json)
        shell.identity.run_id, shell.identity.game = self.welcome.identity.run_id, self.welcome.identity.game
        self._thread = shell.waits.in_background(self._stay)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._shell.waits.stop.set()
        self._thread.join(CHECK_IN_SECONDS)
        with contextlib.suppress(grpc.RpcError):
            self.learner.CheckIn(Member(identity=self._shell.identity, leaving=True), timeout=CHECK_IN_SECONDS)

    def _check_in(self, pause: float) -> Welcome | None:
        try:
            welcome: Welcome = self.learner.CheckIn(self._shell.member(), timeout=CALL_SECONDS)
        except grpc.RpcError as error:
            if error.code() in _REFUSALS:
                raise ArcadeqError(f"The learner refused this service: {error.details()}") from None
            self._shell.waits.pause(pause)
            return None
        return welcome

    def _stay(self) -> None:
        eager_until = time.monotonic() + EAGER_SECONDS
        while not self._shell.waits.stop.wait(CHECK_IN_SECONDS / (10 if time.monotonic() < eager_until else 1)):
            if welcome := self._check_in(0):
                if welcome.blueprint_json != self.welcome.blueprint_json:
                    self._refuse_changes(Blueprint.model_validate_json(welcome.blueprint_json))
                self.welcome = welcome

    def _refuse_changes(self, blueprint: Blueprint) -> None:
        ours = self.blueprint.settings.flat()
        for key, value in blueprint.settings.flat().items():
            if key not in _LEARNER_ONLY and value != ours[key]:
                raise ArcadeqError(f"The learner now has {key} = {value}, so this service must start again.")
