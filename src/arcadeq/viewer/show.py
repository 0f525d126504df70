"""Agents playing the same episodes, side by side."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pygame

from arcadeq.blueprint import Blueprint
from arcadeq.evaluation import QFunction
from arcadeq.seeds import EpisodeSeeds, Stream
from arcadeq.viewer.dashboard import BACKGROUND
from arcadeq.viewer.outputs import Recording, Window
from arcadeq.viewer.seat import Choice, Seat

MAX_COLUMNS = 3


class Player(NamedTuple):
    title: str
    blueprint: Blueprint
    q_values: QFunction


def show(
    players: Sequence[Player], episodes: int, seed: int, output: Window | Recording
) -> Iterator[list[dict[str, Any]]]:
    """Yield the players' results as each episode ends for all. The episodes start as `eval`'s do for the same seed."""
    seats = [Seat(player.blueprint, player.title) for player in players]
    choosers = [functools.partial(_choose, player, seat) for player, seat in zip(players, seats, strict=True)]
    rows = math.ceil(len(seats) / MAX_COLUMNS)
    columns, (width, height) = math.ceil(len(seats) / rows), seats[0].dashboard.surface.size
    wall = pygame.Surface((columns * width, rows * height))
    wall.fill(BACKGROUND)
    tiles = [(seat.dashboard.surface, (n % columns * width, n // columns * height)) for n, seat in enumerate(seats)]

    frames_per_second, seeds = players[0].blueprint.game.frames_per_second, EpisodeSeeds(seed, Stream.EVALUATION)
    with output.showing(wall, frames_per_second) as present:
        for _ in range(episodes):
            episode_seed = next(seeds)
            for seat in seats:
                seat.start(episode_seed)
            plays = map(Seat.play, seats, choosers, strict=True)
            for _ in itertools.zip_longest(*plays):  # one that is over keeps its last frame
                wall.blits(tiles, doreturn=False)
                present()
            yield [seat.result for seat in seats]
            for _ in range(round(frames_per_second)):  # linger for a second on how it ended
                present()


def _choose(player: Player, seat: Seat) -> Choice:
    values = player.q_values(seat.observations.stacks, seat.observations.previous_actions)[0]
    return int(values.argmax()), values
