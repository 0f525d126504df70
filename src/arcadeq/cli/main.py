"""The commands."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arcadeq.cli import cluster, services
from arcadeq.cli.campaign import campaign
from arcadeq.cli.difficulty import difficulty
from arcadeq.cli.experiment import experiment
from arcadeq.cli.options import (
    RUN_OPTION,
    Assignments,
    Checkpoint,
    Config,
    EvaluationSeed,
    Game,
    Json,
    Lane,
    MetricsPort,
    Port,
    Preset,
    PublicHost,
    Record,
    Rom,
    Run,
    Seconds,
    StartFrom,
    given,
)
from arcadeq.cli.play import play
from arcadeq.cli.report import report
from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.settings.resolve import gather, parse_assignments
from arcadeq.settings.stages import name_stages, parse_stages

app = typer.Typer(
    help="Teach a deep Q-network to play games from their pixels, and serve the agent.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(cluster.app, name="cluster")
app.add_typer(services.app, name="service")


@app.command()
def train(
    game: Game,
    run: Annotated[Path | None, RUN_OPTION] = None,
    minutes: Annotated[str | None, Option(metavar="M", help="Stop when the whole run has taken this long.")] = None,
    steps: Annotated[str | None, Option(metavar="N", help="Stop at this many steps in the whole run.")] = None,
    episodes: Annotated[str | None, Option(metavar="N", help="Stop at this many episodes in the whole run.")] = None,
    seed: Annotated[str | None, Option(metavar="S", help="Fixes the first weights and the random streams.")] = None,
    start_from: StartFrom = None,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    rom: Rom = None,
) -> None:
    """Train an agent. Ctrl-C saves and stops."""
    from arcadeq.cli.train import train

    budgets = given({"run.minutes": minutes, "run.steps": steps, "run.episodes": episodes})
    options = given({"run.seed": seed, "run.start_from": start_from, "game.rom": rom})
    train(game, run, gather(preset, config, assignments or ()) | budgets | options)


@app.command("eval")
def evaluate(
    run: Run,
    episodes: Annotated[int, Option(min=1, max=100_000, help="For each stage.")] = 100,
    stages: Annotated[
        str | None, Option(help="Mario's, if not the run's own: 2-1, 2 (a world), all, or a list.")
    ] = None,
    seed: EvaluationSeed = 0,
    checkpoint: Checkpoint = "latest",
    assignments: Assignments = None,
    rom: Rom = None,
    as_json: Json = False,
    traces: Annotated[bool, Option("--traces", help="Print JSON with each Mario episode's buttons.")] = False,
) -> None:
    """Measure an agent under the evaluation protocol."""
    from arcadeq.cli.agents import load_agent
    from arcadeq.cli.summaries import describe_evaluation
    from arcadeq.evaluation import evaluate

    options = given({"game.name": None if stages is None else name_stages(parse_stages(stages)), "game.rom": rom})
    agent = load_agent(run, checkpoint, parse_assignments(assignments or ()) | options)
    report = evaluate(agent.blueprint, lambda *seen: agent.q_values(*seen)[0], episodes, seed, traces)
    print(json.dumps(report) if as_json or traces else describe_evaluation(report))


app.command()(play)


@app.command()
def watch(
    run: Annotated[Path | None, Argument(help="The folder of a run that is training here.")] = None,
    address: Annotated[str | None, Option(metavar="HOST:PORT", help="Or an env server's gRPC address.")] = None,
    lane: Lane = -1,
    record: Record = None,
    seconds: Seconds = None,
) -> None:
    """See what an env server is playing, as it trains."""
    from arcadeq.runs.status import run_status
    from arcadeq.viewer.watch import watch

    if bool(run) == bool(address):
        raise ArcadeqError("Give either a run's folder or --address.")
    services = run_status(RunFolder(run))["services"] if run else []
    if not (address := address or next((one["address"] for one in services if one["role"] == "env-server"), None)):
        raise ArcadeqError(f"{run} is not training now. `play` shows its agent.")
    watch(address, lane, record, seconds)


@app.command()
def serve(
    run: Run,
    port: Port = 50051,
    checkpoint: Checkpoint = "latest",
    metrics_port: MetricsPort = 0,
    public_host: PublicHost = None,
) -> None:
    """Answer clients' frames with an agent's actions, over gRPC. While the run trains, it follows."""
    from arcadeq.cli.agents import load_agent
    from arcadeq.cli.process import stop_on_signals
    from arcadeq.service.shell import Endpoint, Shell

    shell = Shell("policy", Endpoint(port, metrics_port, public_host), stop_on_signals())
    agent = load_agent(run, checkpoint, {})

    from arcadeq_policy.service import serve

    def announce() -> None:
        metrics = f"http://{shell.metrics_address}/metrics"
        print(f"Serving {agent.blueprint.game.name} on {shell.grpc_address} (metrics: {metrics})", flush=True)

    serve(shell, agent, RunFolder(run).checkpoints, checkpoint, announce)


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


app.command()(campaign)
app.command()(report)
app.command()(difficulty)
app.command()(experiment)


def main() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # our pictures are too small to share out
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="arcadeq")
    except ArcadeqError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error}")
