import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.settings.resolve import resolve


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
