"""Mario's actions and screen."""

from arcadeq.games.game import GameSpec
from arcadeq.settings.games import MarioSettings

BUTTONS = {"nothing": 0, "A": 0x01, "B": 0x02, "up": 0x10, "down": 0x20, "left": 0x40, "right": 0x80}
ACTIONS = (
    # gym-super-mario-bros' COMPLEX_MOVEMENT, in its order, and then B.
    *("nothing", "right", "right+A", "right+B", "right+A+B", "A"),
    *("left", "left+A", "left+B", "left+A+B", "down", "up", "B"),
)
ACTION_BUTTONS = tuple(sum(BUTTONS[button] for button in action.split("+")) for action in ACTIONS)
SCOUTING_STYLES = (
    (0.3, 0.7, 0.7, 4, 5, 0.4, 0.3, 0.3, 0.2, 0.2, 0, 0, 0),  # hurry on, past the pipes to bonus rooms
    (0, 1, 0, 12, 1, 0, 0, 0, 0, 0, 0, 0, 0),  # keep to the ground
    (1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 2, 0.1, 0.1),  # poke about
)
"""Ways to play at random, as each action's odds, the best first."""


def mario_spec(settings: MarioSettings) -> GameSpec:
    return GameSpec(
        name=settings.name,
        frame_size=84,
        screen_shape=(240, 256),
        background=140,
        actions=ACTIONS,
        buttons=ACTION_BUTTONS,
        frame_skip=settings.frame_skip,
        position_span=3200,  # the length of a usual stage
    )
