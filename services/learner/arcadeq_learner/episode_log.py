"""One CSV row for each episode."""

import contextlib
import csv
import io
import os
from pathlib import Path

from arcadeq.runs import files
from arcadeq.runs.progress import Progress
from arcadeq.v1.learner_pb2 import Episode

COLUMNS = (
    *("run_episodes", "run_steps", "run_seconds", "lane", "start", "epsilon"),
    *("return", "score", "steps", "cleared", "ending", "x_pos"),
)


class EpisodeLog:
    def __init__(self, path: Path, checkpointed_bytes: int, with_stages: bool = False) -> None:
        """Go on from a checkpoint. Rows written after it describe steps that the run no longer has."""
        self._path, self._unwritten = path, io.StringIO()
        self._rows = csv.writer(self._unwritten, lineterminator="\n")
        path.touch()
        os.truncate(path, min(checkpointed_bytes, path.stat().st_size))
        if not path.stat().st_size:
            self._rows.writerow(COLUMNS + ("stage",) * with_stages)

    def add(self, episode: Episode, progress: Progress) -> None:
        self._rows.writerow(
            (
                *(progress.episodes, progress.steps, f"{progress.seconds:.2f}"),
                *("greedy" if episode.greedy else "training", "snapshot" if episode.from_snapshot else "true"),
                *(f"{episode.epsilon:.4g}", f"{episode.game_return:.10g}", f"{episode.score:.10g}", episode.steps),
                *(int(episode.cleared), episode.ending, episode.x_pos if episode.HasField("x_pos") else ""),
                *([episode.stage] if episode.stage else []),
            )
        )
        with contextlib.suppress(OSError):  # on a full disk rows wait in memory, and `sync` insists on them
            self._write()

    def sync(self) -> int:
        """Put the log on disk, and return its length in bytes."""
        self._write()
        files.sync(self._path)
        return self._path.stat().st_size

    def _write(self) -> None:
        files.append(self._path, self._unwritten.getvalue().encode())
        self._unwritten.seek(0)
        self._unwritten.truncate()
