import random

import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.settings.games import canonical_name
from arcadeq.settings.stages import STAGES, name_stages, parse_stages


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Mario-World-1", "mario-1"),
        ("mario-1-4,1-3, mario-1-2 1-1,", "mario-1"),
        ("mario-4-4,4-4", "mario-4-4"),
        ("mario-3,2-1", "mario-2-1,3"),
        ("mario-1,2,3,4,5,6,7,8", "mario-all"),
    ],
)
def test_one_name_for_each_choice(typed, name):
    assert canonical_name(typed) == name


def test_a_name_holds_exactly_its_stages():
    chance = random.Random(0)
    for _ in range(200):
        stages = tuple(sorted(chance.sample(STAGES, chance.randint(1, 32))))
        assert parse_stages(name_stages(stages)) == stages


@pytest.mark.parametrize("typed", ["mario-9", "mario-1-1,1-5", "mario-", "mario-1-1..1-4", "marionette"])
def test_a_stage_that_does_not_exist_is_named(typed):
    with pytest.raises(ArcadeqError, match="There is no stage"):
        canonical_name(typed)
