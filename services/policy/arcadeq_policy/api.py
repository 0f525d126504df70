"""The policy's public gRPC API."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
from prometheus_client import Counter

from arcadeq.blueprint import Blueprint
from arcadeq.errors import ArcadeqError
from arcadeq.games.game import Pixels
from arcadeq.games.observations import NO_ACTION, Observations
from arcadeq.games.position import pictures, write_positions
from arcadeq.games.screen import to_frame
from arcadeq.games.simplify import simplify
from arcadeq.images import from_image
from arcadeq.service.shell import LATENCY, refusing
from arcadeq.v1 import policy_pb2, policy_pb2_grpc
from arcadeq.v1.policy_pb2 import Decision, Decisions, DescribeRequest, Image, Model, Observation
from arcadeq_policy.agent import Agent
from arcadeq_policy.checks import check_channel_order, check_positions, check_previous_actions

MAX_BATCH = 1024
MAX_EPISODES = 400
"""Each holds one of the server's calls, and health checks need some too."""
ACTIONS = Counter("arcadeq_policy_actions", "Actions chosen.", ["caller"])
_CLIENT_ACTIONS, _QUERY_LATENCY = ACTIONS.labels("client"), LATENCY.labels("query")


def _on_threads[Method](count: int) -> Callable[[Method], Method]:
    """Serve a method on a few threads of its own. Further calls queue unread, and do not fight for the GIL."""

    def assign(method: Method) -> Method:
        method.experimental_thread_pool = ThreadPoolExecutor(count)  # type: ignore[attr-defined]
        return method

    return assign


class PolicyApi(policy_pb2_grpc.PolicyServicer):
    def __init__(self) -> None:
        self.agent: Agent | None = None
        """Set once it has weights."""
        self._episodes = threading.Semaphore(MAX_EPISODES)

    def Describe(self, request: DescribeRequest, context: grpc.ServicerContext) -> Model:
        agent = self._ready_agent(context)
        game = agent.blueprint.game
        return Model(
            game=game.name,
            actions=game.actions,
            screen_shape=(*game.screen_shape, 3),
            observation_shape=agent.blueprint.pictures_shape,
            version=agent.version,
            needs_position=agent.blueprint.settings.agent.position,
        )

    def Play(self, request_iterator: Iterator[Image], context: grpc.ServicerContext) -> Iterator[Decision]:
        agent = self._ready_agent(context)
        if not self._episodes.acquire(blocking=False):
            context.abort(
                grpc.StatusCode.RESOURCE_EXHAUSTED, f"This policy plays up to {MAX_EPISODES} episodes at once."
            )
        if not context.add_callback(self._episodes.release):  # the caller has gone already
            self._episodes.release()
        game = agent.blueprint.game
        seen, action = Observations(agent.blueprint, lanes=1), NO_ACTION
        picture = np.empty((1, 1, game.frame_size, game.frame_size), np.uint8)
        with refusing(context):
            for image in request_iterator:
                screen = from_image(image, (*game.screen_shape, 3), game.screen_shape)
                if action == NO_ACTION:
                    check_channel_order(screen, game)
                to_frame(screen, picture[0, 0])
                seen.add(0, _framed(agent.blueprint, picture, _position(image))[0, 0], action)
                [decision] = _decide(agent, seen.stacks, [action])
                action = decision.action
                yield decision

    @_on_threads(16)
    def Act(self, request: Observation, context: grpc.ServicerContext) -> Decision:
        agent = self._ready_agent(context)
        previous = request.previous_action if request.HasField("previous_action") else NO_ACTION
        with refusing(context):
            stacks = from_image(request.frames, agent.blueprint.pictures_shape)[None]
            return _decide(agent, _framed(agent.blueprint, stacks, _position(request)), [previous])[0]

    @_on_threads(3)
    def ActBatch(self, request: policy_pb2.Observations, context: grpc.ServicerContext) -> Decisions:
        agent = self._ready_agent(context)
        count = request.frames.shape[0] if request.frames.shape else 0
        with refusing(context):
            if not 1 <= count <= MAX_BATCH:
                raise ArcadeqError(f"Expected a batch of 1 to {MAX_BATCH:,} observations, but got {count:,}.")
            stacks = from_image(request.frames, (count, *agent.blueprint.pictures_shape))
            stacks = _framed(agent.blueprint, stacks, request.positions[:])
            return Decisions(decisions=_decide(agent, stacks, request.previous_actions[:] or [NO_ACTION] * count))

    def _ready_agent(self, context: grpc.ServicerContext) -> Agent:
        if self.agent is None:
            context.abort(grpc.StatusCode.UNAVAILABLE, "The policy has no weights yet. Try again in a moment.")
        return self.agent


def _position(request: Image | Observation) -> list[int]:
    return [request.position] if request.HasField("position") else []


def _framed(blueprint: Blueprint, stacks: Pixels, positions: Sequence[int]) -> Pixels:
    """Stacks of the agent's frames, from stacks of a client's pictures."""
    simple = simplify(blueprint.settings.agent, stacks.reshape(-1, *stacks.shape[2:]))
    stacks = simple.reshape(*stacks.shape[:2], *simple.shape[1:])
    if not blueprint.settings.agent.position:
        return stacks
    check_positions(positions, len(stacks), blueprint.game)
    frames = np.zeros((*stacks.shape[:2], *blueprint.stack_shape[1:]), np.uint8)
    pictures(frames)[:] = stacks
    write_positions(frames[:, -1], positions)
    return frames


def _decide(agent: Agent, stacks: Pixels, previous_actions: Sequence[int]) -> list[Decision]:
    game, began = agent.blueprint.game, time.perf_counter()
    check_previous_actions(previous_actions, len(stacks), game)
    q_values, version = agent.q_values(stacks, np.array(previous_actions, np.int32))
    _QUERY_LATENCY.observe(time.perf_counter() - began)
    _CLIENT_ACTIONS.inc(len(stacks))
    decisions = []
    for values in q_values.tolist():
        action = values.index(max(values))  # numpy's argmax would hand over the GIL, once for each request
        buttons = game.buttons[action] if game.buttons else None
        decisions.append(
            Decision(action=action, buttons=buttons, repeat=game.frame_skip, q_values=values, model_version=version)
        )
    return decisions
