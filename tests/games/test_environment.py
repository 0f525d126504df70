import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import arcadeq
from arcadeq.games.screen import to_frame

GAMES = pytest.mark.parametrize(("name", "size"), [("arcadeq/Plane-v0", 80), ("arcadeq/Mario-v0", 84)])


@GAMES
@pytest.mark.filterwarnings("error")
def test_check_env(name, size):
    env = gymnasium.make(name, render_mode="rgb_array")
    check_env(env.unwrapped)
    assert env.observation_space.shape == (size, size)


@GAMES
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_vector_plays_as_single_environments_do(name, size, mode):
    options = {"context": "spawn"} if mode == "async" else {}
    vector, single = gymnasium.make_vec(name, 2, mode, options), gymnasium.make(name)
    frames, _ = vector.reset(seed=3)
    assert np.array_equal(frames[1], single.reset(seed=4)[0])
    for _ in range(20):
        frames, rewards, *_ = vector.step(np.array([0, 1]))
        frame, reward, *_ = single.step(1)
        assert np.array_equal(frames[1], frame)
        assert rewards[1] == reward
    for _ in range(400):
        assert vector.step(np.array([1, 1]))[0] in vector.observation_space
    vector.close()


@GAMES
def test_kept_observations_never_change_and_come_from_the_screen(name, size):
    env, kept = gymnasium.make(name, render_mode="rgb_array"), []
    env.reset(seed=0)
    for step in range(60):
        frame, _, terminated, _, _ = env.step(1 + step // 6 % 2)
        kept.append((frame, env.render()))
        if terminated:
            break
    assert len({frame.tobytes() for frame, _ in kept}) > 20
    for frame, screen in kept:
        expected = np.empty((size, size), np.uint8)
        to_frame(screen, expected)
        assert np.array_equal(frame, expected)


def test_mario_adds_no_randomness_and_tells_death_from_a_stall():
    env = gymnasium.make("arcadeq/Mario-v0", stage="1-1")
    assert np.array_equal(env.reset(seed=1)[0], env.reset(seed=2)[0])
    for action, expected in ((1, (True, False, "death")), (0, (False, True, "stall"))):
        env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            _, _, terminated, truncated, info = env.step(action)
        assert (terminated, truncated, info["ending"]) == expected
        assert info["x_pos"] >= 40
        assert info["flag_get"] is False


def test_misuse_is_named():
    with pytest.raises(arcadeq.ArcadeqError, match="no stage 'mario-9-1'"):
        gymnasium.make("arcadeq/Mario-v0", stage="9-1")
    env = gymnasium.make("arcadeq/Plane-v0").unwrapped
    env.reset()
    with pytest.raises(ValueError, match="from 0 to 2, not -1"):
        env.step(-1)


@pytest.mark.parametrize("shape", [(240, 256), (800, 400), (10, 300)])
def test_a_frame_is_the_mean_of_boxes(shape):
    screen, frame = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8), np.empty((84, 84), np.uint8)
    to_frame(screen, frame)
    rows, columns = (np.arange(85) * side // 84 for side in shape)
    for y, x in np.ndindex(frame.shape):
        box = screen[rows[y] : max(rows[y + 1], rows[y] + 1), columns[x] : columns[x + 1]]
        assert abs(frame[y, x] - box.mean()) < 0.6


def test_importing_arcadeq_is_light_and_the_dead_gym_is_absent():
    script = (
        "import arcadeq, sys, importlib.util as i; print({'torch', 'numba'} & set(sys.modules), i.find_spec('gym'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set() None\n"
