"""Decides what each training episode is for, and in which stage."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from arcadeq.settings.games import MarioSettings
from arcadeq.settings.schema import Settings
from arcadeq.v1.learner_pb2 import Find
from arcadeq_env_server.drills import Demonstration, Drill, Practice, Sortie
from arcadeq_env_server.search import random_actions
from arcadeq_env_server.stage import Stage

DEMONSTRATION_FRAMES = 224
DARE_FRAMES = 96, 48
"""The longest wait before a dare, and its longest hold."""
ROUTE_SHARE = 0.3
"""Of snapshot starts. The network's own states may all be in a dead end."""


class Coach:
    def __init__(self, settings: Settings, random: np.random.Generator) -> None:
        self._game, self._actor, self._random = settings.game, settings.actor, random
        stages = self._game.each_stage() if isinstance(self._game, MarioSettings) else []
        self.stages = {one.name: Stage(one, self._actor, random) for one in stages}
        self._shares: Sequence[float] = ()

    def plan(self, others: Iterable[Drill]) -> Drill:
        """The next episode of a lane, given those of the other lanes."""
        if not self.stages:
            return Drill(self._game)
        actor, random, stages = self._actor, self._random, list(self.stages.values())
        kinds = list(map(type, others))

        def is_short_of(kind: type[Drill], share: float) -> bool:
            return kinds.count(kind) + random.random() < share * actor.lanes  # so that a share of one lane works too

        if (unsolved := [one for one in stages if one.search]) and is_short_of(Sortie, actor.scouts):
            stage = unsolved[random.integers(len(unsolved))]
            assert stage.search
            return Sortie(stage, stage.search)
        stage = stages[random.choice(len(stages), p=self._shares or None)] if stages[1:] else stages[0]
        if is_short_of(Demonstration, actor.guides) and (shown := self._demonstrate(stage)):
            return shown
        return self._practise(stage)

    def follow(self, finds: Iterable[Find], stage_shares: Sequence[float]) -> None:
        """Take in the learner's news."""
        self._shares = list(stage_shares)
        for find in finds:
            self.stages[find.stage].hear(find)
        if searches := [stage.search for stage in self.stages.values() if stage.search]:
            searches[self._random.integers(len(searches))].follow_a_lead()

    def take_finds(self) -> Iterator[Find]:
        for stage in self.stages.values():
            while stage.finds:
                yield stage.finds.popleft()

    def _practise(self, stage: Stage) -> Practice:
        chance = self._random.random
        if chance() >= self._actor.snapshot_starts or not (start := stage.starts.choose()):
            return Practice(stage, None)
        place, snapshot = start
        if stage.route and chance() < ROUTE_SHARE and (waypoint := stage.route.approach(place)):
            snapshot = waypoint.snapshot
        dares = stage.starts.is_before_a_risk(place) and chance() < self._actor.dares
        return Practice(stage, snapshot, self._dare(stage) if dares else ())

    def _dare(self, stage: Stage) -> list[int | None]:
        """One action, held for long. Epsilon hardly ever gives a whole jump, so a risky habit would stay."""
        wait, hold = (int(self._random.integers(frames // stage.settings.frame_skip)) for frames in DARE_FRAMES)
        return [*[None] * wait, *random_actions(self._random, style=0, count=1) * (hold + 1)]

    def _demonstrate(self, stage: Stage) -> Demonstration | None:
        route = stage.route
        if not (route and (place := stage.starts.choose_run_up()) and (start := route.approach(place))):
            return None
        steps = DEMONSTRATION_FRAMES // stage.settings.frame_skip
        return Demonstration(stage, start.snapshot, list(route.actions[start.steps : start.steps + steps]))
