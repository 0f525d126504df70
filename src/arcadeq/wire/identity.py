"""Services work together only if they agree on the run, the game and the format."""

from arcadeq.errors import ArcadeqError
from arcadeq.v1.learner_pb2 import Identity

WIRE_FORMAT = 3


class WireError(ArcadeqError):
    """A message that cannot be served. Its text goes back to the sender."""


def check_peer(ours: Identity, theirs: Identity) -> None:
    if theirs.wire_format != ours.wire_format:
        difference = f"speaks wire format {theirs.wire_format}, and {ours.name} speaks {ours.wire_format}"
    elif theirs.game and theirs.game != ours.game:
        difference = f"plays {theirs.game}, and {ours.name} plays {ours.game}"
    elif theirs.run_id and theirs.run_id != ours.run_id:
        difference = f"belongs to run {theirs.run_id}, and {ours.name} to run {ours.run_id}"
    else:
        return
    raise WireError(f"{theirs.name or 'A nameless peer'} {difference}.")
