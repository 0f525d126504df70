import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from typer.testing import CliRunner

from arcadeq.cli.main import app
from arcadeq.cli.summaries import describe_episode
from arcadeq.errors import ArcadeqError
from arcadeq.evaluation import evaluate
from arcadeq.games.catalog import open_game
from arcadeq.viewer.keyboard import Keyboard
from arcadeq.viewer.outputs import Recording
from arcadeq.viewer.show import Player, show
from rig import CORRIDOR, blueprint

LEFT, RIGHT = 0, 1


def always(action, actions=3):
    return lambda stacks, _: np.eye(actions, dtype=np.float32)[[action] * len(stacks)]


def evaluated(plan, q_values):
    [episode] = evaluate(plan, q_values, episodes=1, seed=0, traces=False)["episodes"]
    return {fact: value for fact, value in episode.items() if fact != "seed"}


def key(name, kind=pygame.KEYDOWN):
    return pygame.Event(kind, key=getattr(pygame, f"K_{name}"))


def play(*arguments):
    return CliRunner().invoke(app, ["play", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("game", "keys", "action"),
    [
        ("plane", "", "down"),
        ("plane", "a SPACE", "left"),
        ("plane", "LEFT RIGHT", "down"),
        ("mario", "q", "nothing"),
        ("mario", "RIGHT x LSHIFT", "right+A+B"),
        ("mario", "LEFT UP z", "left+B"),
        ("mario", "SPACE z", "A"),
    ],
)
def test_keys_become_the_agents_actions(game, keys, action):
    game = open_game(blueprint(game).settings.game)
    keyboard = Keyboard(game)
    for name in keys.split():
        keyboard.notice(key(name))
    assert [game.spec.actions[keyboard.take_action()] for _ in range(2)] == [action] * 2


def test_a_tap_between_two_decisions_counts_once():
    keyboard = Keyboard(game := open_game(blueprint("plane").settings.game))
    keyboard.notice(key("RIGHT"))
    keyboard.notice(key("RIGHT", pygame.KEYUP))
    assert [keyboard.take_action(), keyboard.take_action()] == [RIGHT, game.idle_action]


@pytest.mark.filterwarnings("ignore:no fast renderer")
def test_a_person_scores_as_an_agent_with_the_same_moves(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    pygame.event.post(key("RIGHT"))
    rules = {"game.max_frames": 40, "game.spawn_interval": 1, "game.enemy_speed": 30}
    printed = play("plane", "--human", *(f"--set={name}={value}" for name, value in rules.items()))
    right, left = (describe_episode(evaluated(blueprint("plane", rules), always(way))) for way in (RIGHT, LEFT))
    assert printed.strip() == right != left


def test_players_side_by_side_play_as_they_do_alone(tmp_path):
    plan, video = blueprint(CORRIDOR), tmp_path / "both.mp4"
    players = [Player("idle", plan, always(0, 2)), Player("a much longer title", plan, always(1, 2))]
    [results] = show(players, episodes=1, seed=0, output=Recording(video))
    assert results == [evaluated(plan, player.q_values) for player in players]
    assert [result["steps"] for result in results] == [5, 3]

    reader = imageio_ffmpeg.read_frames(str(video))
    width, height = next(reader)["size"]
    frames = [np.frombuffer(frame, np.uint8).reshape(height, width, 3) for frame in reader]
    assert len(frames) == 5 + 30
    idle, moving = (half[..., 0] > 128 for half in np.split(frames[0], 2, axis=1))
    assert (idle[200, 70], idle[200, 230], moving[200, 70], moving[200, 230]) == (True, False, False, True)
    assert 0 < 2 * idle[:50, -300:].sum() < moving[:50, -300:].sum()  # the titles


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gym:CartPole-v1 --human", "not for gym:CartPole-v1"),
        ("tetris --human", "no game 'tetris'"),
        ("plane --human --checkpoint=best", "no --checkpoint"),
        ("some-run --preset=classic", "--preset goes with"),
        ("some-run" + " --checkpoint=best" * 7, "Up to 6"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ArcadeqError, match=message):
        play(*arguments.split())
