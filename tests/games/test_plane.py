import random
from statistics import fmean

import pytest

from arcadeq.games.plane.game import Plane
from arcadeq.settings.games import PlaneSettings

LEFT, RIGHT, HOLD = range(3)


def episodes(policy, count, **settings):
    game, results = Plane(PlaneSettings(name="plane", **settings)), []
    for seed in range(count):
        game.reset(seed)
        total, ending = 0, None
        while not ending:
            reward, ending = game.step(policy(game.sortie))
            total += reward
        results.append((total, ending, game.sortie.kills, game.sortie.frame))
    return results


def ace(sortie):
    """Line up under the lowest enemy that no bullet is heading for."""
    free = [x for x, y in sortie.enemies if not any(-4 < bx - x < 50 and by > y for bx, by in sortie.bullets)]
    offset = free[0] + 25 - (sortie.x + 30) if free else 0
    return HOLD if abs(offset) <= 16 else RIGHT if offset > 0 else LEFT


def test_reference_players_score_as_documented():
    chance = random.Random(0)
    assert fmean(total for total, *_ in episodes(lambda _: chance.randrange(3), 400)) == pytest.approx(135, abs=20)
    assert fmean(total for total, *_ in episodes(lambda _: HOLD, 400)) == pytest.approx(47, abs=8)
    assert fmean(total for total, *_ in episodes(ace, 20)) == pytest.approx(799, abs=2)


def test_return_is_frames_and_kills_less_the_hit():
    for total, ending, kills, frames in episodes(lambda _: HOLD, 10):
        assert (ending, ending.terminal) == ("death", True)
        assert total == pytest.approx(0.2 * (frames - 1) + 2 * kills - 5)


def test_the_cut_off_is_a_clear_but_not_terminal():
    [(_, ending, _, frames)] = episodes(ace, 1, max_frames=50)
    assert (frames, ending.cleared, ending.terminal) == (50, True, False)


def test_fast_bullets_do_not_pass_through_enemies():
    wide = {"enemy_width": 200, "bullet_width": 200, "enemy_height": 1, "bullet_height": 1}
    [(_, ending, kills, _)] = episodes(lambda _: HOLD, 1, bullet_speed=100, max_frames=300, **wide)
    assert (ending, kills) == ("survived", 10)


def test_fast_enemies_do_not_pass_through_the_plane():
    thin = {"enemy_width": 200, "plane_width": 200, "enemy_height": 1, "plane_height": 1}
    [(_, ending, _, frames)] = episodes(
        lambda _: HOLD, 1, enemy_speed=97, fire_interval=10**6, spawn_interval=20, **thin
    )
    assert (ending, frames < 40) == ("death", True)
