"""How many of each service `train` starts, and with how many threads."""

from dataclasses import dataclass
from pathlib import Path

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
        if cores > 2 and (settings.agent.is_table or _uses_cuda(settings)):
            # Learning costs the cores little, so most of them play.
            return cls(max(1, cores * 3 // 4), 1, 1, 1, 1)
        # The learner does over half of the work, the env servers a quarter, and the policy most of the rest.
        return cls(max(1, cores // 4), 1, 1, max(1, cores // 8), max(1, cores // 2))


def _uses_cuda(settings: Settings) -> bool:
    if settings.compute.device == "cpu" or not any(Path("/dev", name).exists() for name in ("nvidiactl", "dxg")):
        return False  # without the seconds that torch takes to load
    from arcadeq.agent.hardware import choose_hardware

    return choose_hardware(settings.compute).device.type == "cuda"
