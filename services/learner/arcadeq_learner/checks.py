"""What the learner refuses to take into its roster, its counters, its log and its weights."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcadeq.blueprint import Blueprint
from arcadeq.games.game import Ending
from arcadeq.games.observations import NO_ACTION
from arcadeq.limits import MAX_TRAIL_STEPS
from arcadeq.v1.learner_pb2 import Member, Results
from arcadeq.wire.identity import WireError

MAX_MEMBER_BYTES = 8192
MAX_REPORTED = 1 << 16
"""Steps or episodes in one report: more than the largest chunk that settings allow."""
_DATA_ADDRESS = re.compile(r"(tcp://[A-Za-z0-9][A-Za-z0-9._-]*:[0-9]{1,5})?")


def check_member(member: Member) -> None:
    if member.ByteSize() > MAX_MEMBER_BYTES:
        raise WireError(f"A check-in has at most {MAX_MEMBER_BYTES} bytes.")
    if not _DATA_ADDRESS.fullmatch(member.data_address):
        raise WireError(f"{member.data_address!r} is not a host name or an IPv4 address, with a port.")


def check_results(results: Results, blueprint: Blueprint) -> None:
    if max(results.steps, len(results.episodes), len(results.finds)) > MAX_REPORTED:
        raise WireError(f"A report has at most {MAX_REPORTED:,} steps, episodes or finds.")
    stages = [stage.name for stage in blueprint.settings.game.each_stage()]
    for find in results.finds:
        if find.stage not in stages or not (find.maze or blueprint.settings.actor.scouts):
            raise WireError("A find is not from a stage that this run searches.")
        if find.maze:
            if find.actions or find.cleared:
                raise WireError("The news of a maze has no actions.")
        elif not 0 < len(find.actions) <= MAX_TRAIL_STEPS or max(find.actions) >= len(blueprint.game.actions):
            raise WireError(f"A find has 1 to {MAX_TRAIL_STEPS:,} of the game's actions.")
    for episode in results.episodes:
        if not math.isfinite(episode.game_return + episode.score + episode.epsilon):
            raise WireError("An episode's return or score is not finite.")
        if episode.ending not in list(Ending):
            raise WireError(f"No episode ends with {episode.ending!r}.")
        if episode.stage not in (stages if stages[1:] else [""]):
            raise WireError("An episode is from a stage that this run does not play.")


def check_batch(transitions: NDArray[Any], blueprint: Blueprint) -> None:
    if len(transitions) != blueprint.settings.learner.batch_size:
        raise WireError(f"A batch has {blueprint.settings.learner.batch_size} transitions, not {len(transitions)}.")
    for field, lowest in (("action", 0), ("previous_action", NO_ACTION), ("last_action", NO_ACTION)):
        if transitions[field].min() < lowest or transitions[field].max() >= len(blueprint.game.actions):
            raise WireError(f"A batch holds an action that {blueprint.game.name} does not have.")
    if not all(np.isfinite(transitions[field]).all() for field in ("reward", "discount", "weight")):
        raise WireError("A batch holds a number that is not finite.")
