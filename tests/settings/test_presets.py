import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.games.catalog import open_game
from arcadeq.settings.presets import PRESETS
from arcadeq.settings.resolve import gather, resolve


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("100,8e3", (100, 8000)),
        ("[100, 8_000]", (100, 8000)),
        ([100, 8000], (100, 8000)),
        ("7", (7,)),
        ("", ()),
        ("[]", ()),
    ],
)
def test_milestones_are_a_list_in_a_file_and_on_a_command_line(given, expected):
    assert resolve("plane", {"run.milestones": given}).run.milestones == expected


@pytest.mark.parametrize("given", ["100,soon", "0", "8,000", "1.5"])
def test_bad_milestones_are_named(given):
    with pytest.raises(ArcadeqError, match=r"^run\.milestones should"):
        resolve("plane", {"run.milestones": given})


def test_a_presets_values_follow_the_game_and_give_way_to_the_users():
    classic = PRESETS["classic"]
    assert [resolve(game, classic).agent.position for game in ("plane", "mario", "gym:Some-v0")] == [True, True, False]
    assert resolve("mario", gather("classic", None, ["game.reward_step_right=-5"])).game.reward_step_right == -5


def test_marios_classic_reward_is_for_each_step_and_not_each_pixel():
    game, signs = open_game(resolve("mario", PRESETS["classic"]).game), set()
    game.reset(0)
    for name in ["nothing"] * 3 + ["right+B"] * 12 + ["left"] * 15:
        before = game.position()
        reward, _ = game.step(game.spec.actions.index(name))
        signs.add(sign := (game.position() > before) - (game.position() < before))
        assert reward == pytest.approx(5 * sign - 0.1 * 4 / 60)
    assert signs == {-1, 0, 1}
