"""The env server's core: actions in; observations, chunks and finished episodes out."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.errors import ArcadeqError
from arcadeq.games.catalog import open_game
from arcadeq.games.game import Ending
from arcadeq.games.lanes import Lanes
from arcadeq.games.observations import NO_ACTION
from arcadeq.seeds import EpisodeSeeds, Stream, generator
from arcadeq.v1.learner_pb2 import Episode
from arcadeq.wire import frames
from arcadeq.wire.layouts import FIRST, MIDDLE, ROW, TERMINAL, TRUNCATED
from arcadeq_env_server.exploration import Explorer
from arcadeq_env_server.starts import Starts


class Actor:
    """Training lanes come first. Greedy lanes follow: they play the evaluation protocol and make no rows."""

    def __init__(self, blueprint: Blueprint, lease: int) -> None:
        game, actor, seed = blueprint.settings.game, blueprint.settings.actor, blueprint.settings.run.seed
        rules = [game] * actor.lanes + [game.for_evaluation()] * actor.greedy_lanes
        self.lanes = Lanes(blueprint, [open_game(settings) for settings in rules])
        self.observations, self.training_lanes = self.lanes.observations, actor.lanes
        self._training_seeds = EpisodeSeeds(seed, Stream.TRAINING, lease)
        self._greedy_seeds = EpisodeSeeds(seed, Stream.GREEDY, lease)
        random = generator(seed, Stream.EXPLORATION, lease)
        self._explorer = Explorer(actor.lanes, len(blueprint.game.actions), actor.random_hold, random)
        self._starts, self._from_snapshot = Starts(actor.snapshot_starts, random), [False] * actor.lanes
        self._rows: list[tuple[int, int, int, float]] = []
        self._frames: list[bytes] = []
        self._episodes: list[Episode] = []
        for lane in range(actor.lanes):
            self._start_training(lane)
        for lane in range(actor.lanes, len(rules)):
            self.lanes.start(lane, next(self._greedy_seeds))

    def step(self, greedy_actions: NDArray[np.int32], epsilons: Sequence[float], most_steps: int) -> int:
        """Step every lane, but at most `most_steps` training lanes. Return how many of those."""
        actions = self._explorer.choose(greedy_actions[: self.training_lanes], epsilons)[:most_steps]
        for lane, action in enumerate(actions.tolist()):
            reward, ending = self.lanes.step(lane, action)
            if not math.isfinite(reward):
                raise ArcadeqError(f"{self.lanes.games[lane].spec.name} gave a reward of {reward}.")
            if ending is None:
                self._record(lane, MIDDLE, action, reward)
                self._starts.visit(lane, self.lanes.games[lane])
            else:
                self._record(lane, TERMINAL if ending.terminal else TRUNCATED, action, reward)
                self._finish(lane, ending, Episode(epsilon=epsilons[lane], from_snapshot=self._from_snapshot[lane]))
                self._start_training(lane)
        for lane in range(self.training_lanes, len(greedy_actions)):
            _, ending = self.lanes.step(lane, int(greedy_actions[lane]))
            if ending:
                self._finish(lane, ending, Episode(greedy=True))
                self.lanes.start(lane, next(self._greedy_seeds))
        return len(actions)

    def take_chunk(self) -> tuple[bytes, bytes]:
        """The ROW records and packed frames since the last call."""
        chunk = np.array(self._rows, ROW).tobytes(), b"".join(self._frames)
        self._rows, self._frames = [], []
        return chunk

    def take_episodes(self) -> list[Episode]:
        episodes, self._episodes = self._episodes, []
        return episodes

    def _start_training(self, lane: int) -> None:
        snapshot = self._starts.choose(lane)
        self._from_snapshot[lane] = snapshot is not None
        self.lanes.start(lane, next(self._training_seeds), snapshot)
        self._explorer.release(lane)
        self._record(lane, FIRST, NO_ACTION, 0.0)

    def _record(self, lane: int, position: int, action: int, reward: float) -> None:
        self._rows.append((lane, position, action, reward))
        self._frames.append(frames.pack(self.lanes.frame))

    def _finish(self, lane: int, ending: Ending, episode: Episode) -> None:
        facts = self.lanes.games[lane].facts()
        episode.MergeFrom(
            Episode(
                game_return=self.lanes.returns[lane],
                score=facts["score"],
                steps=self.lanes.steps[lane],
                ending=ending,
                cleared=ending.cleared,
                x_pos=facts.get("x_pos"),
            )
        )
        self._episodes.append(episode)
