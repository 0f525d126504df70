"""Our decoders under seeded damage. Each must take its input or refuse it, and a refusal must change nothing.

--fuzz-rounds makes it longer. tests/slow/test_kernel_bounds.py repeats it with every array index checked.
"""

import contextlib
import itertools
import pickle
import zlib

import grpc
import lz4.block
import numpy as np
import pytest
from prometheus_client import REGISTRY

from arcadeq.channel import open_channel
from arcadeq.errors import ArcadeqError
from arcadeq.games.catalog import open_game
from arcadeq.games.observations import Observations
from arcadeq.runs.folder import RunFolder
from arcadeq.service.waits import Waits
from arcadeq.v1.learner_pb2 import Episode, Identity, Member, Results
from arcadeq.v1.learner_pb2_grpc import LearnerStub
from arcadeq.v1.wire_pb2 import KIND_ACT, KIND_INSERT, KIND_SAMPLE, Header
from arcadeq.wire import frames
from arcadeq.wire.layouts import FIRST, PRIORITY, ROW
from arcadeq.wire.sockets import Link, Server
from arcadeq_env_server.oracle import Oracle
from arcadeq_learner.feed import Feed
from arcadeq_learner.tabular import TabularQ
from arcadeq_policy.agent import Agent
from arcadeq_policy.service import _answer
from arcadeq_replay.journal import Journal
from arcadeq_replay.service import Desk, ReplayApi
from arcadeq_replay.store import Store
from rig import NUMBERED, blueprint, chunks, learner_api

PLAN, IDENTITY = blueprint(NUMBERED, {"replay.prioritized": True, "replay.capacity": 400}), Identity(name="test")
EDGES = [bytes(8), b"\xff" * 8, b"\xff\xff\xff\x7f", b"\x00\x00\x00\x80", b"\x00\x00\xc0\x7f", b"\x00\x02"]


@pytest.fixture
def rounds(request):
    return range(request.config.getoption("--fuzz-rounds"))


@pytest.fixture
def random():
    return np.random.default_rng(0)


def damaged(data, random):
    data, at = bytearray(data), int(random.integers(len(data) + 1))
    match random.integers(5):
        case 0:
            del data[at:]
        case 1:
            data[at:at] = random.bytes(random.integers(1, 25))
        case 2:
            edge = EDGES[random.integers(len(EDGES))]
            data[at : at + len(edge)] = edge
        case 3:
            data[at:] = random.bytes(len(data) - at)
        case _ if at < len(data):
            data[at] ^= 1 << random.integers(8)
    return bytes(data)


def damaged_message(parts, random):
    """One part is damaged, lost or doubled, or none."""
    at = random.integers(len(parts))
    changed = [[damaged(parts[at], random)]] * 5 + [[parts[at]], [parts[at]] * 2, [] if at else [b""]]
    return [*parts[:at], *changed[random.integers(len(changed))], *parts[at + 1 :]]


def refusals():
    return REGISTRY.get_sample_value("arcadeq_refused_messages_total")


@pytest.fixture
def wire():
    """A real server, and a way to put any bytes through its socket. None is a request that it refused itself."""
    with contextlib.closing(Server(IDENTITY, "127.0.0.1")) as server, contextlib.closing(Link(IDENTITY, str)) as link:
        link.socket.connect(server.address)

        def deliver(parts):
            link.socket.send_multipart(parts)
            return server.receive(10)

        yield server, deliver


def header(kind, **fields):
    return Header(identity=IDENTITY, kind=kind, **fields).SerializeToString()


def test_the_replay_s_socket(wire, rounds, random):
    server, deliver = wire
    desk, refused = Desk(PLAN, server, None, api := ReplayApi(), 0, Waits()), 0
    for turn, chunk in zip(rounds, chunks(PLAN), strict=False):
        errors = np.zeros(8, PRIORITY)
        errors["key"], errors["error"] = random.integers(-5, 40 * turn + 1, 8), random.random(8)
        insert = [header(KIND_INSERT, lease=1, sequence=chunk.sequence), chunk.rows, chunk.packed_frames]
        for parts in (insert, [header(KIND_SAMPLE), errors.tobytes()]):
            before, count = pickle.dumps(desk._store), refusals()
            if request := deliver(damaged_message(parts, random)):
                desk.serve(request)
            if refusals() > count:
                refused += 1
                assert pickle.dumps(desk._store) == before
    assert min(refused, api.status.inserted, api.status.sampled) > len(rounds) / 4


def test_a_bomb_of_tiny_frames_is_refused_unopened(wire, monkeypatch):
    server, deliver = wire
    desk, rows, count = Desk(PLAN, server, None, ReplayApi(), 0, Waits()), 100_000, refusals()
    bomb = np.array([(0, FIRST, False, -1, 0)] * rows, ROW).tobytes(), frames.pack(np.zeros((36, 36), np.uint8)) * rows
    monkeypatch.delattr(lz4.block, "decompress")
    desk.serve(deliver([header(KIND_INSERT, lease=1, sequence=1), *bomb]))
    assert refusals() == count + 1


def test_the_policy_s_socket(wire, rounds, random):
    (server, deliver), agent, before = wire, Agent(PLAN), refusals()
    parts = [header(KIND_ACT), bytes(2 * 4 * 36 * 36), np.int32([-1, 4]).tobytes()]
    for _ in rounds:
        if request := deliver(damaged_message(parts, random)):
            _answer(server, agent, [request])
    assert len(rounds) / 4 < refusals() - before < len(rounds)


