import gymnasium
import numpy as np
import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.games.catalog import open_game
from arcadeq.games.lanes import Lanes
from arcadeq.games.position import pictures, read_positions
from arcadeq.wire import frames
from arcadeq_replay.store import Store
from rig import CORRIDOR, blueprint, chunks

ON = {"agent.position": True}
RIGHT = 1


@pytest.mark.parametrize(
    ("game", "fact"), [("plane", lambda game: game.sortie.x), ("mario", lambda game: game.facts()["x_pos"])]
)
def test_the_position_comes_with_the_same_pictures(game, fact):
    told, plain = (Lanes(plan, [open_game(plan.settings.game)]) for plan in (blueprint(game, ON), blueprint(game)))
    seen = []
    for lanes in (told, plain):
        lanes.start(0, seed=1)
    for _ in range(12):
        for lanes in (told, plain):
            lanes.step(0, RIGHT)
        assert np.array_equal(pictures(told.observations.stacks), plain.observations.stacks)
        seen += read_positions(told.observations.stacks).tolist()
        assert seen[-1] == fact(told.games[0])
    assert seen[-1] > seen[0]


def test_each_sampled_state_has_its_own_position():
    plan = blueprint("plane", ON | {"learner.n_step": 1})
    store = Store(plan, np.random.default_rng(0))
    store.insert(next(chunks(plan)))
    batch, joined = store.sample()
    shape = (2, len(batch), *plan.stack_shape)
    first, last = map(read_positions, np.frombuffer(frames.unpack(joined, np.prod(shape)), np.uint8).reshape(shape))
    assert last.tolist() == (first + np.array([-32, 32, 0])[batch["action"]]).clip(0, 340).tolist()
    assert len(set(first)) > 3


def test_environments_tell_a_client_what_to_send():
    env = gymnasium.make("arcadeq/Plane-v0")
    assert (env.reset()[1]["position"], env.step(RIGHT)[4]["position"]) == (170, 202)


def test_a_game_without_one_is_refused():
    with pytest.raises(ArcadeqError, match="Corridor-v0 has no position"):
        blueprint(CORRIDOR, ON)
