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
    "mario": {
        "agent.network": "tiny",
        "agent.silhouettes": True,
        "agent.button_terms": True,
        "agent.value_bins": 32,
        "actor.lanes": 64,
        "actor.epsilon_high": 0.1,
        "actor.epsilon_steps": 30_000,
        "actor.dares": 0.6,
        "actor.refund_falls": True,
        "actor.scouts": 0.5,
        "actor.guides": 0.06,
        "learner.batch_size": 128,
        "learner.learning_rate": 1.5e-3,
        "learner.target_interval": 20,
        "learner.publish_interval": 12,
    },
    "plane": {
        "agent.network": "tiny",
        "agent.value_bins": 32,
        "actor.epsilon_steps": 40_000,
        "replay.capacity": 100_000,
        "replay.min_size": 2_000,
        "replay.samples_per_insert": 1,
        "learner.learning_rate": 1.5e-3,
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

DEFAULT_STEPS = {"mario": 1_000_000, "plane": 250_000, "gym": 2_000_000}
"""The budget of a run that is given none, for each of its stages."""

_PLAIN_NETWORK = {"agent.silhouettes": False, "agent.button_terms": False, "agent.value_bins": 0}

_TEXTBOOK: dict[str, Any] = {
    **_PLAIN_NETWORK,
    "agent.frame_stack": 1,
    "agent.position": PerGame(plane=True, mario=True),
    "agent.dueling": False,
    "actor.lanes": PerGame(plane=16, mario=32),
    "actor.epsilon_start": 1,
    "actor.random_hold": 1,
    "actor.snapshot_starts": 0,
    "actor.dares": 0,
    "actor.refund_falls": False,
    "actor.scouts": 0,
    "actor.guides": 0,
    "replay.prioritized": False,
    "replay.samples_per_insert": 2,
    "learner.n_step": 1,
    "learner.loss": "mse",
    "learner.double_q": False,
    "learner.advantage_learning": 0,
    "learner.final_learning_rate_ratio": 1,
    "game.reward_right": PerGame(mario=0),
    "game.reward_left": PerGame(mario=0),
    "game.reward_step_right": PerGame(mario=5),
    "game.reward_step_left": PerGame(mario=-5),
    "game.reward_score": PerGame(mario=1),
    "game.reward_second": PerGame(mario=-0.1),
    "game.reward_death": PerGame(mario=0),
    "game.reward_flag": PerGame(mario=0),
}
"""What the table and the classic DQN share, so that they are compared on one task."""


def _one_epsilon(final: float | PerGame, steps: PerGame) -> dict[str, Any]:
    return {"actor.epsilon_high": final, "actor.epsilon_low": final, "actor.epsilon_steps": steps}


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # For a GPU with many cores to feed it.
    "gpu": {
        "agent.network": "residual",
        "actor.lanes": 64,
        "replay.capacity": 500_000,
        "replay.min_size": 10_000,
        "replay.samples_per_insert": 2,
        "learner.batch_size": 256,
        "learner.target_interval": 20,
    },
    # The Nature network with the usual additions: double Q, a dueling head and priorities.
    "nature": {
        **_PLAIN_NETWORK,
        "agent.network": "nature",
        "replay.prioritized": True,
        "learner.double_q": True,
        "learner.advantage_learning": 0,
        "learner.batch_size": 64,
        "learner.learning_rate": 2.5e-4,
        "learner.target_interval": 250,
    },
    # The DQN of Mnih et al. (2015), on one frame and the position, with a network and batch that a laptop can afford.
    "classic": {
        **_TEXTBOOK,
        **_one_epsilon(0.02, PerGame(plane=100_000, mario=300_000, gym=300_000)),
        "run.episodes": 10_000,
        "run.milestones": (100, 8_000, 10_000),
        "agent.network": "small",
        "agent.previous_action": False,
        "learner.batch_size": 32,
        "learner.learning_rate": 2.5e-4,
        "learner.discount": PerGame(plane=0.95, mario=0.95, gym=0.99),
        "learner.reward_clip": 1,
        "learner.reward_scale": 1,
        "learner.target_interval": 250,
        "learner.publish_interval": 25,
    },
    "tabular": {
        **_TEXTBOOK,
        **_one_epsilon(PerGame(plane=0.01, mario=0.05, gym=0.05), PerGame(plane=20_000, mario=100_000, gym=100_000)),
        "run.episodes": 5_000,
        "agent.network": "table",
        "agent.previous_action": PerGame(plane=False, mario=True, gym=False),
        "learner.batch_size": 128,
        "learner.learning_rate": PerGame(plane=0.05, mario=0.03, gym=0.1),
        "learner.discount": PerGame(plane=0.8, mario=0.9, gym=0.99),
        "learner.reward_clip": PerGame(mario=5),
        "learner.reward_scale": 1,
        "learner.publish_interval": 8,
    },
}
