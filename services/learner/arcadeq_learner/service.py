"""The learner's shell: open the run, serve its API, then train."""

from arcadeq.blueprint import Blueprint
from arcadeq.games.catalog import describe
from arcadeq.runs.checkpoints import ARCHIVE
from arcadeq.runs.files import replace
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.service.shell import Shell
from arcadeq.v1 import learner_pb2_grpc
from arcadeq_learner.api import LearnerApi
from arcadeq_learner.episode_log import EpisodeLog
from arcadeq_learner.ledger import Ledger
from arcadeq_learner.roster import Roster

IDS_PER_START = 10**10
"""Each start numbers its leases and weights from a new multiple of this, so a crash never repeats one."""


def run(shell: Shell, folder: RunFolder, clock_zero: float) -> None:
    """Train a run, which the caller has locked.

    `clock_zero` is the Unix time at which the run would have begun, had it never paused.
    """
    settings, checkpoint = folder.settings(), folder.resume_point()
    blueprint = Blueprint(
        settings=settings, game=checkpoint.state.blueprint.game if checkpoint else describe(settings.game)
    )
    manifest = folder.record_start()
    first_id = len(manifest.starts) * IDS_PER_START
    shell.identity.run_id, shell.identity.game = manifest.id, settings.game.name

    progress = checkpoint.state.progress.model_copy(deep=True) if checkpoint else Progress()
    log_bytes = checkpoint.state.episode_log_bytes if checkpoint else 0
    episode_log = EpisodeLog(folder.episode_log, log_bytes, with_stages=len(settings.game.each_stage()) > 1)
    roster, started_at = Roster(), clock_zero + progress.seconds
    api = LearnerApi(
        shell, folder, blueprint, roster, Ledger(settings, progress, roster, first_id, started_at, episode_log.add)
    )
    if checkpoint:
        api.finds.restore(checkpoint.files.get(ARCHIVE, b""))
    with shell.serving({"Learner": (learner_pb2_grpc.add_LearnerServicer_to_server, api)}):
        replace(folder.learner_address, shell.grpc_address)
        try:
            # torch takes seconds to load, which the other services spend getting ready.
            from arcadeq_learner.trainer import Trainer

            trainer = Trainer(shell, api, blueprint, folder, episode_log, first_id)
            trainer.begin(checkpoint)
            trainer.run()
        finally:
            folder.learner_address.unlink(missing_ok=True)
