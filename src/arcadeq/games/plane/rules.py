"""The plane shooter's rules. Positions are top-left corners, in pixels, with y growing downward."""

import random

from arcadeq.games.game import Ending, GameSpec
from arcadeq.settings.games import PlaneSettings

WIDTH, HEIGHT = 400, 800
DIRECTIONS = {"left": -1, "right": 1, "down": 0}  # the plane flies on the bottom row, so down holds its place
BURST_FRAMES = 9

Point = tuple[int, int]


def plane_spec(settings: PlaneSettings) -> GameSpec:
    return GameSpec(
        name=settings.name,
        frame_size=80,
        screen_shape=(HEIGHT, WIDTH),
        background=28,
        actions=tuple(DIRECTIONS),
        frame_skip=settings.frame_skip,
        position_span=WIDTH,
    )


class Sortie:
    """One episode."""

    def __init__(self, settings: PlaneSettings, seed: int) -> None:
        self._settings, self._random = settings, random.Random(seed)
        self.frame = self.kills = 0
        self.x, self.y = (WIDTH - settings.plane_width) // 2, HEIGHT - settings.plane_height
        self.enemies: list[Point] = []
        self.bullets: list[Point] = []
        self.bursts: list[tuple[Point, int]] = []
        """The centre and the frame of each recent explosion. They only decorate."""

    def advance(self, direction: int) -> tuple[float, Ending | None]:
        """Play one frame."""
        rules = self._settings
        self.x = min(max(self.x + direction * rules.plane_speed, 0), WIDTH - rules.plane_width)
        if self.frame % rules.spawn_interval == 0:
            self.enemies.append((self._random.randint(0, WIDTH - rules.enemy_width), -rules.enemy_height))
        if self.frame % rules.fire_interval == 0:
            self.bullets.append((self.x + (rules.plane_width - rules.bullet_width) // 2, self.y))
        self.frame += 1
        self.enemies = [(x, y + rules.enemy_speed) for x, y in self.enemies if y < HEIGHT]
        self.bullets = [(x, y - rules.bullet_speed) for x, y in self.bullets if y > -rules.bullet_height]
        if self.bursts:
            self.bursts = [burst for burst in self.bursts if self.frame - burst[1] < BURST_FRAMES]

        reward = rules.reward_kill * self._shoot_enemies()
        for x, y in self.enemies:
            if y + rules.enemy_height > self.y and -rules.enemy_width < x - self.x < rules.plane_width:
                self.bursts.append(((self.x + rules.plane_width // 2, self.y), self.frame))
                return reward + rules.reward_hit, Ending.DEATH
        return reward + rules.reward_frame, Ending.SURVIVED if self.frame >= rules.max_frames else None

    def _shoot_enemies(self) -> int:
        rules, before = self._settings, self.kills
        # At high speeds a bullet would jump over an enemy, so it hits anything in this frame's closing distance.
        reach = max(rules.bullet_height, rules.bullet_speed + rules.enemy_speed - rules.enemy_height)
        left, right, height = -rules.bullet_width, rules.enemy_width, rules.enemy_height
        for x, y in tuple(self.enemies):
            for bullet in self.bullets:
                if left < bullet[0] - x < right and -reach < bullet[1] - y < height:
                    self.enemies.remove((x, y))
                    self.bullets.remove(bullet)
                    self.bursts.append(((x + right // 2, y + height // 2), self.frame))
                    self.kills += 1
                    break
        return self.kills - before
