"""`arcadeq play`."""

from typing import Annotated

from typer import Option

from arcadeq.cli.options import Assignments, Checkpoint, EvaluationSeed, Record, Rom, Run, given
from arcadeq.settings.resolve import parse_assignments


def play(
    run: Run,
    record: Record = None,
    episodes: Annotated[int, Option(min=1)] = 1,
    seed: EvaluationSeed = 0,
    checkpoint: Checkpoint = "latest",
    assignments: Assignments = None,
    rom: Rom = None,
) -> None:
    """Watch an agent play, with its Q-values beside the game."""
    from arcadeq.cli.agents import load_agent
    from arcadeq.cli.summaries import describe_episode
    from arcadeq.viewer.outputs import Recording, Window
    from arcadeq.viewer.show import show

    output = Recording(record) if record else Window()
    agent = load_agent(run, checkpoint, parse_assignments(assignments or ()) | given({"game.rom": rom}))
    for episode in show(agent.blueprint, lambda *seen: agent.q_values(*seen)[0], episodes, seed, output):
        print(describe_episode(episode))
