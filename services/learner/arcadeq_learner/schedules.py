"""Values that change as a run goes on. They depend on its counters alone, so they resume where they were."""

import numpy as np

from arcadeq.runs.progress import Progress
from arcadeq.settings.schema import ActorSettings, LearnerSettings

MASTERED_SHARE = 0.1
"""What a stage that is always cleared gets, against one that never is, so that it is not forgotten."""


def epsilons(settings: ActorSettings, steps: int, server: int, servers: int) -> list[float]:
    """One env server's exploration rates. All servers share one ladder, each taking every nth rung."""
    rungs = np.linspace(0, 1, settings.lanes * servers)[server::servers]
    final = settings.epsilon_high ** (1 - rungs) * settings.epsilon_low**rungs
    rates: list[float] = (
        final + (settings.epsilon_start - final) * max(0, 1 - steps / settings.epsilon_steps)
    ).tolist()
    return rates


def stage_shares(progress: Progress) -> list[float]:
    """More episodes for the stages that the greedy lanes clear least often."""
    odds = [1 - (1 - MASTERED_SHARE) * (stage.greedy.clear_rate or 0) for stage in progress.stages.values()]
    return [one / sum(odds) for one in odds]


def learning_rate(settings: LearnerSettings, budget_spent: float) -> float:
    return settings.learning_rate * (1 - budget_spent * (1 - settings.final_learning_rate_ratio))
