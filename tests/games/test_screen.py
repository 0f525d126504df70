import numpy as np
import pytest

from arcadeq.games.screen import recolour, to_frame


@pytest.mark.parametrize("shape", [(240, 256), (800, 400), (84, 84), (1, 1), (30, 500), (1175, 1175), (2160, 3840)])
def test_each_pixel_is_the_mean_of_its_box(shape):
    screen = np.random.default_rng(0).choice(np.uint8([0, 90, 255]), shape, p=[0.05, 0.05, 0.9])
    frame = np.empty((84, 84), np.uint8)
    to_frame(screen, frame)

    def box(index, size):
        return slice(index * size // 84, max((index + 1) * size // 84, index * size // 84 + 1))

    means = [[screen[box(y, shape[0]), box(x, shape[1])].mean() for x in range(84)] for y in range(84)]
    assert np.abs(frame - np.array(means)).max() < 0.8


def test_recolouring_equals_a_plain_lookup():
    random = np.random.default_rng(0)
    table, pixels = random.integers(256, size=256, dtype=np.uint8), random.integers(256, size=200, dtype=np.uint8)
    pixels = pixels.repeat(random.integers(1, 40, 200))[:2000]
    recoloured = np.empty_like(pixels)
    recolour(pixels.view(np.uint64), table, recoloured.view(np.uint64))
    assert np.array_equal(recoloured, table[pixels])
