"""Teach a deep Q-network to play games from their pixels, and serve the agent."""

import gymnasium

from arcadeq.client import Action, PolicyClient
from arcadeq.errors import ArcadeqError

__all__ = ["Action", "ArcadeqError", "PolicyClient"]

gymnasium.register("arcadeq/Plane-v0", "arcadeq.games.environment:plane")
gymnasium.register("arcadeq/Mario-v0", "arcadeq.games.environment:mario")
gymnasium.register("arcadeq/Remote-v0", "arcadeq.remote:RemoteEnv", vector_entry_point="arcadeq.remote:RemoteVectorEnv")
