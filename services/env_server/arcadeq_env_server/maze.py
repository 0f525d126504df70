"""Training rewards in a maze, where the run's own route says what progress is."""

from arcadeq.games.game import Spot
from arcadeq.settings.games import MarioSettings
from arcadeq_env_server.archive import stride
from arcadeq_env_server.route import LEFT, Route


class MazeJudge:
    """Follows one episode."""

    def __init__(self, route: Route, weights: MarioSettings) -> None:
        self._route, self._weights = route, weights
        self._x: int | None = None
        self._heading: int | None = None

    def pay(self, spot: Spot, reward: float) -> float:
        """Where the route goes left, the two directions trade their rewards."""
        if self._heading == LEFT and self._x is not None:
            reward += (self._weights.reward_left - self._weights.reward_right) * stride(self._x, spot.x)
        self._x = spot.x
        if spot.standing:
            self._heading = self._route.heading(spot)
        return reward
