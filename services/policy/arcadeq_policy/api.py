"""The policy's public gRPC API."""

from collections.abc import Iterator

import grpc
import numpy as np
from prometheus_client import Counter

from arcadeq.games.observations import NO_ACTION, Observations
from arcadeq.games.screen import to_frame
from arcadeq.service.shell import LATENCY
from arcadeq.v1 import policy_pb2_grpc
from arcadeq.v1.policy_pb2 import Decision, DescribeRequest, Model, Screen
from arcadeq_policy.agent import Agent

ACTIONS = Counter("arcadeq_policy_actions", "Actions chosen.", ["caller"])


class PolicyApi(policy_pb2_grpc.PolicyServicer):
    agent: Agent | None = None
    """Set once it has weights."""

    def Describe(self, request: DescribeRequest, context: grpc.ServicerContext) -> Model:
        agent = self._ready_agent(context)
        game = agent.blueprint.game
        height, width = game.screen_shape
        return Model(
            game=game.name, actions=game.actions, screen_height=height, screen_width=width, version=agent.version
        )

    def Play(self, request_iterator: Iterator[Screen], context: grpc.ServicerContext) -> Iterator[Decision]:
        agent = self._ready_agent(context)
        game = agent.blueprint.game
        height, width = game.screen_shape
        seen, action = Observations(agent.blueprint, lanes=1), NO_ACTION
        frame = np.empty((game.frame_size,) * 2, np.uint8)
        for screen in request_iterator:
            if (screen.height, screen.width, len(screen.rgb)) != (height, width, 3 * height * width):
                context.abort(
                    grpc.StatusCode.INVALID_ARGUMENT,
                    f"A screen of {game.name} is {height} high and {width} wide, in {3 * height * width} bytes of "
                    f"RGB. This one is {screen.height} high and {screen.width} wide, in {len(screen.rgb)} bytes.",
                )
            with LATENCY.labels("play").time():
                to_frame(np.frombuffer(screen.rgb, np.uint8).reshape(height, width, 3), frame)
                seen.add(0, frame, action)
                q_values, version = agent.q_values(seen.stacks, seen.previous_actions)
                action = int(q_values[0].argmax())
            ACTIONS.labels("client").inc()
            yield Decision(
                action=action,
                buttons=game.buttons[action] if game.buttons else None,
                repeat=game.frame_skip,
                q_values=q_values[0].tolist(),
                model_version=version,
            )

    def _ready_agent(self, context: grpc.ServicerContext) -> Agent:
        if self.agent is None:
            context.abort(grpc.StatusCode.UNAVAILABLE, "The policy has no weights yet.")
        return self.agent
