import pytest

from arcadeq.cluster.pull import pull
from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.v1.learner_pb2 import FilePiece
from arcadeq_learner.export import export


def test_a_copy_is_whole_can_be_refreshed_and_never_replaces_other_work(corridor_run, mario_run, tmp_path):
    source, copy = RunFolder(corridor_run[0]), RunFolder(tmp_path / "copy")
    for _ in range(2):
        pull(export(source), copy)
        assert copy.checkpoint("latest") == source.checkpoint("latest")
        assert (copy.settings(), copy.episode_log.read_text()) == (source.settings(), source.episode_log.read_text())
    with pytest.raises(ArcadeqError, match="holds another run"):
        pull(export(RunFolder(mario_run)), copy)
    with pytest.raises(ArcadeqError, match="outside its run"):
        pull([FilePiece(path="../../stray", data=b"x")], copy)
    copy.record_start()
    with pytest.raises(ArcadeqError, match="has trained on since"):
        pull(export(source), copy)
    assert copy.checkpoint("latest") == source.checkpoint("latest")
