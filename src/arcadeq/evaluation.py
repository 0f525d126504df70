"""The evaluation protocol: greedy episodes from the game's start, on seeds that training never uses."""

import hashlib
import math
import statistics
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.games.catalog import open_game
from arcadeq.games.game import Ending, Pixels
from arcadeq.games.lanes import Lanes
from arcadeq.seeds import EpisodeSeeds, Stream

type QFunction = Callable[[Pixels, NDArray[np.int32]], NDArray[np.float32]]

MAX_LANES = 50
Z_95 = statistics.NormalDist().inv_cdf(0.975)


class _Played(NamedTuple):
    results: list[dict[str, Any]]
    distinct: int


def evaluate(
    blueprint: Blueprint, q_values: QFunction, episodes: int, seed: int, traces: bool, reaction_steps: int = 0
) -> dict[str, Any]:
    """Play, and return the report that `arcadeq eval --json` prints.

    Each action takes effect `reaction_steps` after it is chosen. Until the first one does, the player is idle.
    Each of several stages gets all the episodes, exactly as if it were played alone.
    """
    played = {}
    for stage in blueprint.settings.game.each_stage():
        lanes = Lanes(blueprint, [open_game(stage) for _ in range(min(episodes, MAX_LANES))])
        played[stage.name] = _play(lanes, q_values, episodes, seed, traces, reaction_steps)
    results = [result for stage in played.values() for result in stage.results]
    report = {"game": blueprint.game.name, "seed": seed} | _sum_up(
        results, sum(one.distinct for one in played.values())
    )
    if len(played) > 1:
        report["stages"] = {name: _sum_up(*stage) for name, stage in played.items()}
        results = [{"stage": name} | result for name, stage in played.items() for result in stage.results]
    return report | {"episodes": results}


def _play(lanes: Lanes, q_values: QFunction, episodes: int, seed: int, traces: bool, reaction_steps: int) -> _Played:
    seeds = EpisodeSeeds(seed, Stream.EVALUATION)
    results: list[dict[str, Any]] = []
    playing: dict[int, tuple[dict[str, Any], Any, deque[int]]] = {}
    trajectories = set()

    def start(lane: int) -> None:
        results.append({"seed": next(seeds)})
        playing[lane] = results[-1], hashlib.blake2b(), deque([lanes.games[lane].idle_action] * reaction_steps)
        lanes.start(lane, results[-1]["seed"])

    for lane in range(len(lanes.games)):
        start(lane)
    while active := list(playing):
        seen = lanes.observations
        actions = q_values(seen.stacks[active], seen.previous_actions[active]).argmax(1)
        for lane, action in zip(active, actions.tolist(), strict=True):
            result, trajectory, pending = playing[lane]
            pending.append(action)
            _, ending = lanes.step(lane, pending.popleft())
            trajectory.update(lanes.frame.data)
            if ending:
                result |= describe_episode(lanes, lane, ending)
                if traces and (buttons := lanes.games[lane].trace()) is not None:
                    result["buttons"] = buttons
                trajectories.add(trajectory.digest())
                del playing[lane]
                if len(results) < episodes:
                    start(lane)
    return _Played(results, len(trajectories))


def _sum_up(results: list[dict[str, Any]], distinct: int) -> dict[str, Any]:
    returns, clears = [result["return"] for result in results], sum(result["cleared"] for result in results)
    return {
        "mean_return": statistics.fmean(returns),
        "mean_return_interval": mean_interval(returns),
        "clear_rate": clears / len(results),
        "clear_rate_interval": wilson_interval(clears, len(results)),
        "mean_score": statistics.fmean(result["score"] for result in results),
        "distinct_trajectories": distinct,
    }


def describe_episode(lanes: Lanes, lane: int, ending: Ending) -> dict[str, Any]:
    outcome = {"return": round(lanes.returns[lane], 6), "steps": lanes.steps[lane], "cleared": ending.cleared}
    return outcome | {"ending": ending.value} | lanes.games[lane].facts()


def mean_interval(values: list[float]) -> tuple[float, float] | None:
    """The normal 95% interval of a mean. One value has none."""
    if len(values) < 2:
        return None
    mean, margin = statistics.fmean(values), Z_95 * statistics.stdev(values) / math.sqrt(len(values))
    return mean - margin, mean + margin


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a rate. Unlike the normal one, it is not empty at 0% and 100%."""
    centre = (successes + Z_95**2 / 2) / (trials + Z_95**2)
    margin = Z_95 / (trials + Z_95**2) * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    return max(0.0, centre - margin), min(1.0, centre + margin)
