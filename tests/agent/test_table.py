import numpy as np
import pytest

from arcadeq.agent.table import MAX_VALUES, QTable
from arcadeq.evaluation import evaluate
from arcadeq.games.catalog import open_game
from arcadeq.games.lanes import Lanes
from arcadeq.games.position import write_positions
from arcadeq.settings.presets import PRESETS
from arcadeq.wire import frames
from arcadeq_env_server.actor import Actor
from arcadeq_learner.tabular import TabularQ
from arcadeq_replay.store import Chunk, Store
from rig import NUMBERED, blueprint

TABULAR = PRESETS["tabular"]


def test_the_planes_state_is_its_place_from_the_lowest_enemy():
    plan = blueprint("plane", TABULAR)
    table, lanes = QTable(plan), Lanes(plan, [game := open_game(plan.settings.game)])
    lanes.start(0, seed=0)

    def state(x, *enemies, bullets=()):
        game.sortie.x, game.sortie.enemies, game.sortie.bullets = x, list(enemies), list(bullets)
        game.observe(lanes.frame[:80])
        write_positions(lanes.frame, x)
        return table.states(lanes.frame[None, None], None).item()

    assert state(100, (125, 400)) == state(200, (225, 400), (20, 100), bullets=[(228, 600)])
    assert state(100) == state(203, bullets=[(231, 600)])
    beside = state(100, (175, 750))
    others = state(100), state(0), state(340), state(100, (125, 400)), state(100, (85, 400)), state(100, (125, 600))
    assert len({beside, *others}) == 7


@pytest.mark.parametrize("game", ["plane", "mario", NUMBERED])
@pytest.mark.parametrize("previous_action", [True, False])
def test_any_input_has_a_row_in_a_bounded_table(game, previous_action):
    plan, chance = blueprint(game, TABULAR | {"agent.previous_action": previous_action}), np.random.default_rng(0)
    stacks = chance.integers(256, size=(200, *plan.stack_shape), dtype=np.uint8)
    table = QTable(plan)
    states = table.states(stacks, chance.integers(-1, len(plan.game.actions), 200, np.int32))
    assert 0 <= states.min() < states.max() < len(table.values)
    assert table.values.size <= MAX_VALUES


def test_the_table_doubles_random_plays_return_on_the_plane():
    """The services' cores in a fixed order, so that it repeats."""
    plan = blueprint("plane", TABULAR | {"actor.greedy_lanes": 0})
    actor, store, tabular = Actor(plan, lease=1), Store(plan, np.random.default_rng(0)), TabularQ(plan)
    seen, lanes, chunks = actor.observations, plan.settings.actor.lanes, 150
    for chunk in range(chunks):
        for _ in range(plan.settings.actor.chunk_steps):
            greedy = tabular.table.q_values(seen.stacks, seen.previous_actions).argmax(1)
            actor.step(greedy, [1 - chunk / chunks] * lanes, lanes)
        store.insert(Chunk(1, chunk + 1, *actor.take_chunk()))
        for _ in range(4):
            transitions, joined = store.sample()
            shape = (2, len(transitions), *plan.stack_shape)
            stacks = np.frombuffer(frames.unpack(joined, np.prod(shape)), np.uint8).reshape(shape)
            tabular.update(tabular.prepare(transitions, stacks), plan.settings.learner.learning_rate)
    assert evaluate(plan, tabular.table.q_values, episodes=10, seed=0, traces=False)["mean_return"] > 2 * 135
