"""The env server's own gRPC API: its status, and a view of a lane."""

import queue
import time
from collections import deque
from collections.abc import Iterator

import cv2
import grpc

from arcadeq.games.game import Pixels
from arcadeq.games.lanes import Lanes
from arcadeq.service.shell import MAX_CALLS
from arcadeq.v1 import env_server_pb2_grpc
from arcadeq.v1.env_server_pb2 import EnvServerStatus, EnvServerStatusRequest, View, WatchRequest

VIEWS_PER_SECOND = 30
IDLE_SECONDS = 5.0


class EnvServerApi(env_server_pb2_grpc.EnvServerServicer):
    def __init__(self) -> None:
        self.status = EnvServerStatus()
        self.lanes: Lanes | None = None
        self._watchers: deque[tuple[int, queue.SimpleQueue[tuple[Pixels, View]]]] = deque(maxlen=MAX_CALLS)

    def GetStatus(self, request: EnvServerStatusRequest, context: grpc.ServicerContext) -> EnvServerStatus:
        return self.status

    def Watch(self, request: WatchRequest, context: grpc.ServicerContext) -> Iterator[View]:
        if self.lanes is None:
            context.abort(grpc.StatusCode.UNAVAILABLE, "This env server is not training.")
        count, game_json = len(self.lanes.games), self.lanes.games[0].spec.model_dump_json()
        if not -count <= request.lane < count:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, f"Its lanes go from 0 to {count - 1}.")
        mailbox: queue.SimpleQueue[tuple[Pixels, View]] = queue.SimpleQueue()
        self._watchers.append((request.lane, mailbox))
        while context.is_active():
            try:
                screen, view = mailbox.get(timeout=IDLE_SECONDS)
            except queue.Empty:
                context.abort(grpc.StatusCode.UNAVAILABLE, "It is not playing: its run is finished or held up.")
            view.png = cv2.imencode(".png", cv2.cvtColor(screen, cv2.COLOR_RGB2BGR))[1].tobytes()
            view.game_json, game_json = game_json, ""
            yield view
            time.sleep(1 / VIEWS_PER_SECOND)
            self._watchers.append((request.lane, mailbox))

    def show_watchers(self, lanes: Lanes) -> None:
        """Called between steps, when no game is half-way through one. With no watcher it does nothing."""
        while self._watchers:
            lane, mailbox = self._watchers.popleft()
            game, action = lanes.games[lane], lanes.observations.previous_actions[lane]
            view = View(
                action=action, score=game.facts()["score"], game_return=lanes.returns[lane], steps=lanes.steps[lane]
            )
            mailbox.put((game.screen(), view))
