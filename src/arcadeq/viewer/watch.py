"""A live view of one lane of an env server."""

import contextlib
import itertools
import math
import time
from pathlib import Path

import cv2
import grpc
import numpy as np

from arcadeq.channel import explained, open_channel
from arcadeq.games.game import GameSpec
from arcadeq.v1.env_server_pb2 import WatchRequest
from arcadeq.v1.env_server_pb2_grpc import EnvServerStub
from arcadeq.viewer.dashboard import Dashboard, captions
from arcadeq.viewer.outputs import Recording, Window

FRAMES_PER_SECOND = 30


def watch(address: str, lane: int, record: Path | None, seconds: float | None) -> None:
    """Until the time is up, the window is closed, the user presses Ctrl-C, or the env server stops."""
    output = Recording(record) if record else Window()
    with open_channel(address) as channel:
        views = EnvServerStub(channel).Watch(WatchRequest(lane=lane))
        with explained(f"The env server at {address}"):
            first = next(views)
        dashboard, deadline = (
            Dashboard(GameSpec.model_validate_json(first.game_json)),
            time.monotonic() + (seconds or math.inf),
        )
        with (
            output.showing(dashboard.surface, FRAMES_PER_SECOND) as present,
            contextlib.suppress(KeyboardInterrupt, grpc.RpcError),
        ):
            for view in itertools.chain([first], views):
                screen = np.asarray(cv2.imdecode(np.frombuffer(view.png, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
                dashboard.draw(screen, captions(view.score, view.game_return, view.steps, "live"), view.action, None)
                present()
                if time.monotonic() > deadline:
                    break
