"""The fast core and the stock environment must agree on all RAM and every pixel, on every frame."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from arcadeq.games.mario.emulators import FastEmulator, NesPyEmulator
from arcadeq.games.mario.rom import load_rom
from arcadeq.games.mario.spec import mario_spec
from arcadeq.nes import smb
from arcadeq.settings.games import MarioSettings

SETTINGS = MarioSettings(name="mario-1-1")
BUTTONS = mario_spec(SETTINGS).buttons
ROUTES = json.loads((Path(__file__).parents[1] / "games/mario/routes.json").read_text())


class Twins:
    """The stock emulator, a fast one that draws every frame, and a fast one that draws only a step's last."""

    def __init__(self, world, stage):
        self.stock = NesPyEmulator(world, stage)
        self.by_frame, self.by_step = (FastEmulator(load_rom(SETTINGS), world, stage) for _ in range(2))
        self.compare(self.by_frame)

    def compare(self, fast):
        assert np.array_equal(fast.ram, self.stock.ram)
        assert np.array_equal(fast.rgb(), self.stock.rgb())

    def step(self, buttons):
        played, over = self.by_step.play(buttons)
        for frame in range(played):
            one = buttons[frame : frame + 1]
            assert self.by_frame.play(one) == self.stock.play(one) == (1, over and frame == played - 1)
            self.compare(self.by_frame)
        self.compare(self.by_step)
        return over

    def restart(self):
        for emulator in (self.stock, self.by_frame, self.by_step):
            emulator.restart()
        self.compare(self.by_step)


@pytest.mark.parametrize("stage", range(1, 5))
@pytest.mark.parametrize("world", range(1, 9))
def test_random_play(world, stage):
    twins, chance = Twins(world, stage), random.Random(10 * world + stage)
    for _ in range(25):
        buttons = bytes([chance.choice(BUTTONS + BUTTONS[1:5] * 4)] * 4)
        for _ in range(4):
            if twins.step(buttons):
                twins.restart()


@pytest.mark.parametrize("route", ROUTES)
def test_whole_routes_through_pipes_water_and_castles(route):
    world, stage = map(int, route[:3].split("-"))
    twins = Twins(world, stage)
    overs = [twins.step(bytes([BUTTONS[int(action, 16)]] * 4)) for action in ROUTES[route]]
    won = route.endswith("flag")
    assert overs == [False] * (len(overs) - 1) + [won]
    assert smb.is_cleared(twins.stock.ram) == won
