"""One CSV row for each episode."""

import csv
import os
from pathlib import Path

from arcadeq.runs.progress import Progress
from arcadeq.v1.learner_pb2 import Episode

COLUMNS = (
    *("run_episodes", "run_steps", "run_seconds", "lane", "start", "epsilon"),
    *("return", "score", "steps", "cleared", "ending", "x_pos"),
)


class EpisodeLog:
    def __init__(self, path: Path, checkpointed_bytes: int) -> None:
        """Go on from a checkpoint. Rows written after it describe steps that the run no longer has."""
        self._file = path.open("a", newline="", buffering=1)
        if path.stat().st_size > checkpointed_bytes:
            self._file.truncate(checkpointed_bytes)
        self._rows = csv.writer(self._file, lineterminator="\n")
        if self._file.seek(0, os.SEEK_END) == 0:
            self._rows.writerow(COLUMNS)

    def add(self, episode: Episode, progress: Progress) -> None:
        self._rows.writerow(
            (
                *(progress.episodes, progress.steps, f"{progress.seconds:.2f}"),
                *("greedy" if episode.greedy else "training", "snapshot" if episode.from_snapshot else "true"),
                *(f"{episode.epsilon:.4g}", f"{episode.game_return:.10g}", f"{episode.score:.10g}", episode.steps),
                *(int(episode.cleared), episode.ending, episode.x_pos if episode.HasField("x_pos") else ""),
            )
        )

    def sync(self) -> int:
        """Put the log on disk, and return its length in bytes."""
        os.fsync(self._file.fileno())
        return self._file.tell()

    def close(self) -> None:
        self._file.close()
