import itertools

import numpy as np

from arcadeq.wire.layouts import PRIORITY, ROW
from arcadeq_replay.journal import Journal, read_file
from arcadeq_replay.store import Store
from rig import NUMBERED, blueprint, chunks

PLAN = blueprint(NUMBERED)


def read(folder):
    return [chunk for path in sorted(folder.iterdir()) for chunk in read_file(path)]


def test_it_keeps_a_ring_of_the_latest_chunks_and_little_more(tmp_path):
    journal, written = Journal(tmp_path, 2000), list(itertools.islice(chunks(PLAN), 300))
    for chunk in written:
        journal.append(chunk)
    kept = read(tmp_path)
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
    assert read(tmp_path) == [first]
    assert path.name in caplog.text
    journal.append(third)
    assert read(tmp_path) == [first, third]


def test_format_1_opens(tmp_path):
    (tmp_path / "00000001.chunks").write_bytes(
        bytes.fromhex(
            "76be4a1107000000000000000100000000000000180000002600000000000000ffffffff000000000000020003000000"
            "000020400f0000001f000100fffffffffb5000000000000f0000001f000100fffffffffb500000000000"
        )
    )
    store = Store(PLAN, np.random.default_rng(0))
    assert [store.insert(chunk) for chunk in read(tmp_path)] == [(1, 0)]
    assert store.sample()[0][["action", "reward", "discount"]][0].tolist() == (3, 2.5, 0)


def test_priorities_come_back_though_the_oldest_files_are_gone(tmp_path):
    plan, random = blueprint(NUMBERED, {"replay.prioritized": True}), np.random.default_rng(0)
    store, journal = Store(plan, random), Journal(tmp_path, 2000)
    for chunk in itertools.islice(chunks(plan), 150):
        store.insert(chunk)
        journal.append(chunk)
        errors = np.empty(32, PRIORITY)
        errors["key"], errors["error"] = store.sample()[0]["key"], 0.9 * random.random(32)
        store.reprioritize(errors)
        journal.note_errors(errors)
    journal.flush()
    restored = Store(plan, random)
    list(Journal(tmp_path, 2000).restore(restored))
    assert restored._next_key < store._next_key

    def newest_priorities(store):
        return np.roll(store._tree[2000:], -store._next_key)[-1900:]

    assert len(set(newest_priorities(store))) > 500
    assert np.array_equal(newest_priorities(restored), newest_priorities(store))
