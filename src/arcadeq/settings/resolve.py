"""Settings from layers. Later ones win: the game's defaults, the stored run, preset, file, environment, --set."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from arcadeq.errors import ArcadeqError
from arcadeq.settings.games import canonical_name, family
from arcadeq.settings.presets import DEFAULT_STEPS, GAME_DEFAULTS, PRESETS, for_game
from arcadeq.settings.schema import Settings
from arcadeq.settings.stages import parse_stages

Values = dict[str, Any]
"""Values by dotted key, such as `learner.discount`."""

BUDGETS = ("run.steps", "run.minutes", "run.episodes")
ENVIRONMENT_PREFIX = "ARCADEQ_"
MAX_FILE_BYTES = 1 << 20


def gather(preset: str | None, config: Path | None, assignments: Iterable[str]) -> Values:
    """What the user asks for, from every source."""
    if preset is not None and preset not in PRESETS:
        raise ArcadeqError(f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}.")
    from_environment = {
        name.removeprefix(ENVIRONMENT_PREFIX).lower().replace("__", "."): value
        for name, value in os.environ.items()
        if name.startswith(ENVIRONMENT_PREFIX) and "__" in name
    }
    from_file = read_file(config) if config else {}
    return PRESETS[preset or "default"] | from_file | from_environment | parse_assignments(assignments)


def parse_assignments(assignments: Iterable[str]) -> Values:
    values = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise ArcadeqError(f"--set takes KEY=VALUE, such as learner.discount=0.99, not {assignment!r}.")
        values[key.strip()] = value.strip()
    return values


def read_file(path: Path) -> Values:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise ArcadeqError(f"{path} is over 1 MiB, so it is not a settings file.")
        document = tomllib.loads(text)
    except OSError as error:
        raise ArcadeqError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ArcadeqError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ArcadeqError(f"{path} is not valid TOML: {error}.") from None
    values: Values = {}
    for section, entries in document.items():
        if isinstance(entries, dict):
            values |= {f"{section}.{key}": value for key, value in entries.items()}
        else:
            values[section] = entries
    return values


def resolve(game: str, requested: Values, stored: Settings | None = None) -> Settings:
    """The settings of a new run, or of a stored one that goes on."""
    name = canonical_name(game)
    requested = for_game(requested, family(name))
    if canonical_name(str(requested.get("game.name", name))) != name:
        raise ArcadeqError(f"The settings are for {requested['game.name']}, but the game is {name}.")
    if stored and stored.game.name != name:
        raise ArcadeqError(f"This run plays {stored.game.name}, not {name}. Choose another folder with --run.")

    values = stored.flat() if stored else dict(GAME_DEFAULTS[family(name)])
    if requested.keys() & BUDGETS:  # a new budget replaces all of the old one
        values |= dict.fromkeys(BUDGETS, 0)
    elif not stored:
        stages = len(parse_stages(name)) if family(name) == "mario" else 1
        values["run.steps"] = DEFAULT_STEPS[family(name)] * stages
    values |= requested
    for key in ("game.rom", "run.start_from"):
        if values.get(key):  # the run must open from any folder
            values[key] = str(Path(str(values[key])).expanduser().absolute())
    settings = validate(values | {"game.name": name})
    if stored:
        refuse_new_meaning(stored, settings)
    return settings


def refuse_new_meaning(trained: Settings, resumed: Settings) -> None:
    """The weights and the replay make sense only for the game and the network that they came from."""
    _refuse_changes(trained, resumed, ("game.name",), "Choose another folder with --run.")
    _refuse_changes(trained, resumed, ("game.", "agent.", "run.start_from"), "It cannot change when the run resumes.")


def for_evaluation(trained: Settings, requested: Values) -> Settings:
    """A run's settings under the evaluation protocol, with the user's changes to the game or the hardware."""
    protocol = trained.model_copy(update={"game": trained.game.for_evaluation()})
    name = canonical_name(requested.get("game.name", trained.game.name))
    if name != trained.game.name and not family(name) == family(trained.game.name) == "mario":
        raise ArcadeqError(f"This run plays {trained.game.name}, so it cannot play {name}.")
    # The hardware that trained a run says nothing about the hardware that plays it.
    settings = validate(protocol.flat() | {"compute.device": "auto"} | requested | {"game.name": name})
    training_only = ("game.frame_size", "run.", "agent.", "actor.", "replay.", "learner.")
    _refuse_changes(trained, settings, training_only, "Only the game's rules and compute.* can change after training.")
    return settings


def validate(values: Mapping[str, Any]) -> Settings:
    name = canonical_name(str(values.get("game.name", "")))
    known = Settings.model_validate({"game": {"name": name}}).flat()
    sections: dict[str, Values] = {}
    for key, value in {**values, "game.name": name}.items():
        if key not in known:
            raise ArcadeqError(f"There is no setting {key!r} for {name}. {_suggestion(key, known)}")
        section, field = key.split(".")
        sections.setdefault(section, {})[field] = value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if not first["loc"]:
            raise ArcadeqError(f"{reason}.") from None
        raise ArcadeqError(f"{first['loc'][0]}.{first['loc'][-1]} {reason}, not {first['input']!r}.") from None


def _suggestion(key: str, known: Iterable[str]) -> str:
    spellings = {candidate.partition(".")[2]: candidate for candidate in known}
    close = difflib.get_close_matches(key.rpartition(".")[2].lower(), spellings, n=1)
    return f"Did you mean {spellings[close[0]]}?" if close else "`arcadeq settings GAME` lists them all."


def _refuse_changes(before: Settings, after: Settings, prefixes: tuple[str, ...], why: str) -> None:
    new = after.flat()
    for key, old in before.flat().items():
        if key.startswith(prefixes) and key not in ("game.rom", "game.emulator") and new[key] != old:
            raise ArcadeqError(f"This run was trained with {key} = {old}, not {new[key]}. {why}")
