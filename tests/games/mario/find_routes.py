"""Rewrites routes.json with runs that the env server's search finds.

Run it only to add a stage: python tests/games/mario/find_routes.py
"""

import json
from collections import deque
from pathlib import Path

import numpy as np

from arcadeq.games.mario.game import Mario
from arcadeq.settings.games import MarioSettings
from arcadeq_env_server.search import Search

# A stage, and what to look for: an ending, or being sent back by a maze.
WON = ("1-1", "1-2", "1-4", "2-2", "3-3", "4-4", "6-3")
WANTED = [*((stage, "flag") for stage in WON), ("1-2", "warp"), ("4-4", "loop")]


def find_route(stage, wanted):
    """One hexadecimal digit for each step's action."""
    game = Mario(MarioSettings(name=f"mario-{stage}").without_randomness())
    search = Search(game, np.random.default_rng(0), deque())
    while True:
        cell, actions = search.plan_sortie()
        trail, key = cell.trail, 0
        game.resume(cell.snapshot, None)
        for action in actions:
            _, ending = game.step(action)
            trail = trail.then(action, game.spot())
            if ending == wanted or (wanted == "loop" and game.spot().looped):
                return "".join(f"{action:x}" for action in trail.actions)
            if (key := search.reach(game, trail, ending, key)) is None:
                break


if __name__ == "__main__":
    routes = {f"{stage} {ending}": find_route(stage, ending) for stage, ending in WANTED}
    Path(__file__).with_name("routes.json").write_text(json.dumps(routes, indent=1) + "\n")
