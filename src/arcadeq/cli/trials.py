"""Many evaluations, spread over the cores."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import loky
import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.cli.agents import agent_of
from arcadeq.evaluation import evaluate
from arcadeq.games.catalog import describe
from arcadeq.games.game import Pixels
from arcadeq.runs.checkpoints import WEIGHTS, Checkpoint
from arcadeq.seeds import Stream, generator
from arcadeq.settings.resolve import Values, for_evaluation
from arcadeq.settings.schema import Settings

MAX_WORKERS = 16
"""Each holds its own copy of torch."""


@dataclass(frozen=True)
class Trial:
    name: str
    checkpoint: Checkpoint
    changes: Values
    episodes: int
    seed: int
    reaction_steps: int = 0
    at_random: bool = False
    """Play the checkpoint's game with uniformly random actions instead."""
    traces: bool = False

    @property
    def settings(self) -> Settings:
        return for_evaluation(self.checkpoint.state.blueprint.settings, self.changes)

    def fingerprint(self) -> str:
        """Equal for trials that play the same episodes."""
        player = "random" if self.at_random else self.checkpoint.state.sha256[WEIGHTS]
        game = self.settings.game.model_dump_json(exclude={"rom"})
        return hashlib.sha256(repr((player, game, self.episodes, self.seed, self.reaction_steps)).encode()).hexdigest()

    def play(self) -> dict[str, Any]:
        """What `arcadeq eval --json` prints."""
        protocol = self.episodes, self.seed, self.traces, self.reaction_steps
        if not self.at_random:
            agent = agent_of(self.checkpoint, self.changes)
            return evaluate(agent.blueprint, lambda *seen: agent.q_values(*seen)[0], *protocol)
        blueprint = Blueprint(settings=self.settings, game=self.checkpoint.state.blueprint.game)
        chance = generator(self.seed, Stream.EXPLORATION)

        def noise(stacks: Pixels, _: NDArray[np.int32]) -> NDArray[np.float32]:
            return chance.random((len(stacks), len(blueprint.game.actions)), np.float32)

        return evaluate(blueprint, noise, *protocol)


def play_all(trials: Sequence[Trial]) -> Iterator[dict[str, Any]]:
    """Each trial's report, in order. The number of cores changes no result."""
    if not trials:
        return
    for trial in trials:
        describe(trial.settings.game)  # refuses a game that cannot be played here
    cores = int(trials[0].changes.get("compute.cores", 0)) or loky.cpu_count()
    workers = min(cores, len(trials), MAX_WORKERS)
    pool = loky.ProcessPoolExecutor(workers) if workers > 1 else None
    try:
        reports = (pool.map if pool else map)(Trial.play, trials)
        for number, (trial, report) in enumerate(zip(trials, reports, strict=True), 1):
            print(f"{trial.name}: played {trial.episodes:,} episodes ({number} of {len(trials)})", file=sys.stderr)
            yield report
    finally:
        if pool:
            pool.shutdown(kill_workers=True)
