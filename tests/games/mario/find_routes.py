"""Rewrites routes.json: a winning run for some stages, found by returning to rare places and trying random actions.

Run it only to add a stage: python tests/games/mario/find_routes.py
"""

import json
import random
from pathlib import Path

from arcadeq.games.mario.game import Mario
from arcadeq.nes import smb
from arcadeq.settings.games import MarioSettings

# A stage, and what to look for: an ending, or being sent back by a maze.
WON = ("1-1", "1-2", "1-4", "2-2", "3-3", "4-4", "6-3")
WANTED = [*((stage, "flag") for stage in WON), ("1-2", "warp"), ("4-4", "loop")]
ACTION_WEIGHTS = [1, 2, 3, 6, 8, 1, 1, 1, 1, 1, 2, 1, 1]


def find_route(stage, wanted):
    """One hexadecimal digit for each step's action."""
    game = Mario(MarioSettings(name=f"mario-{stage}", idle_frames=0, sticky_buttons=0))
    game.reset(0)
    ram, chance = game.emulator.ram, random.Random(0)
    places, tries = {"start": ("", game.snapshot())}, {"start": 0}
    while True:
        place = min(tries, key=lambda place: tries[place] + chance.random())
        tries[place] += 1
        route, snapshot = places[place]
        game.resume(snapshot, 0)
        for step in range(24):
            if step == 0 or chance.random() < 0.2:
                action = chance.choices(range(13), ACTION_WEIGHTS)[0]
            route += f"{action:x}"
            x = game.facts()["x_pos"]
            _, ending = game.step(action)
            if ending == wanted or (wanted == "loop" and game.facts()["x_pos"] < x - 500):
                return route
            if ending:
                break
            place = ram[smb.AREA_DATA], game.facts()["x_pos"] // 32, ram[0xCE] // 32, ram[smb.MOTION] == smb.ON_GROUND
            if place not in places or len(route) < len(places[place][0]):
                places[place] = route, game.snapshot()
                tries.setdefault(place, 0)


if __name__ == "__main__":
    routes = {f"{stage} {ending}": find_route(stage, ending) for stage, ending in WANTED}
    Path(__file__).with_name("routes.json").write_text(json.dumps(routes, indent=1) + "\n")
