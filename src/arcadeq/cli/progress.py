"""Training progress: a bar on a terminal, and plain lines anywhere else."""

import contextlib
import sys
from collections import deque
from collections.abc import Callable, Iterator

import rich.progress
from rich.table import Column

from arcadeq.cli.summaries import clock, describe_skill
from arcadeq.runs.progress import Progress
from arcadeq.settings.schema import RunSettings
from arcadeq.v1.learner_pb2 import LearnerStatus

LINE_SECONDS = 10.0
PACE_SAMPLES = 30


class Pace:
    """Turns each status into a line, with rates over the latest few."""

    def __init__(self, budget: RunSettings) -> None:
        self._budget = budget
        self._history: deque[Progress] = deque(maxlen=PACE_SAMPLES)
        self.seconds = self.spent = 0.0

    def describe(self, status: LearnerStatus) -> str:
        now = Progress.model_validate_json(status.progress_json)
        self.seconds, self.spent = now.seconds, now.budget_spent(self._budget)
        if len(self._history) == 1 and self._history[0].steps == now.steps:  # start-up says nothing of the pace
            self._history.clear()
        self._history.append(now)
        then = self._history[0]
        parts = [f"{now.steps:,} steps"]
        if now.steps > then.steps and (elapsed := now.seconds - then.seconds) > 0:
            parts.append(f"{(now.steps - then.steps) / elapsed:,.0f}/s")
            if (gained := self.spent - then.budget_spent(self._budget)) > 0:
                parts.append(f"{clock((1 - self.spent) * elapsed / gained)} left")
        # Greedy lanes show the agent's skill. Exploring lanes fail on purpose.
        recent = now.greedy if now.greedy.returns else now.training
        if recent.returns:
            parts.append(describe_skill(recent.mean_return, recent.clear_rate))
        if len(self._history) == 1 or self._history[-2].steps == now.steps:
            parts += [
                f"{member.role} waits for {member.waiting_for}" for member in status.members if member.waiting_for
            ]
        return ", ".join(parts)


@contextlib.contextmanager
def progress_display(budget: RunSettings) -> Iterator[Callable[[LearnerStatus], None]]:
    pace = Pace(budget)
    if not sys.stdout.isatty():
        printed_at = 0.0

        def print_line(status: LearnerStatus) -> None:
            nonlocal printed_at
            line = pace.describe(status)
            if pace.seconds - printed_at >= LINE_SECONDS or status.finished:
                printed_at = pace.seconds
                print(f"{clock(pace.seconds)} {pace.spent:4.0%}  {line}", flush=True)

        yield print_line
        return

    bar = rich.progress.BarColumn(None, table_column=Column(ratio=1, max_width=40))
    text = rich.progress.TextColumn("{task.percentage:3.0f}% {task.description}", markup=False)
    with rich.progress.Progress(bar, text, auto_refresh=False) as display:
        task = display.add_task("starting", total=1)

        def redraw(status: LearnerStatus) -> None:
            line = pace.describe(status)
            display.update(task, description=line, completed=pace.spent, refresh=True)

        yield redraw
