"""The learner's main loop: update, publish, record and save, until the budget is spent."""

import contextlib
import logging
import time
from statistics import fmean
from typing import Any

from prometheus_client import Counter

from arcadeq.blueprint import Blueprint
from arcadeq.errors import ArcadeqError
from arcadeq.runs.checkpoints import ARCHIVE, TRAINING, WEIGHTS, Checkpoint, Kind, State
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.planning import first_weights
from arcadeq.runs.progress import Progress
from arcadeq.runs.tensors import finite
from arcadeq.service.disk import until_written
from arcadeq.service.shell import LATENCY, Shell
from arcadeq.service.waits import Stopped
from arcadeq_learner import schedules
from arcadeq_learner.algorithm import Update, open_algorithm
from arcadeq_learner.api import LearnerApi
from arcadeq_learner.charts import Charts
from arcadeq_learner.episode_log import EpisodeLog
from arcadeq_learner.feed import Feed, Receipt

CHART_SECONDS = 2.0
MILESTONE_SECONDS = 0.05
"""How often to look at the count of episodes. Copying the counters at every update would slow it."""
SKIPPED = Counter("arcadeq_skipped_updates", "Updates left out because their loss or gradient was not finite.")
log = logging.getLogger(__name__)


class Trainer:
    def __init__(
        self,
        shell: Shell,
        api: LearnerApi,
        blueprint: Blueprint,
        folder: RunFolder,
        episode_log: EpisodeLog,
        first_version: int,
    ) -> None:
        self._shell, self._api, self._ledger = shell, api, api.ledger
        self._blueprint, self._settings, self._folder = blueprint, blueprint.settings, folder
        self._episode_log, self._first_version = episode_log, first_version
        self._algorithm = open_algorithm(blueprint)
        self._charts = Charts(folder.tensorboard, self._ledger.progress().steps)
        self._best_skill = None
        with contextlib.suppress(ArcadeqError):  # a damaged best is no reason not to train
            best = folder.checkpoints.load("best")
            self._best_skill = best.state.progress.greedy.skill if best else None
        self._recent: list[Update] = []
        self._budget_spent = self._ledger.progress().budget_spent(self._settings.run)
        episodes = self._ledger.progress().episodes
        self._milestones = {count for count in self._settings.run.milestones if count > episodes}
        self._charted_at = self._saved_at = self._counted_at = time.monotonic()

    def begin(self, checkpoint: Checkpoint | None) -> None:
        if checkpoint:
            files = checkpoint.files
            self._algorithm.restore(files[WEIGHTS], files[TRAINING], checkpoint.state.progress.updates)
        elif weights := first_weights(self._blueprint):
            self._algorithm.adopt(weights)

    def run(self) -> None:
        log.info("Learning on %s.", self._algorithm.hardware)
        self._publish()  # before the first sample, which cannot exist until a policy has played
        if not self._folder.checkpoints.names("latest"):  # so that `serve` and `eval` work from the start
            self._save("latest")
        self._shell.ready()
        waits, roster = self._shell.waits, self._api.roster
        feed = Feed(
            self._blueprint,
            self._shell.identity,
            lambda: roster.data_addresses("replay"),
            self._algorithm.prepare,
            waits,
        )
        with contextlib.closing(feed):
            with contextlib.suppress(Stopped):
                while not self._ledger.is_closed():
                    if fetched := waits.until("the replay", lambda seconds: self._next(feed, seconds)):
                        self._learn(*fetched)
            self._publish()
            self._chart()
            self._save_milestones()
            self._save("latest")
            self._api.finished = self._ledger.is_closed()
            waits.until("a stop: the run is finished", waits.pause)

    def _next(self, feed: Feed[Any], seconds: float) -> tuple[Any, Receipt] | tuple[()] | None:
        """A batch, or nothing at the budget's end. Charts and checkpoints are kept up while none comes."""
        now = time.monotonic()
        if now - self._charted_at >= CHART_SECONDS:
            self._chart()
        if self._milestones and now - self._counted_at >= MILESTONE_SECONDS:
            self._save_milestones()
        if now - self._saved_at >= self._settings.run.checkpoint_seconds:
            self._save("latest")
        return feed.take(seconds) or (() if self._ledger.is_closed() else None)

    def _learn(self, batch: Any, receipt: Receipt) -> None:
        with LATENCY.labels("update").time():
            update = self._algorithm.update(batch, self._learning_rate)
        if update is None:
            SKIPPED.inc()
            return
        if self._settings.replay.prioritized:
            receipt.send_errors(update.td_errors)
        self._recent.append(update)
        self._budget_spent = self._ledger.note_update()
        if self._algorithm.updates % self._settings.learner.publish_interval == 0:
            self._publish()

    @property
    def _learning_rate(self) -> float:
        return schedules.learning_rate(self._settings.learner, self._budget_spent)

    @property
    def _version(self) -> int:
        return self._first_version + self._algorithm.updates

    def _publish(self) -> None:
        self._api.publisher.publish(finite(self._algorithm.weights()), self._version)

    def _chart(self) -> None:
        progress = self._ledger.progress()
        learning = {"learning_rate": self._learning_rate, "budget_spent": progress.budget_spent(self._settings.run)}
        if self._recent:
            learning["loss"] = fmean(update.loss for update in self._recent)
            learning["mean_q"] = fmean(update.mean_q for update in self._recent)
        self._charts.add(progress, learning)
        self._recent, self._charted_at = [], time.monotonic()

        if (skill := progress.greedy.skill) and (self._best_skill is None or skill > self._best_skill):
            self._best_skill = skill
            self._save("best", progress)

    def _save(self, kind: Kind, judged_by: Progress | None = None) -> None:
        files, checkpoints = {WEIGHTS: self._algorithm.weights()}, self._folder.checkpoints
        if kind == "latest":
            files[TRAINING] = self._algorithm.training_state()
            if finds := self._api.finds.stored():
                files[ARCHIVE] = finds
            self._saved_at = time.monotonic()
            self._charts.flush()
        until_written(self._shell.waits, lambda: checkpoints.save(kind, self._state(judged_by), files))

    def _save_milestones(self) -> None:
        episodes, self._counted_at = self._ledger.progress().episodes, time.monotonic()
        while self._milestones and min(self._milestones) <= episodes:
            until_written(self._shell.waits, self._save_next_milestone)

    def _save_next_milestone(self) -> None:
        count = min(self._milestones)
        self._folder.checkpoints.save_milestone(count, self._state(), {WEIGHTS: self._algorithm.weights()})
        self._milestones.remove(count)

    def _state(self, judged_by: Progress | None = None) -> State:
        with self._ledger.lock:
            progress, log_bytes = judged_by or self._ledger.progress(), self._episode_log.sync()
        return State(
            blueprint=self._blueprint, progress=progress, weights_version=self._version, episode_log_bytes=log_bytes
        )
