"""The gpu preset on a CPU. Like the default agents, it simplifies the frames, which clients never notice."""

import numpy as np
import pytest

from arcadeq import PolicyClient
from arcadeq.cli.agents import load_agent
from arcadeq.games.catalog import open_game
from arcadeq.games.lanes import Lanes
from arcadeq.runs.folder import RunFolder
from rig import arcadeq, assignments, served_address


def whole_frame(game):
    game.observe(frame := np.empty((80, 80), np.uint8))
    return frame


def test_it_trains_and_serves_whole_frames(tmp_path, start):
    values = {"replay.min_size": 1000, "compute.device": "cpu", "agent.position": True, "agent.silhouettes": True}
    arcadeq("train", "plane", "--run", tmp_path, "--preset=gpu", "--steps=3000", *assignments(values))
    assert RunFolder(tmp_path).checkpoint("latest").state.progress.updates > 0
    server, agent = start("serve", tmp_path, "--port=0"), load_agent(tmp_path, "latest", {})
    game = open_game(agent.blueprint.settings.game)
    lanes = Lanes(agent.blueprint, [game])
    lanes.start(0, seed=0)
    frames = [whole_frame(game)] * 4
    seen = lanes.observations
    with PolicyClient(served_address(server)) as client, client.episode() as episode:
        assert (client.describe().observation_shape, seen.stacks.shape) == ([4, 80, 80], (1, 4, 41, 40))
        for _ in range(6):
            expected = pytest.approx(agent.q_values(seen.stacks, seen.previous_actions)[0][0], abs=1e-5)
            action = episode.act(game.screen(), position=game.position())
            assert action.q_values == expected
            assert client.act(np.array(frames[-4:]), seen.previous_actions[0], game.position()).q_values == expected
            lanes.step(0, action.index)
            frames.append(whole_frame(game))
