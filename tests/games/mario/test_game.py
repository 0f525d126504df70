import json
from pathlib import Path

import numpy as np
import pytest
from gym_super_mario_bros.actions import COMPLEX_MOVEMENT
from nes_py.wrappers import JoypadSpace

from arcadeq.games.mario.game import Mario
from arcadeq.nes import smb
from arcadeq.settings.games import MarioSettings

ROUTES = json.loads(Path(__file__).with_name("routes.json").read_text())
NOTHING, RIGHT, RIGHT_A, LEFT = 0, 1, 2, 6
NO_REWARD = {f"reward_{term}": 0 for term in ("right", "left", "score", "second", "death", "flag")}


def mario(stage="1-1", seed=0, **settings):
    game = Mario(MarioSettings(name=f"mario-{stage}", **{"idle_frames": 0, "sticky_buttons": 0} | settings))
    game.reset(seed)
    return game


def route(name):
    return [int(action, 16) for action in ROUTES[name]]


def play(game, actions):
    rewards = []
    for action in actions:
        reward, ending = game.step(action)
        rewards.append(reward)
        if ending:
            break
    return rewards, ending


def test_actions_are_complex_movement_and_then_b():
    assert mario().spec.buttons == tuple(
        sum(JoypadSpace._button_map[name] for name in action) for action in [*COMPLEX_MOVEMENT, ["B"]]
    )


@pytest.mark.parametrize("name", [name for name in ROUTES if name.endswith("flag")])
def test_a_winning_run_is_a_clear_with_bounded_rewards(name):
    game = mario(name[:3], stall_steps=300)
    rewards, ending = play(game, route(name))
    assert (ending, ending.cleared, ending.terminal, game.facts()["flag_get"]) == ("flag", True, True, True)
    assert rewards[-1] > 70
    assert np.abs(rewards[:-1]).max() < 20  # through pipes too


def test_reward_resumes_in_a_new_area():
    game, paid = mario("1-2", **NO_REWARD | {"reward_right": 1}), {}
    for action in route("1-2 flag"):
        reward, _ = game.step(action)
        area = game.emulator.ram[smb.AREA_DATA]
        paid[area] = paid.get(area, 0) + reward
    assert len(paid) >= 2
    assert list(paid.values())[-1] > 100


def test_a_second_lap_of_a_maze_earns_nothing():
    game, laps, total, furthest = mario("4-4", **NO_REWARD | {"reward_right": 1}, stall_steps=500), 0, 0, 0
    for action in route("4-4 loop"):
        before = game.facts()["x_pos"]
        total += game.step(action)[0]
        laps += game.facts()["x_pos"] < before - 500
        furthest = max(furthest, before)
    assert laps == 1
    start = game.facts()["x_pos"]
    rewards = [game.step(RIGHT)[0] for _ in range(8)]
    assert start < game.facts()["x_pos"] < furthest
    assert total > 500
    assert rewards == [0] * 8


def test_each_ending_has_its_own_reason():
    rewards, death = play(mario(), [RIGHT] * 200)
    assert (death, death.terminal, death.cleared) == ("death", True, False)
    assert rewards[-1] < -30

    rewards, stall = play(mario(stall_steps=50), [NOTHING] * 200)
    assert (stall, stall.terminal, len(rewards)) == ("stall", False, 50)

    rewards, clock = play(mario(stall_steps=10**6), [NOTHING] * 5000)
    assert (clock, clock.terminal) == ("clock", False)
    assert rewards[-1] > -1

    _, warp = play(mario("1-2"), route("1-2 warp"))
    assert (warp, warp.cleared) == ("warp", False)


def test_holding_a_against_a_pipe_stalls():
    game = mario()
    play(game, route("1-1 flag")[:1])
    game.emulator.ram[0x079F] = 255  # a star, to walk through the first goomba
    assert play(game, [RIGHT_A] * 400)[1] == "stall"


def test_each_term_has_its_weight():
    actions = [LEFT] * 5 + route("1-1 flag")[:10]

    def total(term, actions, **settings):
        game = mario(**NO_REWARD | {f"reward_{term}": 1} | settings)
        return sum(play(game, actions)[0]), game.facts()

    (right, facts), (left, _) = total("right", actions), total("left", actions)
    assert left > 0
    assert right - left == facts["x_pos"] - mario().facts()["x_pos"]
    assert total("second", [NOTHING] * 30)[0] == pytest.approx(2)
    assert total("death", [RIGHT] * 200)[0] == 1
    assert total("flag", route("1-1 flag"))[0] == 1
    score, facts = total("score", route("1-1 flag"))
    assert score == facts["score"] > 0


def test_both_emulators_give_the_same_episode_and_resume_alike():
    episodes = []
    for emulator in ("fast", "nes-py"):
        game = mario(seed=5, emulator=emulator, idle_frames=30, sticky_buttons=0.25)
        play(game, [RIGHT] * 10)
        snapshot = game.snapshot()
        first = play(game, [RIGHT] * 200), game.trace(), game.screen().tobytes()
        game.resume(snapshot, 6)
        episodes.append((first, play(game, [RIGHT_A, RIGHT] * 20), game.facts()))
    assert episodes[0] == episodes[1]


def test_buttons_stick_a_quarter_of_the_time_after_up_to_30_idle_frames():
    game, idle, stuck, changes = mario(idle_frames=30, sticky_buttons=0.25), set(), 0, 0
    for seed in range(200):
        game.reset(seed)
        idle.add(len(game.trace()))
        for action in (LEFT, RIGHT) * 3:
            held = game.trace()[-1:] or [0]
            game.step(action)
            if held != [game.spec.buttons[action]]:
                changes += 1
                stuck += game.trace()[-4:-3] == held
    assert (min(idle), max(idle)) == (0, 30)
    assert stuck / changes == pytest.approx(0.25, abs=0.04)


def test_watching_each_frame_changes_nothing():
    plain, watched, frames = mario(), mario(), []
    watched.on_frame = lambda: frames.append(1)
    assert play(plain, [RIGHT] * 200) == play(watched, [RIGHT] * 200)
    assert len(frames) == len(plain.trace())


def test_a_loop_to_before_the_stage_s_start_is_not_progress():
    game = mario("4-4")
    game.emulator.ram[smb.X_PAGE] = 255
    game.step(NOTHING)
    assert game.facts()["x_pos"] < 100
