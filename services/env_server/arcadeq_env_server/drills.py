"""The kinds of episode that a training lane plays."""

from collections.abc import Sequence

from arcadeq.games.game import Ending, Game
from arcadeq.settings.games import GameSettings
from arcadeq_env_server.maze import MazeJudge
from arcadeq_env_server.search import Search
from arcadeq_env_server.stage import Stage
from arcadeq_env_server.starts import Place, place_of


class Drill:
    """The network plays, and nothing is added."""

    scripted = imitated = False

    def __init__(self, rules: GameSettings, snapshot: object = None) -> None:
        self.rules, self.snapshot = rules, snapshot

    def act(self, proposed: int) -> int:
        return proposed

    def judge(self, game: Game, action: int, reward: float, ending: Ending | None) -> tuple[float, Ending | None]:
        """What a step is worth in training, and whether the drill ends with it."""
        return reward, ending


class _InStage(Drill):
    def __init__(self, stage: Stage, snapshot: object) -> None:
        super().__init__(stage.settings, snapshot)
        self._stage = stage
        self._maze = MazeJudge(stage.route, stage.settings) if stage.is_maze and stage.route else None
        self._since_footing = 0.0

    def judge(self, game: Game, action: int, reward: float, ending: Ending | None) -> tuple[float, Ending | None]:
        stage, spot = self._stage, game.spot()
        if spot.looped:
            stage.note_loop()
        if self._maze:
            reward = self._maze.pay(spot, reward)
        if not ending and stage.route and stage.route.is_astray(spot, in_maze=bool(self._maze)):
            reward, ending = reward + stage.settings.reward_death, Ending.ASTRAY
        if ending is Ending.ASTRAY or (spot.fallen and stage.refunds_falls):
            # A long jump earns more than a death costs, so it would pay better than waiting or turning back.
            return reward - max(self._since_footing, 0), ending
        self._since_footing = 0.0 if spot.safe else self._since_footing + reward
        return reward, ending


class Practice(_InStage):
    """The network plays a stage, and leaves starts for later episodes."""

    def __init__(self, stage: Stage, snapshot: object, dare: Sequence[int | None] = ()) -> None:
        """`dare` overrules the network's first actions, wherever it has one."""
        super().__init__(stage, snapshot)
        self._dare, self._is_fair = iter(dare), not dare  # a dare's failure is not the network's
        self._place: Place | None = None

    def act(self, proposed: int) -> int:
        return proposed if (dared := next(self._dare, None)) is None else dared

    def judge(self, game: Game, action: int, reward: float, ending: Ending | None) -> tuple[float, Ending | None]:
        stage, spot = self._stage, game.spot()
        reward, ending = super().judge(game, action, reward, ending)
        if ending:
            if self._place and self._is_fair:
                stage.starts.note(self._place, failed=not ending.cleared)
        elif spot.safe and (place := place_of(spot)) != self._place:
            if self._place:
                if self._is_fair:
                    stage.starts.note_move(self._place, place)
                stage.starts.keep(place, game.snapshot())
            self._place = place
        return reward, ending


class _Scripted(_InStage):
    """Actions that are fixed beforehand, played with no randomness added."""

    scripted = True

    def __init__(self, stage: Stage, snapshot: object, actions: list[int]) -> None:
        super().__init__(stage, snapshot)
        self._left = actions[::-1]

    def act(self, proposed: int) -> int:
        return self._left.pop()

    def judge(self, game: Game, action: int, reward: float, ending: Ending | None) -> tuple[float, Ending | None]:
        reward, ending = super().judge(game, action, reward, ending)
        return reward, ending or (None if self._left else Ending.TRUNCATED)


class Demonstration(_Scripted):
    """A stretch of the stage's route, for the network to imitate."""

    imitated = True


class Sortie(_Scripted):
    """A scout's random actions from a cell of the archive."""

    def __init__(self, stage: Stage, search: Search) -> None:
        cell, actions = search.plan_sortie()
        super().__init__(stage, cell.snapshot, actions)
        self._search, self._trail, self._key = search, cell.trail, 0

    def judge(self, game: Game, action: int, reward: float, ending: Ending | None) -> tuple[float, Ending | None]:
        self._trail = self._trail.then(action, game.spot())
        if (key := self._search.reach(game, self._trail, ending, self._key)) is None:
            ending = ending or Ending.TRUNCATED
        else:
            self._key = key
        return super().judge(game, action, reward, ending)
