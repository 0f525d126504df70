"""The policy's shell: it follows the learner's weights, and answers env servers in batches."""

import contextlib
import functools
import threading
from collections.abc import Callable

import grpc
import numpy as np
from numpy.typing import NDArray
from prometheus_client import Gauge

from arcadeq.games.game import Pixels
from arcadeq.games.observations import NO_ACTION
from arcadeq.service.membership import Membership
from arcadeq.service.shell import HOST, LATENCY, Shell
from arcadeq.service.waits import Waits
from arcadeq.v1 import policy_pb2, policy_pb2_grpc
from arcadeq.v1.learner_pb2 import WatchWeightsRequest
from arcadeq.v1.wire_pb2 import KIND_ACT
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import records
from arcadeq.wire.sockets import Message, Server
from arcadeq_policy.agent import Agent
from arcadeq_policy.api import ACTIONS, PolicyApi

MAX_REQUESTS_PER_BATCH = 16
VERSION = Gauge("arcadeq_policy_weights_version", "The weights in use.")


def run(shell: Shell, learner_address: str) -> None:
    """Play for a run that is training."""
    api = PolicyApi()
    with shell.serving(policy_pb2.DESCRIPTOR, policy_pb2_grpc.add_PolicyServicer_to_server, api):
        membership = Membership(shell, learner_address)
        agent, loaded = Agent(membership.blueprint), threading.Event()
        shell.waits.in_background(functools.partial(_follow_weights, membership, agent, loaded, shell.waits))
        shell.waits.until("weights", lambda seconds: loaded.wait(seconds) or None)
        api.agent = agent
        with contextlib.closing(Server(shell.identity, HOST)) as server:
            shell.ready(server.address)
            while True:
                requests = [shell.waits.until("env servers", server.receive)]
                while len(requests) < MAX_REQUESTS_PER_BATCH and (request := server.receive(0)):
                    requests.append(request)
                _answer(server, agent, requests)


def serve(shell: Shell, agent: Agent, announce: Callable[[], None]) -> None:
    """Play fixed weights for outside clients."""
    api = PolicyApi()
    api.agent = agent
    VERSION.set(agent.version)
    with shell.serving(policy_pb2.DESCRIPTOR, policy_pb2_grpc.add_PolicyServicer_to_server, api):
        shell.ready()
        announce()
        shell.waits.stop.wait()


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
    if len(stacks) != len(previous) or not len(stacks):
        raise WireError(f"A request has {len(stacks)} stacks and {len(previous)} previous actions.")
    if previous.min() < NO_ACTION or previous.max() >= len(agent.blueprint.game.actions):
        raise WireError(f"A request holds an action that {agent.blueprint.game.name} does not have.")
    return stacks, previous
