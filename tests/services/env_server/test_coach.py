import collections
import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from arcadeq.games.catalog import open_game
from arcadeq.v1.learner_pb2 import Find
from arcadeq.wire.layouts import FIRST, ROW, records
from arcadeq_env_server import archive
from arcadeq_env_server.actor import Actor
from arcadeq_env_server.coach import Coach
from arcadeq_env_server.drills import Demonstration, Practice, Sortie
from arcadeq_env_server.search import retrace
from arcadeq_env_server.starts import Place, Starts
from arcadeq_learner.finds import FindLog
from rig import blueprint

ROUTES = json.loads((Path(__file__).parents[2] / "games/mario/routes.json").read_text())
NOTHING, RIGHT, RUN, RUN_AND_JUMP = 0, 1, 3, 4
LANES = {"actor.lanes": 8, "actor.greedy_lanes": 0}


def route(name):
    return bytes(int(action, 16) for action in ROUTES[name])


def solved(stage):
    return Find(stage=f"mario-{stage}", actions=route(f"{stage} flag"), cleared=True)


def coach_of(game, values=None):
    return Coach(blueprint(game, LANES | (values or {})).settings, np.random.default_rng(0))


def practice_in(name, is_maze=False, values=None):
    coach = coach_of(f"mario-{name}", {"game.stall_steps": 300} | (values or {}))
    coach.follow([solved(name)], ())
    stage = coach.stages[f"mario-{name}"]
    stage.is_maze = is_maze
    game, drill = open_game(stage.settings.without_randomness()), Practice(stage, None)
    game.reset(0)
    return game, drill


def play(actor, steps, action=NOTHING):
    for _ in range(steps):
        actor.step(np.full(len(actor.lanes.games), action, np.int32), [0] * 8, 8)
    return records(actor.take_chunk()[0], ROW)


def test_scouts_find_a_way_that_replays_from_the_start_and_then_stop():
    plan, finds = blueprint("mario-1-4", LANES | {"actor.scouts": 0.9}), FindLog()
    actor, steps = Actor(plan, 1), 0
    while actor.coach.stages["mario-1-4"].search:
        steps += np.count_nonzero(play(actor, 8)["position"] != FIRST)
        finds.add(actor.coach.take_finds())
        actor.coach.follow([find for find in finds.after(0) if find.cleared], ())
        assert steps < 40_000
    [find] = finds.after(0)
    *_, (trail, ending) = retrace(open_game(plan.settings.game.without_randomness()), find.actions)
    assert (trail.actions, ending) == (find.actions, "flag")
    assert not any(episode.cleared for episode in actor.take_episodes())  # a scout's win is not the network's
    assert Sortie not in {type(actor.coach.plan([])) for _ in range(50)}


def test_another_env_server_takes_up_the_search_where_one_left_it():
    first, second, finds = Actor(blueprint("mario", LANES), 1), coach_of("mario"), FindLog()
    play(first, 100)
    finds.add(first.coach.take_finds())
    furthest = max(finds.after(0), key=lambda find: find.gain)
    second.follow(finds.after(0), ())
    assert furthest.gain > 300
    assert second.stages["mario-1-1"].search.archive.cells[furthest.cell].trail.gain == furthest.gain


def test_the_archive_is_bounded(monkeypatch):
    monkeypatch.setattr(archive, "MAX_CELLS", 10)
    actor = Actor(blueprint("mario", LANES), 1)
    play(actor, 100)
    assert len(actor.coach.stages["mario-1-1"].search.archive.cells) == 10


def test_rarely_visited_cells_are_chosen_most():
    cells = archive.Archive(np.random.default_rng(0))
    cells.cells = {key: archive.Cell(archive.Trail(), key, 0, 0, visits) for key, visits in enumerate((0, 200))}
    assert [cells.choose().snapshot for _ in range(20)].count(0) >= 18


def test_guides_show_the_route_only_once_the_network_keeps_failing():
    actor = Actor(blueprint("mario", LANES | {"actor.guides": 0.25, "actor.snapshot_starts": 0}), 1)
    actor.coach.follow([solved("1-1")], ())
    assert not play(actor, 50, RIGHT)["imitated"].any()
    rows = play(actor, 400, RIGHT)  # into the first goomba, again and again
    shown = rows[rows["imitated"] & (rows["position"] != FIRST)]
    assert 0 < len(shown) <= 0.25 * 8 * 400
    first = shown[shown["lane"] == shown[0]["lane"]][:20]
    assert bytes(first["action"].tolist()) in route("1-1 flag")[:80]


def test_a_single_lane_is_not_taken_over():
    coach = coach_of("mario", {"actor.lanes": 1})
    assert {type(coach.plan([])) for _ in range(50)} == {Sortie, Practice}
    coach.follow([solved("1-1")], ())
    stage = coach.stages["mario-1-1"]
    for _ in range(50):
        stage.starts.note(stage.route.waypoints[5].place, failed=True)
    kinds = collections.Counter(type(coach.plan([])) for _ in range(300))
    assert 0 < kinds[Demonstration] < kinds[Practice] / 4


