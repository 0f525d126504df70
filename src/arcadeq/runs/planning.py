"""Checking a request to train, before anything is started or written."""

from arcadeq.blueprint import Blueprint
from arcadeq.errors import ArcadeqError
from arcadeq.games.catalog import describe
from arcadeq.limits import check_batch_fits
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.settings.resolve import Values, refuse_new_meaning, resolve


def plan_run(game: str, folder: RunFolder | None, requested: Values) -> tuple[Blueprint, Progress]:
    """What a new or stored run would train with, and how far it has come."""
    stored, checkpoint = (folder.settings(), folder.resume_point()) if folder and not folder.is_new() else (None, None)
    settings = resolve(game, requested, stored)
    blueprint = Blueprint(settings=settings, game=describe(settings.game))
    if checkpoint:
        _refuse_another_game(checkpoint.state.blueprint, blueprint)
    check_batch_fits(blueprint)
    if settings.compute.device == "cuda":
        from arcadeq.agent.hardware import choose_hardware

        choose_hardware(settings.compute)
    return blueprint, checkpoint.state.progress if checkpoint else Progress()


def _refuse_another_game(trained: Blueprint, resumed: Blueprint) -> None:
    """Someone may have edited the run's settings file, or a Gymnasium game's code."""
    refuse_new_meaning(trained.settings, resumed.settings)
    for trait in ("actions", "screen_shape"):
        if (old := getattr(trained.game, trait)) != (new := getattr(resumed.game, trait)):
            raise ArcadeqError(
                f"This run was trained when {trained.game.name} had {trait} = {old}, and now it has {new}. "
                "Choose another folder with --run."
            )
