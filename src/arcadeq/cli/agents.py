"""Loading a trained agent for `eval`, `play` and `serve`."""

from pathlib import Path

from arcadeq.blueprint import Blueprint
from arcadeq.runs.checkpoints import WEIGHTS, Checkpoint
from arcadeq.runs.folder import RunFolder
from arcadeq.settings.resolve import Values, for_evaluation
from arcadeq_policy.agent import Agent


def load_agent(run: Path, which: str, changes: Values) -> Agent:
    return agent_of(RunFolder(run).checkpoint(which), changes)


def agent_of(checkpoint: Checkpoint, changes: Values) -> Agent:
    trained = checkpoint.state.blueprint
    settings = for_evaluation(trained.settings, changes)

    if not settings.agent.is_table:
        import torch  # only now, so that bad input is refused at once

        torch.set_num_threads(1)  # sums then add up in one order, and a seed repeats exactly
    game = trained.game.model_copy(update={"name": settings.game.name})
    agent = Agent(Blueprint(settings=settings, game=game))
    agent.load(checkpoint.files[WEIGHTS], checkpoint.state.weights_version)
    return agent
