"""Games hosted for outside clients. They share no state with the training lanes."""

import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arcadeq.errors import ArcadeqError
from arcadeq.games.catalog import open_game
from arcadeq.games.environment import Environment, environment_settings
from arcadeq.games.game import Pixels
from arcadeq.settings.games import canonical_name

MAX_SESSIONS, MAX_LANES = 64, 256
IDLE_SECONDS = 600.0
_SERVER_SIDE = {"name", "rom", "emulator"}

Outcome = tuple[Pixels, float, bool, bool, dict[str, Any]]


class NotOfferedError(ArcadeqError):
    pass


class FullError(ArcadeqError):
    pass


class NoSessionError(ArcadeqError):
    pass


class Session:
    def __init__(self, lanes: list[Environment]) -> None:
        self.lanes, self.used_at = lanes, time.monotonic()
        self._ended: list[bool] | None = None

    def reset(self, seed: int | None) -> list[Outcome]:
        self._ended = [False] * len(self.lanes)
        return [_restart(lane, None if seed is None else seed + index) for index, lane in enumerate(self.lanes)]

    def step(self, actions: Sequence[int]) -> list[Outcome]:
        known, ended = len(self.lanes[0].game.spec.actions), self._started()
        if len(actions) != len(self.lanes) or not all(0 <= action < known for action in actions):
            raise ArcadeqError(f"Expected one action from 0 to {known - 1} for each of {len(self.lanes)} lanes.")
        outcomes = [
            _restart(lane, None) if over else lane.step(np.int64(action))
            for lane, action, over in zip(self.lanes, actions, ended, strict=True)
        ]
        self._ended = [terminated or truncated for _, _, terminated, truncated, _ in outcomes]
        return outcomes

    def render(self) -> Pixels:
        self._started()
        return self.lanes[0].game.screen()

    def _started(self) -> list[bool]:
        if self._ended is None:
            raise ArcadeqError("Reset the session first.")
        return self._ended


def _restart(lane: Environment, seed: int | None) -> Outcome:
    frame, info = lane.reset(seed=seed)
    return frame, 0.0, False, False, info


class Sessions:
    def __init__(self, offered: Sequence[str], rom: str) -> None:
        self.offered, self.rom = {canonical_name(name) for name in offered}, rom
        self._sessions: dict[str, Session] = {}

    def open(self, game: str, lanes: int, settings: Mapping[str, str]) -> tuple[str, Session]:
        name = canonical_name(game)
        # Making a Gymnasium game imports modules, so only the operator may name one.
        if name.startswith("gym:") and name not in self.offered:
            raise NotOfferedError(f"This server does not offer {name}. Its operator can, with --offer.")
        if fixed := _SERVER_SIDE & set(settings):
            raise NotOfferedError(f"A client cannot set game.{min(fixed)}.")
        if not 1 <= lanes <= MAX_LANES:
            raise ArcadeqError(f"Expected 1 to {MAX_LANES} lanes, but got {lanes}.")
        rules = environment_settings(name, {**settings, "rom": self.rom} if name.startswith("mario") else settings)
        self._expire()
        busy = sum(len(session.lanes) for session in self._sessions.values())
        if len(self._sessions) >= MAX_SESSIONS or busy + lanes > MAX_LANES:
            raise FullError(
                f"This server hosts up to {MAX_SESSIONS} sessions and {MAX_LANES} lanes, "
                f"and has {len(self._sessions)} and {busy}."
            )
        key = secrets.token_urlsafe()
        self._sessions[key] = Session([Environment(open_game(rules), None) for _ in range(lanes)])
        return key, self._sessions[key]

    def find(self, key: str) -> Session:
        self._expire()
        if (session := self._sessions.get(key)) is None:
            raise NoSessionError(f"This session was closed, or expired after {IDLE_SECONDS:.0f} idle seconds.")
        session.used_at = time.monotonic()
        return session

    def close(self, key: str) -> None:
        self._sessions.pop(key, None)

    def _expire(self) -> None:
        earliest = time.monotonic() - IDLE_SECONDS
        self._sessions = {key: session for key, session in self._sessions.items() if session.used_at > earliest}
