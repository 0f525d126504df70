"""The env server's core: actions in; observations, chunks and finished episodes out."""

import itertools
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
from arcadeq.settings.games import GameSettings
from arcadeq.v1.learner_pb2 import Episode
from arcadeq.wire import frames
from arcadeq.wire.layouts import FIRST, MIDDLE, ROW, TERMINAL, TRUNCATED
from arcadeq_env_server.coach import Coach
from arcadeq_env_server.drills import Drill
from arcadeq_env_server.exploration import Explorer


class Actor:
    """Training lanes come first. Greedy lanes follow: they play the evaluation protocol and make no rows."""

    def __init__(self, blueprint: Blueprint, lease: int) -> None:
        game, actor, seed = blueprint.settings.game, blueprint.settings.actor, blueprint.settings.run.seed
        stages = game.each_stage()
        rules = [stages[0]] * actor.lanes + [stages[0].for_evaluation()] * actor.greedy_lanes
        self._names_stages = len(stages) > 1
        self._greedy_stages = itertools.cycle([stage.for_evaluation() for stage in stages])
        self.lanes = Lanes(blueprint, [open_game(settings) for settings in rules])
        self.observations, self.training_lanes = self.lanes.observations, actor.lanes
        self._training_seeds = EpisodeSeeds(seed, Stream.TRAINING, lease)
        self._greedy_seeds = EpisodeSeeds(seed, Stream.GREEDY, lease)
        random = generator(seed, Stream.EXPLORATION, lease)
        self._explorer = Explorer(actor.lanes, len(blueprint.game.actions), actor.random_hold, random)
        self.coach = Coach(blueprint.settings, random)
        self._drills: dict[int, Drill] = {}
        self._rows: list[tuple[int, int, bool, int, float]] = []
        self._frames: list[bytes] = []
        self._episodes: list[Episode] = []
        for lane in range(actor.lanes):
            self._start_training(lane)
        for lane in range(actor.lanes, len(rules)):
            self._start_greedy(lane)

    def step(self, greedy_actions: NDArray[np.int32], epsilons: Sequence[float], most_steps: int) -> int:
        """Step every lane, but at most `most_steps` training lanes. Return how many of those."""
        actions = self._explorer.choose(greedy_actions[: self.training_lanes], epsilons)[:most_steps]
        for lane, proposed in enumerate(actions.tolist()):
            drill = self._drills[lane]
            action = drill.act(proposed)
            reward, ending = drill.judge(self.lanes.games[lane], action, *self.lanes.step(lane, action))
            if not math.isfinite(reward):
                raise ArcadeqError(f"{self.lanes.games[lane].spec.name} gave a reward of {reward}.")
            if ending is None:
                self._record(lane, MIDDLE, action, reward)
            else:
                self._record(lane, TERMINAL if ending.terminal else TRUNCATED, action, reward)
                if not drill.scripted:
                    self._finish(
                        lane, ending, Episode(epsilon=epsilons[lane], from_snapshot=drill.snapshot is not None)
                    )
                self._start_training(lane)
        for lane in range(self.training_lanes, len(greedy_actions)):
            _, ending = self.lanes.step(lane, int(greedy_actions[lane]))
            if ending:
                self._finish(lane, ending, Episode(greedy=True))
                self._start_greedy(lane)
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
        self._drills.pop(lane, None)
        drill = self._drills[lane] = self.coach.plan(self._drills.values())
        self._enter(lane, drill.rules)
        if drill.snapshot is None:
            self.lanes.start(lane, next(self._training_seeds))
        else:
            self.lanes.resume(lane, drill.snapshot, None if drill.scripted else next(self._training_seeds))
        self._explorer.release(lane)
        self._record(lane, FIRST, NO_ACTION, 0.0)

    def _start_greedy(self, lane: int) -> None:
        self._enter(lane, next(self._greedy_stages))
        self.lanes.start(lane, next(self._greedy_seeds))

    def _enter(self, lane: int, rules: GameSettings) -> None:
        if self._names_stages and self.lanes.games[lane].spec.name != rules.name:
            self.lanes.games[lane] = open_game(rules)

    def _record(self, lane: int, position: int, action: int, reward: float) -> None:
        self._rows.append((lane, position, self._drills[lane].imitated, action, reward))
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
                stage=self.lanes.games[lane].spec.name if self._names_stages else "",
            )
        )
        self._episodes.append(episode)
