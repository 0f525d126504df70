"""Plays episodes frame by frame onto an output."""

from collections.abc import Iterator
from typing import Any

from arcadeq.blueprint import Blueprint
from arcadeq.evaluation import QFunction, describe_episode
from arcadeq.games.catalog import open_game
from arcadeq.games.lanes import Lanes
from arcadeq.seeds import EpisodeSeeds, Stream
from arcadeq.viewer.dashboard import Dashboard, captions
from arcadeq.viewer.outputs import Recording, Window


def show(
    blueprint: Blueprint, q_values: QFunction, episodes: int, seed: int, output: Window | Recording
) -> Iterator[dict[str, Any]]:
    """Yield each episode's result as it ends. The episodes start as `eval`'s do for the same seed."""
    game, dashboard = open_game(blueprint.settings.game), Dashboard(blueprint.game)
    lanes, seeds = Lanes(blueprint, [game]), EpisodeSeeds(seed, Stream.EVALUATION)

    def draw(note: str = "") -> None:
        text = captions(game.facts()["score"], lanes.returns[0], lanes.steps[0], note)
        dashboard.draw(game.screen(), text, int(values.argmax()), values)
        present()

    game.on_frame = draw
    with output.showing(dashboard.surface, blueprint.game.frames_per_second) as present:
        for _ in range(episodes):
            lanes.start(0, next(seeds))
            ending = None
            while ending is None:
                values = q_values(lanes.observations.stacks, lanes.observations.previous_actions)[0]
                _, ending = lanes.step(0, int(values.argmax()))
            yield describe_episode(lanes, 0, ending)
            for _ in range(round(blueprint.game.frames_per_second)):  # linger for a second on how it ended
                draw(ending.value)
