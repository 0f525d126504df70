"""Asks the policy for the lanes' actions."""

import numpy as np
from numpy.typing import NDArray

from arcadeq.games.observations import Observations
from arcadeq.service.waits import Waits
from arcadeq.v1.wire_pb2 import KIND_ACT, Header
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import records
from arcadeq.wire.sockets import Link, count_refusal

Actions = NDArray[np.int32]


class Oracle:
    def __init__(self, link: Link, seen: Observations, action_count: int, waits: Waits) -> None:
        self._link, self._seen, self._action_count, self._waits = link, seen, action_count, waits
        self.weights_version = 0
        """That of the latest answer."""

    def ask(self, min_weights_version: int) -> Actions:
        """The greedy action of each lane."""

        def from_newer_weights(seconds: float) -> Actions | None:
            self._waits.pause(seconds / 10)
            actions = self._answer(seconds)
            return actions if self.weights_version >= min_weights_version else None

        actions = self._waits.until("the policy", self._answer)
        if self.weights_version >= min_weights_version:
            return actions
        return self._waits.until("newer weights", from_newer_weights)

    def close(self) -> None:
        self._link.close()

    def _answer(self, seconds: float) -> Actions | None:
        if not self._link.busy:
            self._link.send(Header(kind=KIND_ACT), self._seen.stacks, self._seen.previous_actions)
        if not (reply := self._link.receive(seconds)):
            return None
        try:
            actions = records(b"".join(reply.buffers), np.int32)
            if len(actions) != len(self._seen.stacks) or actions.view(np.uint32).max() >= self._action_count:
                raise WireError("The policy's answer is not one of the game's actions for each lane.")
        except WireError as error:
            count_refusal(error)
            return None
        self.weights_version = reply.header.weights_version
        return actions
