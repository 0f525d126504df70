"""Training rewards in a maze, where the run's own route says what progress is."""

from arcadeq.games.game import Ending, Spot
from arcadeq.settings.games import MarioSettings
from arcadeq_env_server.archive import stride
from arcadeq_env_server.route import LEFT, Route


class MazeJudge:
    """Follows one episode."""

    def __init__(self, route: Route, weights: MarioSettings) -> None:
        self._route, self._weights = route, weights
        self._x: int | None = None
        self._heading: int | None = None
        self._since_footing = 0

    def judge(self, spot: Spot, reward: float, ending: Ending | None) -> tuple[float, Ending | None]:
        weights, moved = self._weights, 0 if self._x is None else stride(self._x, spot.x)
        self._x, self._since_footing = spot.x, self._since_footing + moved
        if self._heading == LEFT:  # the two directions trade their rewards
            reward += (weights.reward_left - weights.reward_right) * moved
        if spot.standing and not ending:
            self._heading = self._route.heading(spot)
            if self._heading is None:
                # Without the refund, a long jump down the wrong way would pay better than turning back.
                refund = weights.reward_right * max(self._since_footing, 0)
                return reward + weights.reward_death - refund, Ending.ASTRAY
            self._since_footing = 0
        return reward, ending
