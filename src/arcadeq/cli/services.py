"""`arcadeq service`: one service at a time."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arcadeq.cli.options import RUN_OPTION, Assignments, Config, MetricsPort, Port, Preset, PublicHost, Rom
from arcadeq.cli.process import service_shell, start_time
from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.secret import HOW_TO_MAKE, SECRET, shared_secret
from arcadeq.service.shell import LOOPBACK, Endpoint
from arcadeq.settings.resolve import gather

app = typer.Typer(help="Run one service by hand. `train` does this for you.", no_args_is_help=True)

LEARNER_PORT = 50050
LEARNER = f"{LOOPBACK}:{LEARNER_PORT}"
Learner = Annotated[str, Option(metavar="HOST:PORT", help="The learner's gRPC address.")]
Supervised = Annotated[str, Option(hidden=True, help="The seat that `train` gave it.")]


@app.command()
def token() -> None:
    """Print the token for clients of the services that have this ARCADEQ_SECRET."""
    if not (secret := shared_secret()):
        raise ArcadeqError(f"{SECRET} is not set. {HOW_TO_MAKE}")
    print(secret.client_token)


@app.command()
def learner(
    run: Annotated[Path, RUN_OPTION],
    game: Annotated[str | None, Argument(help="The game, unless the settings have game.name.")] = None,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    port: Port = LEARNER_PORT,
    metrics_port: MetricsPort = 0,
    public_host: PublicHost = None,
    supervised: Supervised = "",
    clock_zero: Annotated[float, Option(hidden=True)] = 0,
) -> None:
    """Own a run and train its network. The other services take their settings from it."""
    shell = service_shell("learner", Endpoint(port, metrics_port, public_host), supervised)

    from arcadeq.runs.planning import plan_run
    from arcadeq_learner import service

    folder = RunFolder(run)
    if supervised:  # `train` has opened the run, and keeps its clock
        service.run(shell, folder, clock_zero)
        return
    requested = gather(preset, config, assignments or ())
    if not (game := game or requested.get("game.name")):
        raise ArcadeqError("Name a game, as an argument or as game.name in the settings.")
    blueprint, progress = plan_run(str(game), folder, requested)
    with folder.training(blueprint.settings):
        service.run(shell, folder, start_time() - progress.seconds)


@app.command()
def replay(
    learner: Learner = LEARNER,
    data: Annotated[Path | None, Option(metavar="DIR", help="Keep the transitions on disk here too.")] = None,
    shard: Annotated[int, Option(min=0, help="Its index, from 0. Each has its own random stream.")] = 0,
    port: Port = 0,
    metrics_port: MetricsPort = 0,
    public_host: PublicHost = None,
    supervised: Supervised = "",
) -> None:
    """Store transitions and sample them."""
    shell = service_shell("replay", Endpoint(port, metrics_port, public_host), supervised)

    from arcadeq_replay import service

    service.run(shell, learner, data, shard)


@app.command()
def policy(
    learner: Learner = LEARNER,
    port: Port = 0,
    metrics_port: MetricsPort = 0,
    public_host: PublicHost = None,
    supervised: Supervised = "",
) -> None:
    """Choose actions with the learner's latest weights."""
    shell = service_shell("policy", Endpoint(port, metrics_port, public_host), supervised)

    from arcadeq_policy import service

    service.run(shell, learner)


@app.command()
def env_server(
    learner: Learner = LEARNER,
    host_only: Annotated[bool, Option("--host-only", help="Only host games for clients, with no learner.")] = False,
    offer: Annotated[list[str] | None, Option(metavar="gym:ID", help="Let clients play this game too.")] = None,
    rom: Rom = None,
    port: Port = 0,
    metrics_port: MetricsPort = 0,
    public_host: PublicHost = None,
    supervised: Supervised = "",
) -> None:
    """Play games and ship their transitions, and host games for clients."""
    shell = service_shell("env-server", Endpoint(port, metrics_port, public_host), supervised)

    from arcadeq_env_server import service

    service.run(shell, None if host_only else learner, offer or (), str(rom or ""))
