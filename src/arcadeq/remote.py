"""`arcadeq/Remote-v0`: a game that an env server hosts, as a Gymnasium environment or a vector of them."""

import contextlib
import json
from typing import Any

import grpc
import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from arcadeq.channel import explained, open_channel
from arcadeq.games.game import GameSpec, Pixels
from arcadeq.images import from_image
from arcadeq.secret import client_token
from arcadeq.v1.env_server_pb2 import OpenRequest, Outcomes, ResetRequest, SessionRequest, StepRequest
from arcadeq.v1.env_server_pb2_grpc import ArcadeStub

_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 15}


class _Session:
    def __init__(
        self, address: str, game: str, lanes: int, timeout: float, token: str | None, settings: dict[str, Any]
    ) -> None:
        self._name, self._timeout, self._lanes = f"The env server at {address}", timeout, lanes
        self._channel = open_channel(address, client_token(token))
        self._stub = ArcadeStub(self._channel)
        request = OpenRequest(game=game, lanes=lanes, settings={key: str(value) for key, value in settings.items()})
        session = self._call(self._stub.Open, request)
        self._id, self.game = session.id, GameSpec.model_validate_json(session.game_json)
        self.observation_space = Box(0, 255, (self.game.frame_size,) * 2, np.uint8)
        self.action_space = Discrete(len(self.game.actions))

    def reset(self, seed: int | None) -> tuple[Pixels, Outcomes, list[dict[str, Any]]]:
        return self._unpack(self._call(self._stub.Reset, ResetRequest(session=self._id, seed=seed)))

    def step(self, actions: list[int]) -> tuple[Pixels, Outcomes, list[dict[str, Any]]]:
        return self._unpack(self._call(self._stub.Step, StepRequest(session=self._id, actions=actions)))

    def render(self) -> Pixels:
        image = self._call(self._stub.Render, SessionRequest(session=self._id))
        return from_image(image, (*self.game.screen_shape, 3)).copy()

    def close(self) -> None:
        if self._id:
            with contextlib.suppress(grpc.RpcError):  # a session that is gone needs no closing
                self._stub.Close(SessionRequest(session=self._id), timeout=self._timeout)
            self._channel.close()
            self._id = ""

    def _call(self, method: Any, request: object) -> Any:
        with explained(self._name):
            return method(request, timeout=self._timeout)

    def _unpack(self, outcomes: Outcomes) -> tuple[Pixels, Outcomes, list[dict[str, Any]]]:
        frames = from_image(outcomes.frames, (self._lanes, *self.observation_space.shape))
        return frames.copy(), outcomes, json.loads(outcomes.infos_json)


class RemoteEnv(gymnasium.Env[Pixels, np.int64]):
    """Further keywords are the `game` settings."""

    metadata = _METADATA

    def __init__(
        self,
        address: str,
        game: str,
        render_mode: str | None = None,
        timeout: float = 60,
        token: str | None = None,
        **settings: Any,
    ) -> None:
        self._session, self.render_mode = _Session(address, game, 1, timeout, token, settings), render_mode
        self.observation_space, self.action_space = self._session.observation_space, self._session.action_space
        self._playing = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Pixels, dict[str, Any]]:
        super().reset(seed=seed)
        frames, _, infos = self._session.reset(seed)
        self._playing = True
        return frames[0], infos[0]

    def step(self, action: np.int64) -> tuple[Pixels, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("No episode is in progress. Call reset() first.")
        frames, outcomes, infos = self._session.step([int(action)])
        self._playing = not (outcomes.terminated[0] or outcomes.truncated[0])
        return frames[0], outcomes.rewards[0], outcomes.terminated[0], outcomes.truncated[0], infos[0]

    def render(self) -> Any:
        return self._session.render() if self.render_mode else None

    def close(self) -> None:
        self._session.close()


class RemoteVectorEnv(VectorEnv[Pixels, NDArray[np.int64], NDArray[Any]]):
    """All lanes step in one call."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self, num_envs: int, address: str, game: str, timeout: float = 60, token: str | None = None, **settings: Any
    ) -> None:
        self._session, self.num_envs = _Session(address, game, num_envs, timeout, token, settings), num_envs
        self.single_observation_space = self._session.observation_space
        self.single_action_space = self._session.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Pixels, dict[str, Any]]:
        if options:
            raise ValueError("A remote vector resets all of its lanes, and takes no options.")
        super().reset(seed=seed)
        frames, _, infos = self._session.reset(seed)
        return frames, self._merge(infos)

    def step(
        self, actions: NDArray[np.int64]
    ) -> tuple[Pixels, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        frames, outcomes, infos = self._session.step(np.asarray(actions).tolist())
        ends = np.array(outcomes.terminated), np.array(outcomes.truncated)
        return frames, np.array(outcomes.rewards), *ends, self._merge(infos)

    def close_extras(self, **_: Any) -> None:
        self._session.close()

    def _merge(self, infos: list[dict[str, Any]]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for lane, info in enumerate(infos):
            merged = self._add_info(merged, info, lane)
        return merged
