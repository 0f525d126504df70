import pytest

from arcadeq.limits import FINDS_PER_MESSAGE, MAX_CELLS
from arcadeq.v1.learner_pb2 import Episode, Find, Results
from arcadeq.wire.identity import WireError
from arcadeq_learner.checks import check_results
from arcadeq_learner.finds import FindLog
from rig import blueprint


def cells(stage, keys):
    return [Find(stage=stage, cell=key, actions=b"\1") for key in keys]


def everything(log):
    heard = []
    while news := log.after(heard[-1].number if heard else 0):
        assert len(news) <= FINDS_PER_MESSAGE
        heard += news
    return [(find.stage, find.cell, find.cleared) for find in heard]


def test_each_cell_is_told_once_up_to_the_limit_and_after_a_restart():
    log, restarted = FindLog(), FindLog()
    log.add(cells("a", range(100)))
    log.add(cells("a", range(MAX_CELLS + 50)))
    restarted.restore(log.stored())
    assert everything(log) == everything(restarted) == [("a", key, False) for key in range(MAX_CELLS)]


def test_the_first_route_replaces_its_stage_s_cells():
    log = FindLog()
    log.add(cells("a", [1, 2]) + cells("b", [1]))
    heard = log.after(0)[-1].number
    log.add([*(Find(stage="a", actions=bytes([first]), cleared=True) for first in (3, 4)), *cells("a", [5])])
    assert everything(log) == [("b", 1, False), ("a", 0, True)]
    assert [find.actions for find in log.after(heard)] == [b"\3"]


@pytest.mark.parametrize(
    "results",
    [
        Results(finds=[Find(stage="mario-2-1", actions=b"\1")]),
        Results(finds=[Find(stage="mario-1-1", actions=b"\x0d")]),
        Results(finds=[Find(stage="mario-1-1", cleared=True)]),
        Results(finds=[Find(stage="mario-1-1", actions=bytes(10_001))]),
        Results(finds=[Find(stage="mario-1-1", actions=b"\x0d", maze=True)]),
        Results(episodes=[Episode(ending="flag", stage="=cmd()")]),
    ],
)
def test_what_the_run_cannot_have_found_is_refused(results):
    check_results(Results(finds=cells("mario-1-4", [1])), blueprint("mario-1"))
    with pytest.raises(WireError):
        check_results(results, blueprint("mario-1"))
