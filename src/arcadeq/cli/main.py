"""The commands and their options."""

import enum
import json
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.settings.resolve import Values, gather, parse_assignments

app = typer.Typer(
    help="Teach a deep Q-network to play games from their pixels, and serve the agent.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
services = typer.Typer(help="Run one service by hand. `train` does this for you.", no_args_is_help=True)
app.add_typer(services, name="service")


class Which(enum.StrEnum):
    LATEST = "latest"
    BEST = "best"


Game = Annotated[str, Argument(help="plane, mario (stage 1-1), mario-W-S or gym:ID.")]
Run = Annotated[Path, Argument(help="A run's folder.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="A bundle of settings: default or nature.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings in TOML.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting. `arcadeq settings GAME` lists them.")
]
Rom = Annotated[Path | None, Option(metavar="FILE", help="Mario's ROM, if gym-super-mario-bros is not installed.")]
Checkpoint = Annotated[Which, Option(help="The newest weights, or those that did best in the greedy lanes.")]
EvaluationSeed = Annotated[int, Option(min=0, help="The same seed plays the same episodes.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Port = Annotated[int, Option(min=0, max=65535, help="The gRPC port. 0 is any free one.")]
MetricsPort = Annotated[int, Option(min=0, max=65535, help="The port of /metrics. 0 is any free one.")]
Learner = Annotated[str, Option(metavar="HOST:PORT", help="The learner's gRPC address.")]
Supervised = Annotated[bool, Option("--supervised", hidden=True)]
LEARNER_PORT = 50050
LEARNER = f"127.0.0.1:{LEARNER_PORT}"


def _given(values: Values) -> Values:
    return {key: str(value) for key, value in values.items() if value is not None}


@app.command()
def train(
    game: Game,
    run: Annotated[Path | None, Option(metavar="DIR", help="The run's folder. One that exists resumes.")] = None,
    minutes: Annotated[str | None, Option(metavar="M", help="Stop when the whole run has taken this long.")] = None,
    steps: Annotated[str | None, Option(metavar="N", help="Stop at this many steps in the whole run.")] = None,
    episodes: Annotated[str | None, Option(metavar="N", help="Stop at this many episodes in the whole run.")] = None,
    seed: Annotated[str | None, Option(metavar="S", help="Fixes the first weights and the random streams.")] = None,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    rom: Rom = None,
) -> None:
    """Train an agent. Ctrl-C saves and stops."""
    from arcadeq.cli.train import train

    budgets = _given({"run.minutes": minutes, "run.steps": steps, "run.episodes": episodes})
    train(game, run, gather(preset, config, assignments or ()) | budgets | _given({"run.seed": seed, "game.rom": rom}))


@app.command("eval")
def evaluate(
    run: Run,
    episodes: Annotated[int, Option(min=1, max=100_000)] = 100,
    seed: EvaluationSeed = 0,
    checkpoint: Checkpoint = Which.LATEST,
    assignments: Assignments = None,
    rom: Rom = None,
    as_json: Json = False,
    traces: Annotated[bool, Option("--traces", help="Print JSON with each Mario episode's buttons.")] = False,
) -> None:
    """Measure an agent under the evaluation protocol."""
    from arcadeq.cli.agents import load_agent
    from arcadeq.cli.summaries import describe_evaluation
    from arcadeq.evaluation import evaluate

    agent = load_agent(run, checkpoint.value, parse_assignments(assignments or ()) | _given({"game.rom": rom}))
    report = evaluate(agent.blueprint, lambda *seen: agent.q_values(*seen)[0], episodes, seed, traces)
    print(json.dumps(report) if as_json or traces else describe_evaluation(report))


@app.command()
def play(
    run: Run,
    record: Annotated[Path | None, Option(metavar="FILE", help="Write an .mp4 or .gif, with no window.")] = None,
    episodes: Annotated[int, Option(min=1)] = 1,
    seed: EvaluationSeed = 0,
    checkpoint: Checkpoint = Which.LATEST,
    assignments: Assignments = None,
    rom: Rom = None,
) -> None:
    """Watch an agent play, with its Q-values beside the game."""
    from arcadeq.cli.agents import load_agent
    from arcadeq.cli.summaries import describe_episode
    from arcadeq.viewer.outputs import Recording, Window
    from arcadeq.viewer.show import show

    output = Recording(record) if record else Window()
    agent = load_agent(run, checkpoint.value, parse_assignments(assignments or ()) | _given({"game.rom": rom}))
    for episode in show(agent.blueprint, lambda *seen: agent.q_values(*seen)[0], episodes, seed, output):
        print(describe_episode(episode))


@app.command()
def serve(run: Run, port: Port = 50051, metrics_port: MetricsPort = 0, checkpoint: Checkpoint = Which.LATEST) -> None:
    """Answer clients' frames with an agent's actions, over gRPC."""
    from arcadeq.cli.agents import load_agent
    from arcadeq.cli.process import stop_on_signals
    from arcadeq.service.shell import Ports, Shell

    shell = Shell("policy", Ports(port, metrics_port), stop_on_signals())
    agent = load_agent(run, checkpoint.value, {})

    from arcadeq_policy.service import serve

    def announce() -> None:
        metrics = f"http://{shell.metrics_address}/metrics"
        print(f"Serving {agent.blueprint.game.name} on {shell.grpc_address} (metrics: {metrics})", flush=True)

    serve(shell, agent, announce)


@app.command()
def status(run: Run, as_json: Json = False) -> None:
    """Show how far a run has come, and what its services wait for."""
    from arcadeq.cli.summaries import describe_status
    from arcadeq.runs.status import run_status

    report = run_status(RunFolder(run))
    print(json.dumps(report) if as_json else describe_status(report))


@app.command()
def settings(game: Game, preset: Preset = None, config: Config = None, assignments: Assignments = None) -> None:
    """Print every setting of a game with its meaning, as TOML that --config reads."""
    from arcadeq.settings.listing import documented_toml
    from arcadeq.settings.resolve import resolve

    print(documented_toml(resolve(game, gather(preset, config, assignments or ()))))


@services.command()
def learner(
    game: Game,
    run: Annotated[Path, Option(metavar="DIR", help="The run's folder. One that exists resumes.")],
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    port: Port = LEARNER_PORT,
    metrics_port: MetricsPort = 0,
    supervised: Supervised = False,
    started_at: Annotated[float, Option(hidden=True)] = 0,
) -> None:
    """Own a run and train its network. The other services take their settings from it."""
    from arcadeq.cli.process import service_shell, start_time
    from arcadeq.cli.train import opened_run
    from arcadeq_learner import service

    shell = service_shell("learner", port, metrics_port, supervised)
    if supervised:  # `train` has opened the run, and its start-up counts too
        service.run(shell, RunFolder(run), started_at)
        return
    with opened_run(game, run, gather(preset, config, assignments or ())) as (folder, _):
        service.run(shell, folder, start_time())


@services.command()
def replay(
    learner: Learner = LEARNER,
    data: Annotated[Path | None, Option(metavar="DIR", help="Keep the transitions on disk here too.")] = None,
    port: Port = 0,
    metrics_port: MetricsPort = 0,
    supervised: Supervised = False,
) -> None:
    """Store transitions and sample them."""
    from arcadeq.cli.process import service_shell

    shell = service_shell("replay", port, metrics_port, supervised)

    from arcadeq_replay import service

    service.run(shell, learner, data)


@services.command()
def policy(
    learner: Learner = LEARNER, port: Port = 0, metrics_port: MetricsPort = 0, supervised: Supervised = False
) -> None:
    """Choose actions with the learner's latest weights."""
    from arcadeq.cli.process import service_shell

    shell = service_shell("policy", port, metrics_port, supervised)

    from arcadeq_policy import service

    service.run(shell, learner)


@services.command()
def env_server(
    learner: Learner = LEARNER, port: Port = 0, metrics_port: MetricsPort = 0, supervised: Supervised = False
) -> None:
    """Play games and ship their transitions."""
    from arcadeq.cli.process import service_shell

    shell = service_shell("env-server", port, metrics_port, supervised)

    from arcadeq_env_server import service

    service.run(shell, learner)


def main() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="arcadeq")
    except ArcadeqError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error}")
