"""`arcadeq play`: agents in a window or a video, or a person at the keyboard."""

import statistics
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcadeq.cli.options import Assignments, EvaluationSeed, Preset, Record, Rom, given
from arcadeq.cli.summaries import describe_episode, describe_skill
from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.settings.games import GymSettings
from arcadeq.settings.resolve import Values, for_evaluation, gather, parse_assignments, resolve
from arcadeq.settings.schema import Settings

MAX_CHECKPOINTS = 6

Checkpoints = Annotated[
    list[str] | None,
    Option(
        "--checkpoint",
        metavar="NAME",
        help=f"latest, best, episode-N, or another that `status` lists. Up to {MAX_CHECKPOINTS} play side by side.",
    ),
]


def play(
    run: Annotated[str, Argument(help="A run's folder. With --human, it may be plane, mario or mario-W-S instead.")],
    record: Record = None,
    episodes: Annotated[int, Option(min=1, max=100_000)] = 1,
    seed: EvaluationSeed = 0,
    checkpoints: Checkpoints = None,
    human: Annotated[bool, Option("--human", help="Play yourself: arrows or WASD; X or Space jumps; Z runs.")] = False,
    preset: Preset = None,
    assignments: Assignments = None,
    rom: Rom = None,
) -> None:
    """Watch an agent play, with its Q-values beside the game, or play yourself with the same scoring."""
    changes, folder = parse_assignments(assignments or ()) | given({"game.rom": rom}), RunFolder(Path(run))
    is_run = not human or folder.manifest_file.exists()
    if preset and is_run:
        raise ArcadeqError("A run has its own settings. --preset goes with `play GAME --human`.")
    if not human:
        _watch_agents(folder, checkpoints or ["latest"], changes, episodes, seed, record)
    elif checkpoints:
        raise ArcadeqError("With --human you are the player, so there is no --checkpoint to choose.")
    else:
        settings = folder.settings() if is_run else resolve(run, gather(preset, None, ()))
        _play_by_hand(for_evaluation(settings, changes), episodes, seed, record)


def _watch_agents(
    folder: RunFolder, names: list[str], changes: Values, episodes: int, seed: int, record: Path | None
) -> None:
    from arcadeq.cli.agents import load_agent
    from arcadeq.viewer.outputs import Recording, Window
    from arcadeq.viewer.show import Player, show

    if len(names) > MAX_CHECKPOINTS:
        raise ArcadeqError(f"Up to {MAX_CHECKPOINTS} checkpoints play side by side, not {len(names)}.")
    output = Recording(record) if record else Window()

    def player(name: str) -> Player:
        agent = load_agent(folder.path, name, changes)
        return Player(name if names[1:] else "", agent.blueprint, lambda *seen: agent.q_values(*seen)[0])

    for results in show([player(name) for name in names], episodes, seed, output):
        for name, result in zip(names, results, strict=True):
            print(f"{name}: " * (len(names) > 1) + describe_episode(result), flush=True)


def _play_by_hand(settings: Settings, episodes: int, seed: int, record: Path | None) -> None:
    from arcadeq.blueprint import Blueprint
    from arcadeq.games.catalog import describe
    from arcadeq.viewer.human import play_by_hand
    from arcadeq.viewer.outputs import Recording, Window

    if isinstance(settings.game, GymSettings):
        raise ArcadeqError(f"--human has keys for the plane and Mario, but not for {settings.game.name}.")
    blueprint = Blueprint(settings=settings, game=describe(settings.game))
    recording, window = Recording(record) if record else None, Window("--human needs one.")
    results = []
    for result in play_by_hand(blueprint, episodes, seed, window, recording):
        results.append(result)
        print(describe_episode(result), flush=True)
    if len(results) > 1:
        means = (statistics.fmean(result[fact] for result in results) for fact in ("return", "cleared"))
        print(f"{len(results)} episodes: {describe_skill(*means)}")
