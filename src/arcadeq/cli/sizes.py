"""How many of each service `train` starts, and with how many threads."""

from dataclasses import dataclass
from pathlib import Path

from arcadeq.settings.schema import Settings

SAMPLE_COSTS = {"table": 0.0, "tiny": 0.5, "small": 1.0, "nature": 3.0, "residual": 8.0}
"""About what learning from one sample costs a CPU, in steps of a game. Choosing an action costs a fifth of that."""
SAMPLES_PER_THREAD = 8


@dataclass(frozen=True)
class Sizes:
    env_servers: int
    policy_threads: int
    learner_threads: int

    @classmethod
    def plan(cls, settings: Settings, cores: int) -> Sizes:
        """Each service gets its share of the work in cores."""
        sample = 0 if cores > 2 and _uses_cuda(settings) else SAMPLE_COSTS.get(settings.agent.network, 1)
        acting, learning = sample / 5, sample * settings.replay.samples_per_insert
        work = 1 + max(1 / 3, acting + learning)  # moving the frames about is never free
        return cls(
            env_servers=max(1, round(cores / work - 0.1)),
            policy_threads=max(1, round(cores * acting / work)),
            learner_threads=max(
                1, min(round(cores * learning / work - 0.2), settings.learner.batch_size // SAMPLES_PER_THREAD)
            ),
        )


def _uses_cuda(settings: Settings) -> bool:
    if settings.compute.device == "cpu" or not any(Path("/dev", name).exists() for name in ("nvidiactl", "dxg")):
        return False  # without the seconds that torch takes to load
    from arcadeq.agent.hardware import choose_hardware

    return choose_hardware(settings.compute).device.type == "cuda"