@pytest.mark.parametrize("dares", [0, 1])
def test_before_a_risk_a_dare_holds_one_action_and_then_hands_back(dares):
    coach = coach_of("mario", {"actor.dares": 1, "actor.guides": 0})
    coach.follow([solved("1-1")], ())
    stage = coach.stages["mario-1-1"]
    for column in list(range(60)) * 10:
        stage.starts.note(Place(stage.route.waypoints[0].place.area, column), failed=dares)
    holds = []
    for drill in (coach.plan([]) for _ in range(200)):
        stretches = [(action, len(list(run))) for action, run in itertools.groupby(drill.act(-1) for _ in range(40))]
        dared = [length for action, length in stretches if action != -1]
        assert len(dared) <= (drill.snapshot is not None)
        assert stretches[-1][0] == -1
        holds += dared
    assert max(holds, default=0) == 12 * dares


def test_starts_favour_the_run_up_to_a_hazard():
    starts = Starts(np.random.default_rng(0))
    for column in range(20):
        starts.keep(Place(0, column), column)
    for _ in range(100):
        starts.note(Place(0, 10), failed=True)
    chosen = collections.Counter(starts.choose()[1] for _ in range(2000))
    assert {column for column, _ in chosen.most_common(4)} == {6, 7, 8, 9}
    assert len(chosen) == 20
    assert starts.choose_run_up().column in (6, 7, 8, 9)
    for _ in range(100):
        starts.note_move(Place(0, 9), Place(0, 11))
    assert starts.choose_run_up() is None


@pytest.mark.parametrize(
    ("is_maze", "name", "expected"), [(1, "flag", "flag"), (1, "loop", "astray"), (0, "loop", None)]
)
def test_in_a_maze_leaving_the_route_ends_an_episode_long_before_the_loop(is_maze, name, expected):
    game, drill = practice_in("4-4", is_maze)
    for action in route(f"4-4 {name}")[: None if is_maze else -10]:
        reward, ending = drill.judge(game, action, *game.step(action))
        if ending:
            break
    assert ending == expected
    if ending == "astray":
        assert (game.spot().x < 600, reward < -20, ending.terminal) == (True, True, True)


@pytest.mark.parametrize("scouts", [0, 0.5])
def test_a_restart_remembers_the_route_and_that_the_stage_is_a_maze(scouts):
    first, finds, restored = coach_of("mario-4-4"), FindLog(), FindLog()
    stage = first.stages["mario-4-4"]
    game, drill = open_game(stage.settings.without_randomness()), Practice(stage, None)
    game.reset(0)
    for action in route("4-4 loop") + bytes(3):
        drill.judge(game, action, *game.step(action))
    finds.add([*first.take_finds(), solved("4-4")])
    restored.restore(finds.stored())
    second = coach_of("mario-4-4", {"actor.scouts": scouts})
    second.follow(restored.after(0), ())
    stage = second.stages["mario-4-4"]
    assert (stage.is_maze, stage.route.actions, list(second.take_finds())) == (True, route("4-4 flag"), [])


@pytest.mark.parametrize(("name", "expected"), [("flag", "flag"), ("warp", "astray")])
def test_passing_the_pipe_that_the_route_leaves_by_ends_an_episode(name, expected):
    game, drill = practice_in("1-2")
    endings = (drill.judge(game, action, *game.step(action))[1] for action in route(f"1-2 {name}"))
    assert next(filter(None, endings)) == expected
    assert expected == "flag" or 2650 < game.spot().x < 2750  # the warp zone is 200 pixels further


@pytest.mark.parametrize("refunds", [True, False])
def test_a_leap_into_a_pit_earns_nothing_unless_refunds_are_off(refunds):
    game, drill = practice_in("6-3", values={"actor.refund_falls": refunds})
    for _ in range(16):
        drill.judge(game, RUN, *game.step(RUN))
    earned, ending = 0, None
    while not ending:
        reward, ending = drill.judge(game, RUN_AND_JUMP, *game.step(RUN_AND_JUMP))
        earned += reward
    assert (ending, game.spot().fallen) == ("death", True)
    assert earned < -25 if refunds else earned > 100


def test_a_death_by_an_enemy_costs_only_what_the_game_says():
    (game, drill), ending = practice_in("1-1"), None
    while not ending:
        reward, ending = game.step(RUN)
        assert drill.judge(game, RUN, reward, ending) == (reward, ending)
    assert ending == "death"


def test_in_a_maze_moving_left_pays_where_the_route_does_so():
    game, drill = practice_in("4-4", is_maze=True)
    changed = []
    for action in route("4-4 flag"):
        reward, ending = game.step(action)
        if (paid := drill.judge(game, action, reward, ending)[0]) != reward:
            changed.append((game.spot().x, reward, paid))
    places, rewards, payments = np.transpose(changed)
    assert 1450 < places.min() < places.max() < 1650  # the drop to the lowest corridor
    assert rewards.sum() < -30 < 10 < payments.sum()


def test_stages_get_the_learner_s_shares_and_greedy_lanes_take_turns():
    values = {"actor.scouts": 0, "actor.greedy_lanes": 1, "actor.snapshot_starts": 0}
    actor = Actor(blueprint("mario-1-1,1-3", LANES | values), 1)
    actor.coach.follow([], [0.1, 0.9])
    play(actor, 300, RIGHT)
    episodes = actor.take_episodes()
    trained = collections.Counter(episode.stage for episode in episodes if not episode.greedy)
    assert trained["mario-1-3"] > 3 * trained["mario-1-1"] > 0
    assert [episode.stage for episode in episodes if episode.greedy][:3] == ["mario-1-1", "mario-1-3", "mario-1-1"]
