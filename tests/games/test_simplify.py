import numpy as np
import pytest

from arcadeq.games.simplify import simplify
from arcadeq.settings.schema import AgentSettings


@pytest.mark.parametrize("side", [36, 37, 84])
def test_a_half_is_the_rounded_mean_of_four_pixels(side):
    pictures, half = np.random.default_rng(0).integers(256, size=(2, side, side), dtype=np.uint8), side // 2
    means = pictures[:, : 2 * half, : 2 * half].reshape(2, half, 2, half, 2).mean((2, 4))
    assert np.array_equal(simplify(AgentSettings(network="tiny"), pictures), np.floor(means + 0.5))


def test_silhouettes_are_bright_on_black_whatever_each_backdrop():
    pictures = np.repeat(np.uint8([140, 0, 255]), 36 * 36).reshape(3, 36, 36)
    pictures[:, 0, :4] = 0, 130, 144, 255
    drawn = simplify(AgentSettings(silhouettes=True), pictures)
    assert drawn[:, 0, :4].tolist() == [[58, 123, 66, 185], [0, 193, 200, 255], [48, 65, 72, 0]]
    assert not drawn[:, 1:].any()
