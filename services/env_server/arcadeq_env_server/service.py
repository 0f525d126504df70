"""The env server's shell: ask the policy, step, report to the learner, ship a chunk, and again."""

import contextlib
import functools
import itertools
import logging
import time
from collections.abc import Sequence

import grpc
from prometheus_client import Counter, Gauge

from arcadeq.errors import ArcadeqError
from arcadeq.limits import FINDS_PER_MESSAGE
from arcadeq.service.membership import CALL_SECONDS, Membership
from arcadeq.service.shell import LATENCY, Api, Shell
from arcadeq.service.waits import Stopped
from arcadeq.v1 import env_server_pb2_grpc
from arcadeq.v1.env_server_pb2 import EnvServerStatus
from arcadeq.v1.learner_pb2 import LeaseRequest, Orders, Results
from arcadeq.wire.sockets import Link
from arcadeq_env_server.actor import Actor
from arcadeq_env_server.api import EnvServerApi
from arcadeq_env_server.arcade import ArcadeApi
from arcadeq_env_server.courier import Courier
from arcadeq_env_server.oracle import Oracle
from arcadeq_env_server.sessions import Sessions

FAREWELL_SECONDS = 2.0
STEPS = Counter("arcadeq_env_steps", "Training steps that this env server played.")
EPSILON = Gauge("arcadeq_epsilon", "The exploration rate of the most and the least exploring lane.", ["lane"])
log = logging.getLogger(__name__)


class LeaseExpiredError(Exception):
    """The learner restarted, or gave this env server up for dead."""


class Shift:
    """The work under one lease."""

    def __init__(self, shell: Shell, membership: Membership, api: EnvServerApi) -> None:
        self._waits, self._learner, self._api = shell.waits, membership.learner, api
        self._orders = self._waits.until("the learner", lambda pause: self._lease(shell.identity.name, pause))
        self._actor = Actor(membership.blueprint, self._orders.lease)
        api.lanes = self._actor.lanes
        policy = Link(shell.identity, lambda: membership.welcome.policy_address)
        self._oracle = Oracle(policy, self._actor.observations, len(membership.blueprint.game.actions), self._waits)
        self._courier = Courier(functools.partial(Link, shell.identity), self._orders.lease, lambda: membership.welcome)
        self._results = Results(lease=self._orders.lease, sequence=1)
        self._steps = self._heard = 0

    def work(self) -> None:
        with contextlib.closing(self._oracle), contextlib.closing(self._courier):
            try:
                while True:
                    if not self._orders.steps:
                        self._waits.until("a budget of steps", self._ask_for_steps)
                    self._play()
                    # One chunk is in flight while the next is played.
                    self._waits.until("the replay", self._courier.settle)
                    self._waits.until("the learner", self._report)
            except Stopped:
                self._leave()
                raise

    def _play(self) -> None:
        epsilons = list(self._orders.epsilons)
        self._actor.coach.follow(self._orders.finds, self._orders.stage_shares)
        self._heard = max((find.number for find in self._orders.finds), default=self._heard)
        while (steps_left := self._orders.steps - self._results.steps) > 0:
            actions = self._oracle.ask(self._orders.min_weights_version)
            with LATENCY.labels("step").time():
                steps = self._actor.step(actions, epsilons, steps_left)
            self._results.steps += steps
            self._steps += steps
            STEPS.inc(steps)
            self._api.show_watchers(self._actor.lanes)
        EPSILON.labels("highest").set(max(epsilons))
        EPSILON.labels("lowest").set(min(epsilons))
        self._api.status = EnvServerStatus(
            lease=self._orders.lease, steps=self._steps, epsilons=epsilons, weights_version=self._oracle.weights_version
        )

    def _ask_for_steps(self, pause: float) -> bool | None:
        self._courier.hurry()
        self._courier.settle(pause)
        if self._report(0) and self._orders.steps:
            return True
        self._waits.pause(pause)
        return None

    def _lease(self, member: str, pause: float) -> Orders | None:
        try:
            orders: Orders = self._learner.Lease(LeaseRequest(member=member), timeout=CALL_SECONDS)
        except grpc.RpcError:
            self._waits.pause(pause)
            return None
        return orders

    def _report(self, pause: float) -> bool | None:
        """Tell the learner of the steps played, and only then ship them, so that it can count them if they are lost."""
        results = self._results
        results.episodes.extend(self._actor.take_episodes())
        results.finds.extend(itertools.islice(self._actor.coach.take_finds(), FINDS_PER_MESSAGE - len(results.finds)))
        results.delivered, results.lost, results.heard = self._courier.delivered, self._courier.lost, self._heard
        try:
            self._orders = self._learner.Report(results, timeout=CALL_SECONDS)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.NOT_FOUND:
                raise LeaseExpiredError from None
            if error.code() == grpc.StatusCode.INVALID_ARGUMENT:
                raise ArcadeqError(f"The learner refused a report: {error.details()}") from None
            self._waits.pause(pause)
            return None
        if results.steps:
            self._courier.ship(self._actor.take_chunk(), results.steps, self._oracle.weights_version)
        self._results = Results(lease=self._orders.lease, sequence=results.sequence + 1)
        return True

    def _leave(self) -> None:
        """Hand over the steps played so far, if the others are there to take them."""
        with contextlib.suppress(LeaseExpiredError):
            if self._settle_briefly() and self._report(0):
                self._settle_briefly()
            self._results = Results(lease=self._orders.lease, sequence=self._results.sequence + 1, leaving=True)
            self._report(0)

    def _settle_briefly(self) -> bool:
        self._courier.hurry()
        deadline = time.monotonic() + FAREWELL_SECONDS
        while not (settled := self._courier.settle(0.05)) and time.monotonic() < deadline:
            pass
        return bool(settled)


def run(shell: Shell, learner_address: str | None, offered: Sequence[str], rom: str) -> None:
    """Host games, and train for a learner if there is one."""
    api, sessions = EnvServerApi(), Sessions(offered, rom)
    arcade = ArcadeApi(sessions, is_training=lambda: bool(api.lanes and not shell.waits.waiting_for))
    apis: dict[str, Api] = {
        "EnvServer": (env_server_pb2_grpc.add_EnvServerServicer_to_server, api),
        "Arcade": (env_server_pb2_grpc.add_ArcadeServicer_to_server, arcade),
    }
    with shell.serving(apis):
        if learner_address is None:
            shell.ready()
            shell.waits.until("clients", shell.waits.pause)
            return
        with Membership(shell, learner_address) as membership:
            game = membership.blueprint.settings.game
            sessions.offered.add(game.name)
            sessions.rom = rom or getattr(game, "rom", "")
            while True:
                shift = Shift(shell, membership, api)
                shell.ready()
                try:
                    shift.work()
                except LeaseExpiredError:
                    log.info("The lease expired. Starting new episodes under a new one.")
