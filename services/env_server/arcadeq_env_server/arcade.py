"""The gRPC API of hosted games."""

import contextlib
import json
import threading
import time
from collections.abc import Callable, Iterator

import grpc

from arcadeq.images import to_image
from arcadeq.service.shell import refusing
from arcadeq.v1 import env_server_pb2_grpc
from arcadeq.v1.env_server_pb2 import Closed, OpenRequest, Outcomes, ResetRequest, Session, SessionRequest, StepRequest
from arcadeq.v1.policy_pb2 import Image
from arcadeq_env_server.sessions import FullError, NoSessionError, NotOfferedError, Outcome, Sessions

SHARE_WHILE_TRAINING = 0.1
"""The share of the process's time that hosted games get while its lanes train."""
MAX_PAUSE_SECONDS = 1.0  # opening a game can be slow, and must not lock the others out


class ArcadeApi(env_server_pb2_grpc.ArcadeServicer):
    def __init__(self, sessions: Sessions, is_training: Callable[[], bool]) -> None:
        self._sessions, self._is_training = sessions, is_training
        self._lock, self._next_turn = threading.Lock(), 0.0

    def Open(self, request: OpenRequest, context: grpc.ServicerContext) -> Session:
        with self._turn(context):
            key, session = self._sessions.open(request.game, request.lanes, request.settings)
        return Session(id=key, game_json=session.lanes[0].game.spec.model_dump_json())

    def Reset(self, request: ResetRequest, context: grpc.ServicerContext) -> Outcomes:
        with self._turn(context):
            return _pack(self._sessions.find(request.session).reset(request.seed if request.HasField("seed") else None))

    def Step(self, request: StepRequest, context: grpc.ServicerContext) -> Outcomes:
        with self._turn(context):
            return _pack(self._sessions.find(request.session).step(request.actions))

    def Render(self, request: SessionRequest, context: grpc.ServicerContext) -> Image:
        with self._turn(context):
            return to_image(self._sessions.find(request.session).render())

    def Close(self, request: SessionRequest, context: grpc.ServicerContext) -> Closed:
        with self._turn(context):
            self._sessions.close(request.session)
        return Closed()

    @contextlib.contextmanager
    def _turn(self, context: grpc.ServicerContext) -> Iterator[None]:
        with (
            self._lock,
            refusing(context),
            refusing(context, NoSessionError, grpc.StatusCode.NOT_FOUND),
            refusing(context, NotOfferedError, grpc.StatusCode.PERMISSION_DENIED),
            refusing(context, FullError, grpc.StatusCode.RESOURCE_EXHAUSTED),
        ):
            if self._is_training():
                time.sleep(max(0, self._next_turn - time.monotonic()))
            began = time.thread_time()
            yield
            pause = (time.thread_time() - began) * (1 / SHARE_WHILE_TRAINING - 1)
            self._next_turn = time.monotonic() + min(pause, MAX_PAUSE_SECONDS)


def _pack(outcomes: list[Outcome]) -> Outcomes:
    frames, rewards, terminated, truncated, infos = zip(*outcomes, strict=True)
    return Outcomes(
        frames=to_image(frames),
        rewards=rewards,
        terminated=terminated,
        truncated=truncated,
        infos_json=json.dumps(infos),
    )
