"""`arcadeq cluster`: a run on Kubernetes."""

import contextlib
import json
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from arcadeq.channel import explained, open_channel
from arcadeq.cli.options import Json, Lane, Record, Seconds
from arcadeq.cli.process import stop_on_signals
from arcadeq.cli.summaries import describe_status
from arcadeq.cluster.autoscaler import Autoscaler
from arcadeq.cluster.pull import pull as pull_run
from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.load import Load
from arcadeq.runs.status import live_status, run_status
from arcadeq.secret import Secret
from arcadeq.service.waits import SHARE_SECONDS
from arcadeq.v1.learner_pb2 import ExportRequest, LearnerStatus, LearnerStatusRequest
from arcadeq.v1.learner_pb2_grpc import LearnerStub

if TYPE_CHECKING:
    from arcadeq.cluster.connection import Cluster

app = typer.Typer(help="Look at, scale and fetch a run on Kubernetes.", no_args_is_help=True)
log = logging.getLogger(__name__)

Context = Annotated[str | None, Option(metavar="NAME", help="A context of your kubeconfig, if not the current one.")]
Namespace = Annotated[str, Option("--namespace", "-n", metavar="NAME")]
InCluster = Annotated[bool, Option("--in-cluster", help="Use the credentials of the pod that this runs in.")]
NAMESPACE = "arcadeq"


def _connect(context: str | None, namespace: str, inside: bool = False) -> Cluster:
    from arcadeq.cluster.connection import Cluster  # the Kubernetes client is slow to load

    return Cluster(context, namespace, inside)


@contextlib.contextmanager
def _logged() -> Iterator[None]:
    try:
        yield
    except ArcadeqError as error:
        log.warning("%s", error)


def _ask_learner(cluster: Cluster) -> LearnerStatus:
    with cluster.address_of("learner") as address, open_channel(address) as channel, explained("The learner"):
        status: LearnerStatus = LearnerStub(channel).GetStatus(LearnerStatusRequest(), timeout=15)
    return status


@app.command()
def status(as_json: Json = False, context: Context = None, namespace: Namespace = NAMESPACE) -> None:
    """Show how far the run has come, and what its bottleneck is."""
    report = live_status(_ask_learner(_connect(context, namespace)))
    print(json.dumps(report) if as_json else describe_status(report))


@app.command()
def token(context: Context = None, namespace: Namespace = NAMESPACE) -> None:
    """Print the token for clients, which can query the agent and play hosted games."""
    print(Secret(_connect(context, namespace).secret()).client_token)


@app.command(hidden=True)
def make_secrets(in_cluster: InCluster = False, context: Context = None, namespace: Namespace = NAMESPACE) -> None:
    """Make the run's random secrets, unless it has them. A pod of k8s/ runs this."""
    print("Made the secrets." if _connect(context, namespace, in_cluster).make_secrets() else "Kept the secrets.")


@app.command()
def scale(
    service: Annotated[str, Argument(help="env-server, policy or replay.")],
    replicas: Annotated[int, Argument(min=0, max=1000)],
    context: Context = None,
    namespace: Namespace = NAMESPACE,
) -> None:
    """Set a service's number of pods. Training goes on."""
    _connect(context, namespace).scale(service, replicas)
    print(f"{service}: {replicas}")


@app.command()
def autoscale(
    least: Annotated[int, Option("--min", min=1, max=1000)] = 1,
    most: Annotated[int, Option("--max", min=1, max=1000)] = 16,
    patience: Annotated[float, Option(min=SHARE_SECONDS, help="Seconds for which a change must be called for.")] = 60,
    in_cluster: InCluster = False,
    context: Context = None,
    namespace: Namespace = NAMESPACE,
) -> None:
    """Keep as many env servers as the learner can keep up with, until stopped."""
    if least > most:
        raise ArcadeqError(f"--min {least} is more than --max {most}.")
    cluster, waits = _connect(context, namespace, in_cluster), stop_on_signals()
    autoscaler = Autoscaler(least, most, window=1 + int(patience // SHARE_SECONDS))
    cluster.replicas("env-server")  # a wrong cluster or namespace is an error now; later faults may pass
    while not waits.stop.is_set():
        live = LearnerStatus()
        with _logged():
            live = _ask_learner(cluster)
        with _logged():
            current = cluster.replicas("env-server")
            if (wanted := autoscaler.decide(current, Load.of(live.members), live.finished)) != current:
                cluster.scale("env-server", wanted)
                print(f"{time.strftime('%X')} env-server: {current} -> {wanted}", flush=True)
        waits.pause(SHARE_SECONDS)


@app.command()
def pull(
    run: Annotated[Path, Argument(help="A new folder, or one that an earlier pull made.")],
    context: Context = None,
    namespace: Namespace = NAMESPACE,
) -> None:
    """Copy the run here, as of its last checkpoint, for `eval`, `play` and `serve`."""
    cluster, folder = _connect(context, namespace), RunFolder(run)
    with cluster.address_of("learner") as address, open_channel(address) as channel, explained("The learner"):
        pull_run(LearnerStub(channel).Export(ExportRequest()), folder)
    print(describe_status(run_status(folder)))


@app.command()
def watch(
    lane: Lane = -1,
    record: Record = None,
    seconds: Seconds = None,
    context: Context = None,
    namespace: Namespace = NAMESPACE,
) -> None:
    """See what one of the env servers is playing."""
    from arcadeq.viewer.watch import watch

    with _connect(context, namespace).address_of("env-server") as address:
        watch(address, lane, record, seconds)
