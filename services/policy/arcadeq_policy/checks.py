"""What the policy can tell is wrong with an input."""

import functools
from collections.abc import Sequence

from arcadeq.errors import ArcadeqError
from arcadeq.games.game import GameSpec, Pixels
from arcadeq.games.observations import NO_ACTION
from arcadeq.games.position import MAX_POSITION


def check_previous_actions(actions: Sequence[int], stacks: int, game: GameSpec) -> None:
    if len(actions) != stacks or not stacks:
        raise ArcadeqError(
            f"Expected a previous action for each of 1 or more stacks, but got {len(actions)} for {stacks}."
        )
    if min(actions) < NO_ACTION or max(actions) >= len(game.actions):
        raise ArcadeqError(f"A previous action of {game.name} is from 0 to {len(game.actions) - 1}, or -1 for none.")


def check_positions(positions: Sequence[int], count: int, game: GameSpec) -> None:
    is_plane = game.name == "plane"
    if len(positions) != count:
        raise ArcadeqError(
            f"This agent needs the player's position with every observation, but got {len(positions)} for {count}. "
            f"Send {'the x of its left edge' if is_plane else 'x_pos'}, in pixels, as `position`."
        )
    highest = game.position_span if is_plane else MAX_POSITION
    if min(positions) < 0 or max(positions) > highest:
        raise ArcadeqError(f"A position in {game.name} is from 0 to {highest:,} pixels.")


def check_channel_order(screen: Pixels, game: GameSpec) -> None:
    """Refuse a screen that has more of the game's own colours when read as BGR, which is what OpenCV gives."""
    if screen.ndim == 3 and (colours := _known_colours(game.name == "plane", bool(game.buttons))):
        samples = screen[::16, ::16].reshape(-1, 3).tolist()
        if sum((b, g, r) in colours for r, g, b in samples) > sum((r, g, b) in colours for r, g, b in samples):
            raise ArcadeqError(f"Expected RGB, but this screen has the colours of {game.name} in BGR order.")


@functools.cache
def _known_colours(is_plane: bool, is_nes: bool) -> frozenset[tuple[int, ...]]:
    if is_plane:
        from arcadeq.games.plane.art import sky

        return frozenset(map(tuple, sky()[:, 0].tolist()))
    from arcadeq.nes.colours import COLOURS

    return frozenset(map(tuple, COLOURS.tolist()) if is_nes else ())
