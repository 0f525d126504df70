"""The run's archive: how to reach each cell that any env server has found, each stage's route, and which are mazes."""

import bisect
import copy
import threading
from collections import defaultdict
from collections.abc import Iterable

from prometheus_client import Gauge

from arcadeq.limits import FINDS_PER_MESSAGE, MAX_CELLS
from arcadeq.v1.learner_pb2 import Find, Finds

CELLS = Gauge("arcadeq_archive_cells", "The cells that scouts have found in a stage that has no route yet.", ["stage"])
ROUTE = Gauge("arcadeq_route_steps", "The length of the run's own way through a stage.", ["stage"])


class FindLog:
    """Finds are numbered as they come, so that each env server can ask for those that it has not heard of."""

    def __init__(self) -> None:
        self._lock, self._count = threading.Lock(), 0
        self._finds: list[Find] = []
        self._cells: dict[str, set[int]] = defaultdict(set)
        self._solved: set[str] = set()
        self._mazes: set[str] = set()

    def restore(self, stored: bytes) -> None:
        self.add(Finds.FromString(stored).finds)

    def add(self, finds: Iterable[Find]) -> None:
        with self._lock:
            for find in filter(self._admit, finds):
                self._count += 1
                self._finds.append(copy.copy(find))  # a part of a message keeps all of it in memory
                self._finds[-1].number = self._count
                CELLS.labels(find.stage).set(len(self._cells[find.stage]))

    def after(self, number: int) -> list[Find]:
        with self._lock:
            start = bisect.bisect(self._finds, number, key=lambda find: find.number)
            return self._finds[start : start + FINDS_PER_MESSAGE]

    def stored(self) -> bytes:
        with self._lock:
            return Finds(finds=self._finds).SerializeToString()

    def _admit(self, find: Find) -> bool:
        """Whether it is news. If so, note it."""
        stage, cells = find.stage, self._cells[find.stage]
        if stage in (self._mazes if find.maze else self._solved):
            return False
        if find.maze:
            self._mazes.add(stage)
        elif find.cleared:
            self._solved.add(stage)
            self._finds = [one for one in self._finds if one.stage != stage or one.maze]
            cells.clear()
            ROUTE.labels(stage).set(len(find.actions))
        elif find.cell in cells or len(cells) >= MAX_CELLS:
            return False
        else:
            cells.add(find.cell)
        return True
