"""A person playing the episodes that an agent is evaluated on."""

import contextlib
from collections.abc import Iterator
from typing import Any

from arcadeq.blueprint import Blueprint
from arcadeq.seeds import EpisodeSeeds, Stream
from arcadeq.viewer.keyboard import Keyboard
from arcadeq.viewer.outputs import Recording, Window
from arcadeq.viewer.seat import Seat


def play_by_hand(
    blueprint: Blueprint, episodes: int, seed: int, window: Window, recording: Recording | None
) -> Iterator[dict[str, Any]]:
    """Yield each episode's result as it ends. One that is given up by closing the window has none."""
    seat, frames_per_second = Seat(blueprint), blueprint.game.frames_per_second
    keyboard, surface, seeds = Keyboard(seat.game), seat.dashboard.surface, EpisodeSeeds(seed, Stream.EVALUATION)
    with (
        recording.showing(surface, frames_per_second) if recording else contextlib.nullcontext(lambda: None) as record,
        window.showing(surface, frames_per_second, keyboard.notice) as present,
        contextlib.suppress(KeyboardInterrupt),  # the video and the results so far are kept
    ):
        for _ in range(episodes):
            seat.start(next(seeds), "move to start")
            record()
            while not keyboard.touched:
                present()
            for _ in seat.play(lambda: (keyboard.take_action(), None)):
                present()
                record()
            yield seat.result
            for _ in range(round(frames_per_second)):  # linger for a second on how it ended
                present()
                record()
            keyboard.forget()
