"""Checking a request to train, before anything is started or written."""

from pathlib import Path

from arcadeq.blueprint import Blueprint
from arcadeq.errors import ArcadeqError
from arcadeq.games.catalog import describe
from arcadeq.limits import check_batch_fits
from arcadeq.runs.checkpoints import WEIGHTS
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
    else:
        first_weights(blueprint)
    check_batch_fits(blueprint)
    if settings.compute.device == "cuda":
        from arcadeq.agent.hardware import choose_hardware

        choose_hardware(settings.compute)
    return blueprint, checkpoint.state.progress if checkpoint else Progress()


def first_weights(blueprint: Blueprint) -> bytes | None:
    """Those of `run.start_from`, if they fit."""
    if not (path := blueprint.settings.run.start_from):
        return None
    checkpoint = RunFolder(Path(path)).checkpoint("latest")
    theirs, ours = _shape(checkpoint.state.blueprint), _shape(blueprint)
    for key in ours:
        if theirs[key] != ours[key]:
            raise ArcadeqError(f"The network of {path} does not fit: it has {key} = {theirs[key]}, not {ours[key]}.")
    return checkpoint.files[WEIGHTS]


def _shape(blueprint: Blueprint) -> Values:
    agent = {key: value for key, value in blueprint.settings.flat().items() if key.startswith("agent.")}
    return blueprint.game.model_dump(include={"actions", "frame_size", "buttons"}) | agent


def _refuse_another_game(trained: Blueprint, resumed: Blueprint) -> None:
    """Someone may have edited the run's settings file, or a Gymnasium game's code."""
    refuse_new_meaning(trained.settings, resumed.settings)
    for trait in ("actions", "screen_shape"):
        if (old := getattr(trained.game, trait)) != (new := getattr(resumed.game, trait)):
            raise ArcadeqError(
                f"This run was trained when {trained.game.name} had {trait} = {old}, and now it has {new}. "
                "Choose another folder with --run."
            )
