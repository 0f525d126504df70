import gymnasium
import numpy as np
import pytest

from arcadeq.games.foreign import ForeignGame
from arcadeq.games.screen import to_frame
from arcadeq.settings.games import GymSettings


def opened(identifier, **settings):
    game = ForeignGame(GymSettings(name=f"gym:{identifier}", **settings))
    game.reset(1)
    return game


@pytest.mark.parametrize(
    ("identifier", "screen", "actions"),
    [
        ("CartPole-v1", (400, 600), 2),  # from rendering
        ("PongNoFrameskip-v4", (210, 160), 6),
        ("ALE/Breakout-v5", (210, 160), 4),
        ("SuperMarioBros2-1-1-v0", (240, 256), 13),
        ("SuperMarioBros2USA-v0", (240, 256), 13),
        ("SuperMarioBros3-v0", (240, 256), 13),
        ("arcadeq/Plane-v0", (80, 80), 3),
    ],
)
def test_it_plays_and_its_frames_come_from_its_screen(identifier, screen, actions):
    game, (frame, expected), seen = opened(identifier), np.empty((2, 84, 84), np.uint8), set()
    assert (game.spec.screen_shape, len(game.spec.actions)) == (screen, actions)
    for _ in range(8):
        game.step(actions // 2)
        game.observe(frame)
        to_frame(game.screen(), expected)
        assert np.array_equal(frame, expected)
        seen.add(frame.tobytes())
    assert len(seen) > 1


@pytest.mark.parametrize(("frame_skip", "frames"), [(0, 4), (2, 2)])
def test_no_frames_are_skipped_twice(frame_skip, frames):
    atari, nes = opened("ALE/Pong-v5", frame_skip=frame_skip), opened("SuperMarioBros-v0", frame_skip=frame_skip)
    ram = nes._env.unwrapped.ram
    before = atari._env.unwrapped.ale.getEpisodeFrameNumber(), int(ram[9])  # Mario's frame counter
    atari.step(0)
    nes.step(0)
    assert (atari._env.unwrapped.ale.getEpisodeFrameNumber() - before[0], ram[9] - before[1]) == (frames, frames)
    assert (atari.spec.frame_skip, nes.spec.frame_skip) == (1, frames)


class Shaped(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(2, start=-1)

    def __init__(self, image):
        self.image, self.observation_space = image, gymnasium.spaces.Box(0, 255, image.shape, np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.image.copy(), {}

    def step(self, action):
        return self.image.copy(), action, False, False, {}


RGB = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("name", "image", "channels"),
    [
        ("First", RGB.transpose(2, 0, 1), [0, 1, 2]),
        ("Alpha", RGB[..., [0, 1, 2, 2]], [0, 1, 2]),
        ("One", RGB[..., :1], [0] * 3),
    ],
)
def test_other_layouts_and_actions_that_do_not_start_at_zero(name, image, channels):
    gymnasium.register(f"{name}-v0", lambda: Shaped(image))
    game = opened(f"{name}-v0", max_steps=2)
    assert np.array_equal(game.screen(), RGB[..., channels])
    assert [game.step(0), game.step(1)] == [(-1, None), (0, "truncated")]
