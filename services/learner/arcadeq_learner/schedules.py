"""Values that change as a run goes on. They depend on its counters alone, so they resume where they were."""

import numpy as np

from arcadeq.settings.schema import ActorSettings, LearnerSettings


def epsilons(settings: ActorSettings, steps: int, server: int, servers: int) -> list[float]:
    """One env server's exploration rates. All servers share one ladder, each taking every nth rung."""
    rungs = np.linspace(0, 1, settings.lanes * servers)[server::servers]
    final = settings.epsilon_high ** (1 - rungs) * settings.epsilon_low**rungs
    rates: list[float] = (
        final + (settings.epsilon_start - final) * max(0, 1 - steps / settings.epsilon_steps)
    ).tolist()
    return rates


def learning_rate(settings: LearnerSettings, budget_spent: float) -> float:
    return settings.learning_rate * (1 - budget_spent * (1 - settings.final_learning_rate_ratio))
