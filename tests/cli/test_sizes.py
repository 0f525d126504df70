import pytest

from arcadeq.cli import sizes
from arcadeq.cli.sizes import Sizes
from arcadeq.settings.presets import PRESETS
from arcadeq.settings.resolve import resolve


@pytest.mark.parametrize(
    ("game", "preset", "cores", "cuda", "expected"),
    [
        ("mario", "default", 1, False, (1, 1, 1)),
        ("mario", "default", 2, False, (1, 1, 1)),
        ("plane", "default", 2, False, (1, 1, 1)),
        ("plane", "tabular", 2, False, (1, 1, 1)),
        ("mario", "gpu", 2, False, (1, 1, 2)),
        ("mario", "default", 16, False, (8, 1, 7)),
        ("mario", "tabular", 16, False, (12, 1, 1)),
        ("mario", "gpu", 16, True, (12, 1, 1)),
    ],
)
def test_the_cores_go_where_the_work_is(monkeypatch, game, preset, cores, cuda, expected):
    monkeypatch.setattr(sizes, "_uses_cuda", lambda _: cuda)
    assert Sizes.plan(resolve(game, PRESETS[preset]), cores) == Sizes(*expected)
