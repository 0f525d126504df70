"""The run's figures, for TensorBoard and for Prometheus."""

from pathlib import Path
from statistics import fmean

from prometheus_client import Counter, Gauge

from arcadeq.runs.progress import Progress
from arcadeq_learner.events import Events

_TOTALS = {
    "steps": Counter("arcadeq_steps", "The run's training steps."),
    "updates": Counter("arcadeq_updates", "The run's gradient updates."),
    "episodes": Counter("arcadeq_episodes", "The run's training episodes from the game's start."),
}
_RETURN = Gauge("arcadeq_return", "The mean game return of recent episodes.", ["lane"])
_CLEAR_RATE = Gauge("arcadeq_clear_rate", "The share of recent episodes that were cleared.", ["lane"])
_X_POSITION = Gauge("arcadeq_x_position", "How far right Mario got in recent episodes, in pixels.", ["lane"])
_STAGE_CLEAR_RATE = Gauge("arcadeq_stage_clear_rate", "The clear rate in one of several stages.", ["lane", "stage"])
_LEARNING = {
    "budget_spent": Gauge("arcadeq_budget_spent", "The share of the run's budget that is spent."),
    "loss": Gauge("arcadeq_loss", "The mean loss of recent updates."),
    "mean_q": Gauge("arcadeq_mean_q", "The mean Q-value of the actions in recent batches."),
    "learning_rate": Gauge("arcadeq_learning_rate", "Adam's step size."),
}


class Charts:
    def __init__(self, folder: Path, resumed_steps: int) -> None:
        self._events = Events(folder, resumed_steps)
        self._counted = Progress()

    def add(self, progress: Progress, learning: dict[str, float]) -> None:
        for name, counter in _TOTALS.items():
            counter.inc(getattr(progress, name) - getattr(self._counted, name))
        scalars = {f"learning/{name}": value for name, value in learning.items()}
        for name, value in learning.items():
            _LEARNING[name].set(value)
        for lane, recent in (("training", progress.training), ("greedy", progress.greedy)):
            if recent.mean_return is not None and recent.clear_rate is not None:
                _RETURN.labels(lane).set(recent.mean_return)
                _CLEAR_RATE.labels(lane).set(recent.clear_rate)
                scalars |= {f"{lane}/return": recent.mean_return, f"{lane}/clear_rate": recent.clear_rate}
            if recent.x_positions:
                scalars[f"{lane}/x_position"] = fmean(recent.x_positions)
                _X_POSITION.labels(lane).set(fmean(recent.x_positions))
            for name, stage in progress.stages.items():
                if (rate := getattr(stage, lane).clear_rate) is not None:
                    _STAGE_CLEAR_RATE.labels(lane, name).set(rate)
                    scalars[f"{lane}/clear_rate/{name}"] = rate
        if progress.steps > self._counted.steps:
            self._events.add(scalars, progress.steps)
        self._counted = progress

    def flush(self) -> None:
        self._events.flush()
