"""Checking a request to train, before anything is started or written."""

from arcadeq.blueprint import Blueprint
from arcadeq.games.catalog import describe
from arcadeq.limits import check_batch_fits
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.settings.resolve import Values, resolve


def plan_run(game: str, folder: RunFolder | None, requested: Values) -> tuple[Blueprint, Progress]:
    """What a new or stored run would train with, and how far it has come."""
    stored, checkpoint = (folder.settings(), folder.resume_point()) if folder and not folder.is_new() else (None, None)
    settings = resolve(game, requested, stored)
    blueprint = Blueprint(settings=settings, game=describe(settings.game))
    check_batch_fits(blueprint)
    if settings.compute.device == "cuda":
        from arcadeq.agent.hardware import choose_hardware

        choose_hardware(settings.compute)
    return blueprint, checkpoint.state.progress if checkpoint else Progress()
