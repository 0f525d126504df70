import itertools

import numpy as np

from arcadeq.wire.layouts import ROW
from arcadeq_replay.journal import Journal
from arcadeq_replay.store import Store
from rig import NUMBERED, blueprint, chunks

PLAN = blueprint(NUMBERED)


def test_it_keeps_a_ring_of_the_latest_chunks_and_little_more(tmp_path):
    journal, written = Journal(tmp_path, 2000), list(itertools.islice(chunks(PLAN), 300))
    for chunk in written:
        journal.append(chunk)
    kept = list(Journal(tmp_path, 2000).read())
    assert kept == written[-len(kept) :]
    assert 2000 <= sum(len(chunk.rows) for chunk in kept) // ROW.itemsize < 2400


def test_a_torn_record_is_passed_over_and_later_ones_are_kept(tmp_path, caplog):
    first, second, third = itertools.islice(chunks(PLAN), 3)
    journal = Journal(tmp_path, 2000)
    journal.append(first)
    journal.append(second)
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-7])
    journal = Journal(tmp_path, 2000)
    assert list(journal.read()) == [first]
    assert path.name in caplog.text
    journal.append(third)
    assert list(Journal(tmp_path, 2000).read()) == [first, third]


def test_format_1_opens(tmp_path):
    (tmp_path / "00000001.chunks").write_bytes(
        bytes.fromhex(
            "76be4a1107000000000000000100000000000000180000002600000000000000ffffffff000000000000020003000000"
            "000020400f0000001f000100fffffffffb5000000000000f0000001f000100fffffffffb500000000000"
        )
    )
    store = Store(PLAN, np.random.default_rng(0))
    assert [store.insert(chunk) for chunk in Journal(tmp_path, 2000).read()] == [(1, 0)]
    assert store.sample()[0][["action", "reward", "discount"]][0].tolist() == (3, 2.5, 0)
