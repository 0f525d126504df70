"""A run's state, from its learner if it is live and from its last checkpoint if not."""

from typing import Any

import grpc

from arcadeq.channel import open_channel
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.v1.learner_pb2 import LearnerStatus, LearnerStatusRequest
from arcadeq.v1.learner_pb2_grpc import LearnerStub


def ask_learner(folder: RunFolder, seconds: float = 3) -> LearnerStatus | None:
    """None if no learner answers for this run."""
    try:
        with open_channel(folder.learner_address.read_text()) as channel:
            status: LearnerStatus = LearnerStub(channel).GetStatus(LearnerStatusRequest(), timeout=seconds)
    except (FileNotFoundError, grpc.RpcError):
        return None
    # After a crash the address is stale, and another run may have the port.
    return status if status.identity.run_id == folder.manifest().id else None


def run_status(folder: RunFolder) -> dict[str, Any]:
    """What `arcadeq status --json` prints."""
    settings, live = folder.settings(), ask_learner(folder)
    if live:
        progress = Progress.model_validate_json(live.progress_json)
    else:
        checkpoint = folder.checkpoints.load("latest")
        progress = checkpoint.state.progress if checkpoint else Progress()
    spent = progress.budget_spent(settings.run)
    return {
        "game": settings.game.name,
        "state": "training" if live and not live.finished else "finished" if spent >= 1 else "stopped",
        "budget_spent": spent,
        **progress.model_dump(include={"steps", "updates", "episodes", "seconds"}),
        "recent_return": progress.training.mean_return,
        "recent_clear_rate": progress.training.clear_rate,
        "greedy_return": progress.greedy.mean_return,
        "greedy_clear_rate": progress.greedy.clear_rate,
        "services": [
            {
                "name": member.identity.name,
                "role": member.role,
                "address": member.grpc_address,
                "metrics": f"http://{member.metrics_address}/metrics",
                "waiting_for": member.waiting_for or None,
            }
            for member in (live.members if live else ())
        ],
    }
