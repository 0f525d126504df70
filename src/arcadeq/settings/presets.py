"""Named bundles of settings."""

from collections.abc import Mapping
from typing import Any


class PerGame(dict[str, Any]):
    """A preset's value for each family of games. For one that it does not name, the preset leaves the setting alone."""


def for_game(values: Mapping[str, Any], family: str) -> dict[str, Any]:
    """The values, with each `PerGame` decided."""
    return {
        key: value[family] if isinstance(value, PerGame) else value
        for key, value in values.items()
        if not isinstance(value, PerGame) or family in value
    }


GAME_DEFAULTS: dict[str, dict[str, Any]] = {
    "mario": {},
    "plane": {
        "actor.lanes": 16,
        "actor.epsilon_steps": 20_000,
        "actor.random_hold": 1,
        "replay.capacity": 100_000,
        "replay.min_size": 2_000,
        "replay.samples_per_insert": 4,
        "learner.reward_scale": 0.2,
    },
    "gym": {
        "actor.random_hold": 1,
        "replay.samples_per_insert": 4,
        "learner.discount": 0.99,
        "learner.n_step": 3,
        "learner.reward_scale": 1,
        "learner.reward_clip": 1,
    },
}

DEFAULT_STEPS = {"mario": 1_500_000, "plane": 150_000, "gym": 2_000_000}
"""The budget of a run that is given none."""

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # The Nature network with the usual additions: double Q, a dueling head and priorities.
    "nature": {
        "agent.network": "nature",
        "replay.prioritized": True,
        "learner.double_q": True,
        "learner.advantage_learning": 0,
        "learner.learning_rate": 2.5e-4,
        "learner.target_interval": 250,
    },
}
