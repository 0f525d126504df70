"""A copy of a run that is whole even while it trains. The replay and the logs stay behind."""

import itertools
from collections.abc import Iterator

from arcadeq.runs.checkpoints import MILESTONE
from arcadeq.runs.folder import RunFolder
from arcadeq.v1.learner_pb2 import FilePiece
from arcadeq_learner.publisher import PIECE_BYTES


def export(folder: RunFolder) -> Iterator[FilePiece]:
    # Checkpoints are read first and at once, so pruning cannot tear them, and the log covers all that they count.
    pruned = [folder.checkpoints.load("latest"), folder.checkpoints.load("best")]
    milestones = map(folder.checkpoints.load, folder.checkpoints.names(MILESTONE))
    for checkpoint in filter(None, itertools.chain(pruned, milestones)):
        for name, data in checkpoint.contents().items():
            for start in range(0, len(data), PIECE_BYTES):
                yield FilePiece(path=f"checkpoints/{checkpoint.name}/{name}", data=data[start : start + PIECE_BYTES])
    for path in [folder.episode_log, *folder.tensorboard.glob("*"), folder.settings_file, folder.manifest_file]:
        with path.open("rb") as file:
            while data := file.read(PIECE_BYTES):
                yield FilePiece(path=path.relative_to(folder.path).as_posix(), data=data)
