"""How many of each service `train` starts, and with how many threads."""

from dataclasses import dataclass

from arcadeq.settings.schema import Settings


@dataclass(frozen=True)
class Sizes:
    env_servers: int
    policies: int
    replays: int
    """Shards, which divide replay.capacity and replay.min_size between them."""
    policy_threads: int
    learner_threads: int

    @classmethod
    def plan(cls, settings: Settings, cores: int) -> "Sizes":
        """The learner does over half of the work, the env servers a quarter, and the policy most of the rest."""
        return cls(
            env_servers=max(1, cores // 4),
            policies=1,
            replays=1,
            policy_threads=max(1, cores // 8),
            learner_threads=max(1, cores // 2),
        )
