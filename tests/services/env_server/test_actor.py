import numpy as np
import pytest

from arcadeq.seeds import EpisodeSeeds, Stream
from arcadeq.wire import frames
from arcadeq.wire.layouts import FIRST, ROW, records
from arcadeq_env_server.actor import Actor
from arcadeq_env_server.exploration import Explorer
from rig import NUMBERED, blueprint, chunks
from tiny_games import Numbered


def test_greedy_lanes_never_explore_and_never_reach_the_replay():
    plan, greedy_episodes = blueprint(NUMBERED), set()
    actor = Actor(plan, lease=1)
    for _ in range(100):
        greedy_episodes.add(int(Numbered.read(actor.observations.stacks[4, -1])["episode"]))
        assert actor.step(np.full(5, 2, np.int32), [1.0] * 4, most_steps=99) == 4
        assert Numbered.read(actor.observations.stacks[4, -1])["action"] in (-1, 2)
    rows, packed = actor.take_chunk()
    rows = records(rows, ROW)
    pixels = frames.unpack(frames.join([packed]), len(rows) * plan.frame_bytes)
    shipped = Numbered.read(np.frombuffer(pixels, np.uint8).reshape(-1, 36, 36))
    assert np.count_nonzero(rows["position"] != FIRST) == 400
    assert not greedy_episodes & set(shipped["episode"].tolist())
    assert sum(episode.greedy for episode in actor.take_episodes()) >= len(greedy_episodes) - 1 > 3


def test_a_seed_and_a_lease_fix_the_games():
    def first_chunk(seed, lease):
        return next(chunks(blueprint(NUMBERED, {"run.seed": seed}), lease)).packed_frames

    assert first_chunk(0, 1) == first_chunk(0, 1)
    assert len({first_chunk(0, 1), first_chunk(0, 2), first_chunk(1, 1)}) == 3


def test_streams_never_share_a_seed():
    streams = [EpisodeSeeds(0, stream) for stream in (Stream.TRAINING, Stream.GREEDY, Stream.EVALUATION)]
    assert [{next(seeds) % 8 for _ in range(100)} for seeds in streams] == [{0}, {1}, {2}]


@pytest.mark.parametrize("share", [0, 0.5])
def test_each_episode_says_how_it_started(share):
    values = {"actor.lanes": 4, "actor.greedy_lanes": 0, "actor.scouts": 0, "actor.snapshot_starts": share}
    actor = Actor(blueprint("mario", values), 1)
    for _ in range(500):
        actor.step(np.ones(4, np.int32), [0] * 4, 4)  # walk right, into the first goomba
    episodes = actor.take_episodes()
    true_lengths = [episode.steps for episode in episodes if not episode.from_snapshot]
    resumed_lengths = [episode.steps for episode in episodes if episode.from_snapshot]
    assert len(resumed_lengths) / len(episodes) == pytest.approx(share, abs=0.2 if share else 0)
    assert min(true_lengths) > 30
    assert not share or min(resumed_lengths) < 20


def test_random_actions_start_at_epsilon_and_are_held():
    explorer, greedy = Explorer(3, 1000, 3, np.random.default_rng(0)), np.full(3, -1, np.int32)
    actions = np.array([explorer.choose(greedy, [0, 0.1, 1]) for _ in range(10_000)])
    assert (actions != -1).mean(0) == pytest.approx([0, 0.25, 1], abs=0.03)
    assert (np.diff(actions[:, 2]) != 0).mean() == pytest.approx(1 / 3, abs=0.03)