def test_the_policy_s_answers(wire, rounds, random):
    server, waits, good, before = wire[0], Waits(), np.int32([1, 0, 4]).tobytes(), refusals()

    def answer():
        while not waits.stop.is_set():
            if request := server.receive(0.05):
                server.reply(request, *damaged_message([good], random))

    thread = waits.in_background(answer)
    with contextlib.closing(Oracle(Link(IDENTITY, lambda: server.address), Observations(PLAN, 3), 5, waits)) as oracle:
        answers = np.array([oracle.ask(0) for _ in rounds])
    waits.stop.set()
    thread.join()
    assert (answers.shape[1], answers.min(), answers.max()) == (3, 0, 4)
    assert refusals() - before > len(rounds)


def test_the_replay_s_answers(wire, rounds, random):
    plan = blueprint("plane", {"agent.network": "table", "agent.position": True, "learner.batch_size": 4})
    server, store, table, before = wire[0], Store(plan, random), TabularQ(plan), refusals()
    store.insert(next(chunks(plan)))
    with contextlib.closing(Feed(plan, IDENTITY, lambda: [server.address], table.prepare, Waits())) as feed:
        while table.updates < len(rounds):
            transitions, joined = store.sample()
            server.reply(server.receive(10), *damaged_message([transitions.tobytes(), joined], random))
            while fetched := feed.take(0.001):
                with np.errstate(all="ignore"):  # damage can leave a reward finite, but huge
                    table.update(fetched[0], 0.1)
    assert refusals() - before > len(rounds)


def test_the_emulator_s_state(rounds, random):
    game, refused = open_game(blueprint("mario").settings.game), 0
    game.reset(0)
    for _ in rounds:
        whole, screen = game.emulator.save()
        # Registers are few among the bytes, so a third of the damage is aimed at them.
        part = random.choice([160, len(whole), len(whole)])
        state = np.frombuffer(damaged(whole[:part].tobytes(), random) + whole[part:].tobytes(), np.uint8)
        try:
            game.resume(((state, screen), None), 0)
        except ArcadeqError:
            refused += 1
            assert np.array_equal(game.emulator.save()[0], whole)
        else:
            for action in random.integers(13, size=3):
                game.step(action)
                game.observe(np.empty((84, 84), np.uint8))
        game.resume(((whole, screen), None), 0)
        if game.step(4)[1]:
            game.reset(0)
    assert len(rounds) / 4 < refused < len(rounds) * 0.9


@pytest.mark.parametrize("forged", [False, True])
def test_the_replay_s_journal(tmp_path, rounds, random, forged):
    """A forged record has a checksum that fits its damage."""
    journal, ends = Journal(tmp_path, 10_000), [0]
    for chunk in itertools.islice(chunks(PLAN), 4):
        journal.append(chunk)
        ends.append(next(tmp_path.iterdir()).stat().st_size)
    [path] = tmp_path.iterdir()
    whole = path.read_bytes()
    for _ in rounds:
        at = random.integers(4)
        record = whole[ends[at] + 4 : ends[at + 1]]
        checksum = zlib.crc32(body := damaged(record, random)) if forged else zlib.crc32(record)
        body = body if forged else damaged(record, random)
        path.write_bytes(whole[: ends[at]] + checksum.to_bytes(4, "little") + body + whole[ends[at + 1] :])
        list(Journal(tmp_path, 10_000).restore(store := Store(PLAN, random)))
        assert store.size >= 32 * at
        assert forged or body.startswith(record) or store.size == 32 * at
        assert not store.size or len(store.sample()[0]) == 32


def test_checkpoints(format_1_run, rounds, random):
    store = RunFolder(format_1_run).checkpoints
    earlier = store.load("latest")
    store.save("latest", earlier.state, earlier.files)
    newer = store.load("latest")
    paths = sorted((format_1_run / "checkpoints" / newer.name).iterdir())
    for _ in rounds:
        path = paths[random.integers(len(paths))]
        whole = path.read_bytes()
        path.write_bytes(changed := damaged(whole, random))
        assert store.load("latest") == (newer if changed == whole else earlier)
        path.write_bytes(whole)


@pytest.mark.parametrize("name", ["run.json", "settings.toml", "checkpoints/latest-00000002/state.json"])
def test_files_that_have_no_checksum(format_1_run, rounds, random, name):
    folder, whole = RunFolder(format_1_run), (format_1_run / name).read_bytes()
    for _ in rounds:
        (format_1_run / name).write_bytes(damaged(whole, random))
        with contextlib.suppress(ArcadeqError):
            assert folder.settings().game.name and folder.resume_point().files  # noqa: PT018


@pytest.mark.parametrize("fault", [{"game_return": np.nan}, {"score": np.inf}, {"ending": "=SUM(A1)"}])
def test_the_learner_takes_no_part_of_a_bad_report(fault):
    with learner_api(PLAN) as (shell, api):
        learner, identity = LearnerStub(open_channel(shell.grpc_address)), shell.identity
        with pytest.raises(grpc.RpcError, match="not a host name"):
            learner.CheckIn(Member(identity=identity, role="replay", data_address="no address"))
        learner.CheckIn(Member(identity=identity, role="env-server"))
        episodes = [Episode(ending="death"), Episode(**{"ending": "death"} | fault)]
        with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
            learner.Report(Results(lease=api.ledger.lease(identity.name).lease, sequence=1, steps=8, episodes=episodes))
        assert (api.ledger.progress().steps, api.ledger.progress().episodes) == (0, 0)
