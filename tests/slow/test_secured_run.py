"""Four real services with a secret and TLS, and their clients."""

import gymnasium
import numpy as np
import pytest

from arcadeq import ArcadeqError, PolicyClient
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import run_status
from arcadeq.secret import shared_secret
from monitoring import fetch
from rig import CORRIDOR, ENVIRONMENT, SECRET, TINY, arcadeq, assignments, certify, free_port, wait_for
from tiny_games import corridor_image


def test_it_trains_serves_those_with_a_token_and_leaks_nothing(tmp_path, start, monkeypatch):
    access, folder, port = certify(tmp_path) | {"ARCADEQ_SECRET": SECRET}, RunFolder(tmp_path / "run"), free_port()
    for name, value in access.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setitem(ENVIRONMENT, name, value)
    learner, secret = f"--learner=tls://127.0.0.1:{port}", shared_secret()
    processes = [
        start(
            "service",
            "learner",
            CORRIDOR,
            "--run",
            folder.path,
            "--port",
            port,
            *assignments(TINY | {"run.steps": 1000}),
        ),
        start("service", "replay", learner, "--data", folder.replay),
        *(start("service", role, learner) for role in ("policy", "env-server")),
    ]
    wait_for(lambda: folder.learner_address.exists() and run_status(folder)["state"] == "finished")
    status, token = run_status(folder), arcadeq("service", "token").stdout.strip()
    assert (status["updates"] > 50, status["lost_steps"]) == (True, 0)
    addresses = {service["role"]: service["address"] for service in status["services"]}
    written = [fetch(service["metrics"]) for service in status["services"]]

    monkeypatch.delenv("ARCADEQ_SECRET")
    with pytest.raises(ArcadeqError, match="answers only to its own ARCADEQ_SECRET"):
        run_status(folder)
    with (
        PolicyClient(addresses["policy"]) as client,
        pytest.raises(ArcadeqError, match=r"UNAUTHENTICATED.*ARCADEQ_TOKEN"),
    ):
        client.describe()
    with PolicyClient(addresses["policy"], token=token) as client, client.episode() as episode:
        assert (
            len(episode.act(corridor_image(0)).q_values) == len(client.act(np.zeros((4, 36, 36), "u1")).q_values) == 2
        )
    monkeypatch.setenv("ARCADEQ_TOKEN", token)
    with gymnasium.make("arcadeq/Remote-v0", address=addresses["env-server"], game="plane") as env:
        assert env.reset()[0].shape == (80, 80)

    for process in processes:
        process.terminate()
        written += process.communicate(timeout=60)
        assert process.returncode == 0
    arcadeq("train", CORRIDOR, "--run", folder.path, "--steps=1200")  # it takes the secret, and leaves TLS aside
    written += [path.read_text("latin-1") for path in folder.path.rglob("*") if path.is_file()]
    assert not any(key in text for key in (SECRET, secret.service_token, token) for text in written)


def test_a_public_host_without_a_secret_is_refused_before_anything_is_written(tmp_path):
    done = arcadeq("service", "learner", "plane", "--run", tmp_path / "run", "--public-host=example.org", check=False)
    assert (done.returncode, "ARCADEQ_SECRET" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])
