import json
import re
import signal

import gym_super_mario_bros
import imageio_ffmpeg
import numpy as np
import pytest

from arcadeq import ArcadeqError, PolicyClient
from arcadeq.evaluation import mean_interval, wilson_interval
from rig import arcadeq, arcadeq_json, served_address


@pytest.fixture(scope="module")
def traced(mario_run):
    return json.loads(arcadeq("eval", mario_run, "--episodes=6", "--traces").stdout)


def test_eval_repeats_for_a_seed_and_its_episodes_differ(mario_run, traced):
    assert arcadeq_json("eval", mario_run, "--episodes=6", "--traces") == traced
    assert traced["distinct_trajectories"] > 3
    assert traced["mean_return"] == pytest.approx(np.mean([episode["return"] for episode in traced["episodes"]]))
    assert {"return", "score", "steps", "cleared", "ending", "x_pos"} <= traced["episodes"][0].keys()


def test_traces_replay_on_the_stock_environment(traced):
    stock = gym_super_mario_bros.make("SuperMarioBros-1-1-v0")
    for episode in traced["episodes"][:3]:
        stock.reset()
        for buttons in episode["buttons"]:
            _, _, terminated, _, info = stock.step(buttons)
        assert (info["x_pos"], info["score"]) == (episode["x_pos"], episode["score"])
        assert terminated == (episode["ending"] != "stall")


def test_the_stock_environment_through_the_policy_service_plays_as_eval_does(mario_run, start):
    plain = ["--set=game.idle_frames=0", "--set=game.sticky_buttons=0", "--set=game.stall_steps=40"]
    server = start("serve", mario_run, "--port=0")
    [expected] = arcadeq_json("eval", mario_run, "--episodes=1", "--traces", *plain)["episodes"]
    address = served_address(server)

    stock, pressed = gym_super_mario_bros.make("SuperMarioBros-1-1-v0"), []
    screen, _ = stock.reset()
    with PolicyClient(address) as client:
        with client.episode() as episode, pytest.raises(ArcadeqError, match=r"INVALID_ARGUMENT.*\(240, 256, 3\)"):
            episode.act(screen[:224])
        with client.episode() as episode:
            while len(pressed) < len(expected["buttons"]):
                action = episode.act(screen)
                assert action.index == np.argmax(action.q_values)
                for _ in range(min(action.repeat, len(expected["buttons"]) - len(pressed))):
                    screen, *_ = stock.step(action.buttons)
                    pressed.append(action.buttons)
        assert client.describe().game == "mario-1-1"
    assert pressed == expected["buttons"]
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0


@pytest.mark.parametrize("name", ["-clip %d.mp4", "clip.gif"])
def test_a_recording_shows_the_game_and_the_q_values(mario_run, tmp_path, name):
    done = arcadeq("play", mario_run, f"--record={name}", "--set=game.stall_steps=5", cwd=tmp_path)
    assert re.fullmatch(r"\w+ after \d+ steps: .*\n", done.stdout)
    reader = imageio_ffmpeg.read_frames(str((tmp_path / name).rename(tmp_path / f"clip{name[-4:]}")))
    width, height = next(reader)["size"]
    pictures = [np.frombuffer(frame, np.uint8).reshape(height, width, 3) for frame in reader]
    assert len(pictures) > 20
    assert pictures[0][10, 10] == pytest.approx([0x68, 0x88, 0xFC], abs=12)  # the sky
    chosen_bar = np.abs(pictures[0][:, 512:].astype(int) - [0xFF, 0xC9, 0x4D]).max(2) < 40
    assert chosen_bar.sum() > 300


def test_a_window_plays_to_the_end(corridor_run):
    assert "terminated after 3 steps" in arcadeq("play", corridor_run[0], env={"SDL_VIDEODRIVER": "dummy"}).stdout


def test_intervals_match_the_textbook():
    assert wilson_interval(80, 100) == pytest.approx((0.7112, 0.8666), abs=1e-4)
    assert wilson_interval(100, 100) == pytest.approx((0.9630, 1), abs=1e-4)
    assert mean_interval([1, 3] * 50) == pytest.approx((1.803, 2.197), abs=1e-3)
    assert mean_interval([1]) is None
