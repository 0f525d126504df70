"""Blueprints, commands and processes for tests."""

import contextlib
import csv
import json
import os
import re
import secrets
import socket
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import numpy as np
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from arcadeq.blueprint import Blueprint
from arcadeq.channel import open_channel
from arcadeq.games.catalog import describe
from arcadeq.runs.progress import Progress
from arcadeq.service.shell import Endpoint, Shell
from arcadeq.service.waits import Waits
from arcadeq.settings.resolve import resolve
from arcadeq.v1 import learner_pb2_grpc
from arcadeq_env_server.actor import Actor
from arcadeq_learner.api import LearnerApi
from arcadeq_learner.ledger import Ledger
from arcadeq_learner.roster import Roster
from arcadeq_replay.store import Chunk

CORRIDOR, NUMBERED = "gym:tiny_games:Corridor-v0", "gym:tiny_games:Numbered-v0"
SECRET = secrets.token_hex()
TINY = {
    "game.frame_size": 36,
    "actor.lanes": 4,
    "actor.greedy_lanes": 1,
    "replay.capacity": 2000,
    "replay.min_size": 100,
    "learner.batch_size": 32,
    "learner.reward_clip": 0,
}
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("ARCADEQ_")} | {
    "PYTHONPATH": os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])),
    "OMP_NUM_THREADS": "1",  # on a busy machine, threads that spin for each other are a hundred times slower
}


def blueprint(game, values=None):
    settings = resolve(game, (TINY if game.startswith("gym:") else {}) | (values or {}))
    return Blueprint(settings=settings, game=describe(settings.game))


def chunks(plan, lease=1):
    """An env server's chunks, from random play, for ever."""
    actor, lanes = Actor(plan, lease), plan.settings.actor.lanes
    greedy = np.zeros(len(actor.observations.stacks), np.int32)
    for sequence in range(1, 10**9):
        for _ in range(plan.settings.actor.chunk_steps):
            actor.step(greedy, [1.0] * lanes, lanes)
        actor.take_episodes()
        yield Chunk(lease, sequence, *actor.take_chunk())


def assignments(values):
    return [f"--set={key}={value}" for key, value in values.items()]


def command(*arguments):
    return [sys.executable, "-m", "arcadeq", *map(str, arguments)]


def arcadeq(*arguments, check=True, env=None, **options):
    done = subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=120, env=ENVIRONMENT | (env or {}), **options
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def arcadeq_json(*arguments):
    return json.loads(arcadeq(*arguments, "--json").stdout)


def wait_for(find, seconds=90, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return found


def stored_run(version, folder):
    with tarfile.open(Path(__file__).parent / f"runs/format-{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "run"


def logged_episodes(run):
    with (run / "episodes.csv").open() as file:
        return [row for row in csv.DictReader(file) if (row["lane"], row["start"]) == ("training", "true")]


def services_of(train):
    """By role."""
    children = psutil.Process(train.pid).children()
    return {child.cmdline()[child.cmdline().index("service") + 1]: child for child in children}


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def certify(folder):
    """A self-signed certificate for loopback, and the environment that uses it."""
    certificate, key = str(folder / "certificate.pem"), str(folder / "key.pem")
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext"
    files = "-out", certificate, "-keyout", key
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True)
    return {"ARCADEQ_TLS_CERT": certificate, "ARCADEQ_TLS_KEY": key, "ARCADEQ_TLS_CA": certificate}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_serving(address, check=""):
    stub, request = health_pb2_grpc.HealthStub(open_channel(address)), health_pb2.HealthCheckRequest(service=check)
    return stub.Check(request, timeout=60, wait_for_ready=True).status == health_pb2.HealthCheckResponse.SERVING


def served_address(server):
    return re.search(r" on (\S+)", server.stdout.readline())[1]


@contextlib.contextmanager
def learner_api(plan, port=0):
    """A learner that leases and grants, but has no run and does not train."""
    shell, roster = Shell("learner", Endpoint(port), Waits()), Roster()
    ledger = Ledger(plan.settings, Progress(), roster, 0, time.time(), lambda *_: None)
    api = LearnerApi(shell, None, plan, roster, ledger)
    with shell.serving({"Learner": (learner_pb2_grpc.add_LearnerServicer_to_server, api)}):
        yield shell, api
