"""The policy's shell: it follows the learner's weights, and answers env servers in batches."""

import contextlib
import functools
import logging
import threading
from collections.abc import Callable

import grpc
import numpy as np
from numpy.typing import NDArray
from prometheus_client import Gauge

from arcadeq.errors import ArcadeqError
from arcadeq.games.game import Pixels
from arcadeq.runs.checkpoints import WEIGHTS, Checkpoints
from arcadeq.service.membership import Membership
from arcadeq.service.shell import LATENCY, Shell
from arcadeq.service.waits import Waits
from arcadeq.v1 import policy_pb2_grpc
from arcadeq.v1.learner_pb2 import WatchWeightsRequest
from arcadeq.v1.wire_pb2 import KIND_ACT
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import records
from arcadeq.wire.sockets import Message, Server
from arcadeq_policy.agent import Agent
from arcadeq_policy.api import ACTIONS, PolicyApi
from arcadeq_policy.checks import check_previous_actions

MAX_REQUESTS_PER_BATCH = 16
VERSION = Gauge("arcadeq_policy_weights_version", "The weights in use.")
log = logging.getLogger(__name__)


def run(shell: Shell, learner_address: str) -> None:
    """Play for a run that is training."""
    api = PolicyApi()
    with _serving(shell, api), Membership(shell, learner_address) as membership, shell.open_data_socket() as server:
        agent, loaded = Agent(membership.blueprint), threading.Event()
        shell.waits.in_background(functools.partial(_follow_weights, membership, agent, loaded, shell.waits))
        shell.waits.until("weights", lambda seconds: loaded.wait(seconds) or None)
        api.agent = agent
        shell.ready(server)
        while True:
            requests = [shell.waits.until("env servers", server.receive)]
            while len(requests) < MAX_REQUESTS_PER_BATCH and (request := server.receive(0)):
                requests.append(request)
            _answer(server, agent, requests)


def serve(shell: Shell, agent: Agent, checkpoints: Checkpoints, which: str, announce: Callable[[], None]) -> None:
    """Play a run's checkpoints for outside clients. `which` is a kind to follow, or one checkpoint's name."""
    api, served = PolicyApi(), ""
    api.agent = agent

    def newer_checkpoint(pause: float) -> str | None:
        shell.waits.pause(pause)
        return next((name for name in checkpoints.names(which)[:1] if name != served), None)

    with _serving(shell, api):
        shell.ready()
        announce()
        while True:
            VERSION.set(agent.version)
            served = shell.waits.until("a newer checkpoint", newer_checkpoint)
            try:
                if checkpoint := checkpoints.load(served):
                    ours, theirs = agent.blueprint, checkpoint.state.blueprint
                    if (theirs.game, theirs.settings.agent) != (ours.game, ours.settings.agent):
                        raise ArcadeqError(f"{served} is for another game or network.")
                    agent.load(checkpoint.files[WEIGHTS], checkpoint.state.weights_version)
            except ArcadeqError as error:
                log.warning("%s Version %d stays in use.", error, agent.version)


def _serving(shell: Shell, api: PolicyApi) -> contextlib.AbstractContextManager[None]:
    return shell.serving({"Policy": (policy_pb2_grpc.add_PolicyServicer_to_server, api)})


def _follow_weights(membership: Membership, agent: Agent, loaded: threading.Event, waits: Waits) -> None:
    while not waits.stop.is_set():
        pieces = []
        try:
            for piece in membership.learner.WatchWeights(WatchWeightsRequest()):
                pieces.append(piece.data)
                if piece.last:
                    agent.load(b"".join(pieces), piece.version)
                    VERSION.set(piece.version)
                    loaded.set()
                    pieces = []
        except grpc.RpcError:
            waits.pause(0.5)  # the learner is away, so the weights that we have stay in use


@LATENCY.labels("act").time()
def _answer(server: Server, agent: Agent, requests: list[Message]) -> None:
    accepted = []
    for request in requests:
        with server.refusing(request):
            accepted.append((request, *_observations(agent, request)))
    if not accepted:
        return
    askers, stacks, previous_actions = zip(*accepted, strict=True)
    joined = stacks[0] if len(stacks) == 1 else np.concatenate(stacks)
    q_values, version = agent.q_values(joined, np.concatenate(previous_actions))
    actions = q_values.argmax(1).astype(np.int32)
    ACTIONS.labels("env-server").inc(len(actions))
    for request, asked in zip(askers, stacks, strict=True):
        server.reply(request, actions[: len(asked)], weights_version=version)
        actions = actions[len(asked) :]


def _observations(agent: Agent, request: Message) -> tuple[Pixels, NDArray[np.int32]]:
    if request.header.kind != KIND_ACT or len(request.buffers) != 2:
        raise WireError("A policy takes only requests for actions.")
    stacks = records(request.buffers[0], np.uint8, agent.blueprint.stack_shape)
    previous = records(request.buffers[1], np.int32)
    check_previous_actions(previous.tolist(), len(stacks), agent.blueprint.game)
    return stacks, previous
