"""Mario's reward and endings, read from RAM, whichever emulator holds it."""

from arcadeq.games.game import Ending, Pixels, Spot
from arcadeq.nes import smb
from arcadeq.settings.games import MarioSettings

MAX_PIXELS_PER_FRAME = 8
"""Mario runs at less than half of this. A faster move is a pipe or a maze's loop."""
LOOP_PIXELS = 1024
"""How far back a maze sends him."""


class Referee:
    """Follows one episode, from the state that the RAM holds now."""

    def __init__(self, settings: MarioSettings, ram: Pixels, loop_x: int | None = None) -> None:
        self._settings, self._ram, self._bytes = settings, ram, ram.data
        self._stage = self._read_stage()
        self.area, self.x, self.score = self._read_area(), self._read_x(), self._read_score()
        self.cleared, self.loop_x = False, loop_x
        self._furthest = {self.area: self.x}
        self._paid_up_to = 0  # ground that was left behind by a loop or a pipe earns nothing again
        self._stalled_steps = 0

    def judge(self, frames: int, over: bool) -> tuple[float, Ending | None]:
        """The reward for the frames just played, and the ending. `over` is the emulator's word."""
        weights = self._settings
        moved, score = self._follow(frames), self._read_score()
        reward = (
            weights.reward_right * max(moved, 0)
            + weights.reward_left * max(-moved, 0)
            + weights.reward_step_right * (moved > 0)
            + weights.reward_step_left * (moved < 0)
            + weights.reward_score * (score - self.score)
            + weights.reward_second * frames / 60
        )
        self.score = score
        if over and smb.is_cleared(self._ram):
            self.cleared = True
            return reward + weights.reward_flag, Ending.FLAG
        if over and self._bytes[smb.CLOCK_EXPIRED]:
            return reward, Ending.CLOCK
        if over:
            return reward + weights.reward_death, Ending.DEATH
        if self._read_stage() != self._stage:
            return reward, Ending.WARP
        return reward, Ending.STALL if self._stalled_steps >= weights.stall_steps else None

    def spot(self) -> Spot:
        ram = self._bytes
        y, standing = ram[smb.Y_PAGE] << 8 | ram[smb.Y_IN_PAGE], ram[smb.MOTION] == smb.ON_GROUND
        safe, fallen = standing or ram[smb.SWIMMING] > 0, ram[smb.Y_PAGE] > 1
        return Spot(self.area, self.x, y, standing, safe, fallen, self.loop_x is not None, self.loop_x or 0)

    def _follow(self, frames: int) -> int:
        """Catch up with Mario, and return the pixels that he moved to the right which count."""
        area, x = self._read_area(), self._read_x()
        furthest = self._furthest.get(area, -1)
        if area != self.area or abs(x - self.x) > MAX_PIXELS_PER_FRAME * frames:
            self._paid_up_to, moved = furthest, 0
            self.loop_x = x if area == self.area and abs(self.x - x - LOOP_PIXELS) < LOOP_PIXELS / 8 else None
        else:
            moved = max(x, self._paid_up_to) - max(self.x, self._paid_up_to)
        self.area, self.x = area, x
        self._stalled_steps += 1
        if x > furthest:
            self._furthest[area], self._stalled_steps = x, 0
        return moved

    def _read_stage(self) -> tuple[int, int]:
        return self._bytes[smb.WORLD], self._bytes[smb.STAGE]

    def _read_area(self) -> int:
        return self._bytes[smb.AREA_DATA] | self._bytes[smb.AREA_DATA + 1] << 8

    def _read_x(self) -> int:
        x = self._bytes[smb.X_PAGE] << 8 | self._bytes[smb.X_IN_PAGE]
        return x if x < 1 << 15 else 0  # a maze's loop can put him a little before the stage's start

    def _read_score(self) -> int:
        score = 0
        for digit in self._bytes[smb.SCORE : smb.SCORE + 6]:
            score = 10 * score + digit
        return score
