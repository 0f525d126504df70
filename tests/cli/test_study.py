"""The classic and tabular presets, the position and milestones, through the real services."""

import re

import gymnasium
import imageio_ffmpeg
import numpy as np
import pytest

from arcadeq import ArcadeqError, PolicyClient
from arcadeq.cli.agents import load_agent
from arcadeq.games.catalog import open_game
from arcadeq.games.lanes import Lanes
from arcadeq.runs.folder import RunFolder
from rig import CORRIDOR, TINY, arcadeq, assignments, served_address
from tiny_games import corridor_image


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "plane"
    values = {
        "run.milestones": "5,30,999",
        "replay.min_size": 200,
        "replay.samples_per_insert": 1,
    }
    arcadeq("train", "plane", "--run", path, "--preset=classic", "--episodes=30", *assignments(values))
    return path


@pytest.fixture(scope="module")
def client(run, start_for_module):
    server = start_for_module("serve", run, "--port=0", "--checkpoint=episode-5")
    with PolicyClient(served_address(server)) as client:
        yield client


def test_milestones_are_kept_as_the_run_passes_them(run):
    folder = RunFolder(run)
    assert folder.checkpoints.names("episode") == ["episode-30", "episode-5"]
    early, late = (folder.checkpoint(name).state.progress.episodes for name in ("episode-5", "episode-30"))
    assert 5 <= early <= late == 30


def test_a_client_that_sends_the_position_gets_what_eval_would(run, client):
    agent = load_agent(run, "episode-5", {})
    assert (client.describe().needs_position, client.describe().version) == (True, agent.version)
    game = open_game(agent.blueprint.settings.game)
    lanes = Lanes(agent.blueprint, [game])
    lanes.start(0, seed=0)
    seen, side = lanes.observations, client.describe().observation_shape[1]
    with client.episode() as episode:
        for _ in range(5):
            expected = pytest.approx(agent.q_values(seen.stacks, seen.previous_actions)[0][0], abs=1e-5)
            stacks, previous, x = seen.stacks[:, :, :side], seen.previous_actions, game.position()
            action = episode.act(game.screen(), position=x)
            assert action.q_values == expected
            assert client.act(stacks[0], previous[0], x).q_values == expected
            assert client.act_batch(stacks, previous, [x])[0].q_values == expected
            assert client.act(stacks[0], previous[0], (x + 200) % 400).q_values != expected
            lanes.step(0, action.index)


def test_a_client_that_does_not_is_told(client):
    env = gymnasium.make("arcadeq/Plane-v0", render_mode="rgb_array")
    stack = np.broadcast_to(env.reset()[0], client.describe().observation_shape)
    told = "INVALID_ARGUMENT.*needs the player's position"
    with client.episode() as episode, pytest.raises(ArcadeqError, match=told):
        episode.act(env.render())
    with pytest.raises(ArcadeqError, match=told):
        client.act(stack)
    with pytest.raises(ArcadeqError, match=f"{told}.*got 1 for 2"):
        client.act_batch([stack, stack], positions=[0])
    for position in (-1, 401):
        with pytest.raises(ArcadeqError, match="from 0 to 400 pixels"):
            client.act(stack, position=position)


def test_a_table_trains_resumes_and_serves_known_q_values(tmp_path, start):
    values = TINY | {f"actor.epsilon_{end}": 1 for end in ("high", "low")} | {"learner.discount": 0.8}
    arcadeq("train", CORRIDOR, "--run", tmp_path, "--preset=tabular", "--steps=1500", *assignments(values))
    arcadeq("train", CORRIDOR, "--run", tmp_path, "--steps=1501")  # too short to learn it all again
    with PolicyClient(served_address(start("serve", tmp_path, "--port=0"))) as client, client.episode() as episode:
        q_values = [episode.act(corridor_image(cell)).q_values for cell in range(3)]
    assert np.array(q_values) == pytest.approx(np.array([[0.512, 0.64], [0.64, 0.8], [0.8, 1]]), abs=0.01)


def test_milestones_play_side_by_side(run, tmp_path):
    picks = ["--checkpoint=episode-5", "--checkpoint=episode-30", "--set=game.max_frames=8"]
    printed = arcadeq("play", run, *picks, "--record", tmp_path / "both.mp4").stdout
    assert re.findall(r"(\S+): survived after 2 steps", printed) == ["episode-5", "episode-30"]
    assert next(imageio_ffmpeg.read_frames(str(tmp_path / "both.mp4")))["size"] == (2 * 700, 800)
