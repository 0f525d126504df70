"""A run's state, from its learner if it is live and from its last checkpoint if not."""

from typing import Any

import grpc

from arcadeq.blueprint import Blueprint
from arcadeq.channel import open_channel
from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.load import Load, busy_share
from arcadeq.runs.progress import Progress, StageProgress
from arcadeq.secret import SECRET
from arcadeq.settings.schema import Settings
from arcadeq.v1.learner_pb2 import LearnerStatus, LearnerStatusRequest
from arcadeq.v1.learner_pb2_grpc import LearnerStub


def ask_learner(folder: RunFolder, seconds: float = 3) -> LearnerStatus | None:
    """None if no learner answers for this run."""
    try:
        with open_channel(folder.learner_address.read_text()) as channel:
            status: LearnerStatus = LearnerStub(channel).GetStatus(LearnerStatusRequest(), timeout=seconds)
    except FileNotFoundError:
        return None
    except grpc.RpcError as error:
        if error.code() == grpc.StatusCode.UNAUTHENTICATED:
            raise ArcadeqError(f"The learner of {folder.path} answers only to its own {SECRET}.") from None
        return None
    # After a crash the address is stale, and another run may have the port.
    return status if status.identity.run_id == folder.manifest().id else None


def run_status(folder: RunFolder) -> dict[str, Any]:
    """What `arcadeq status --json` prints."""
    settings, live = folder.settings(), ask_learner(folder)
    if live:
        status = live_status(live)
    else:
        checkpoint = folder.checkpoints.load("latest")
        status = _stored_status(settings, checkpoint.state.progress if checkpoint else Progress())
    return status | {"checkpoints": folder.checkpoints.names()}


def live_status(live: LearnerStatus) -> dict[str, Any]:
    settings = Blueprint.model_validate_json(live.blueprint_json).settings
    load = None if live.finished else Load.of(live.members)
    return _stored_status(settings, Progress.model_validate_json(live.progress_json)) | {
        "state": "finished" if live.finished else "training",
        "bottleneck": load.bottleneck if load else None,
        "services": [
            {
                "name": member.identity.name,
                "role": member.role,
                "address": member.grpc_address,
                "metrics": f"http://{member.metrics_address}/metrics",
                "busy": busy_share(member) if member.waiting_shares else None,
                "waiting_for": member.waiting_for or None,
            }
            for member in live.members
        ],
    }


def _stored_status(settings: Settings, progress: Progress) -> dict[str, Any]:
    spent = progress.budget_spent(settings.run)
    return {
        "game": settings.game.name,
        "state": "finished" if spent >= 1 else "stopped",
        "budget_spent": spent,
        **progress.model_dump(include={"steps", "updates", "episodes", "seconds", "lost_steps", "steps_in_flight"}),
        **_skill(progress),
        "stages": {name: _skill(stage) for name, stage in progress.stages.items()},
        "bottleneck": None,
        "services": [],
    }


def _skill(results: Progress | StageProgress) -> dict[str, float | None]:
    return {
        "recent_return": results.training.mean_return,
        "recent_clear_rate": results.training.clear_rate,
        "greedy_return": results.greedy.mean_return,
        "greedy_clear_rate": results.greedy.clear_rate,
    }
