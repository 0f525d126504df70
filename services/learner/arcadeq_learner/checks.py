"""What the learner refuses to take into its roster, its counters and its log."""

import math
import re

from arcadeq.games.game import Ending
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


def check_results(results: Results) -> None:
    if max(results.steps, len(results.episodes)) > MAX_REPORTED:
        raise WireError(f"A report has at most {MAX_REPORTED:,} steps or episodes.")
    for episode in results.episodes:
        if not math.isfinite(episode.game_return + episode.score + episode.epsilon):
            raise WireError("An episode's return or score is not finite.")
        if episode.ending not in list(Ending):
            raise WireError(f"No episode ends with {episode.ending!r}.")
