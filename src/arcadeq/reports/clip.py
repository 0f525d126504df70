"""A short video of an agent, small enough to put inside a page."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import pygame

from arcadeq.blueprint import Blueprint
from arcadeq.evaluation import QFunction
from arcadeq.games.catalog import open_game
from arcadeq.games.lanes import Lanes
from arcadeq.seeds import EpisodeSeeds, Stream
from arcadeq.viewer.outputs import Recording

MAX_SECONDS, MAX_SIDE, FRAMES_PER_SECOND = 30, 400, 30


class Clip(NamedTuple):
    mp4: bytes
    outcome: str


def film(blueprint: Blueprint, q_values: QFunction) -> Clip:
    """The start of the first episode that `eval` would play."""
    game, (height, width) = open_game(blueprint.settings.game), blueprint.game.screen_shape
    lanes, scale = Lanes(blueprint, [game]), min(1, MAX_SIDE / max(height, width))
    surface = pygame.Surface([2 * max(1, round(side * scale / 2)) for side in (width, height)])  # even, for H.264
    rate = game.spec.frames_per_second
    stride, frames, ending = max(1, round(rate / FRAMES_PER_SECOND)), 0, None

    def draw() -> None:
        screen = pygame.image.frombuffer(game.screen().data, (width, height), "RGB")
        surface.blit(pygame.transform.smoothscale(screen, surface.size))
        present()

    def count_frame() -> None:
        nonlocal frames
        if (frames := frames + 1) % stride == 0:
            draw()

    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch, "clip.mp4")
        with Recording(video).showing(surface, rate / stride) as present:
            lanes.start(0, next(EpisodeSeeds(0, Stream.EVALUATION)))
            game.on_frame = count_frame
            while ending is None and frames < MAX_SECONDS * rate:
                seen = lanes.observations
                _, ending = lanes.step(0, int(q_values(seen.stacks, seen.previous_actions).argmax()))
            for _ in range(round(rate / stride)):  # linger for a second before it loops
                draw()
        outcome = f"{ending or 'still playing'} after {frames / rate:.0f} s, score {game.facts()['score']:,.0f}"
        return Clip(video.read_bytes(), outcome)
