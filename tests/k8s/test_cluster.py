"""One run's life on a real cluster. The tests go in order, each from where the last one left off."""

import imageio_ffmpeg
import pytest

from arcadeq import ArcadeqError, PolicyClient
from kube import Kube
from monitoring import ask, queries_without_data
from rig import arcadeq_json, wait_for

ASK_FOR_ACTIONS = """
import arcadeq, numpy
for _ in range(12):
    with arcadeq.PolicyClient("{}:50051") as client:
        print(client.act(numpy.zeros((4, 84, 84), "uint8")).repeat, end="")
"""


def eventually(find):
    return wait_for(find, seconds=150, pause=1)


@pytest.fixture(scope="module")
def kube(request, tmp_path_factory):
    if not (kubeconfig := request.config.getoption("--kubeconfig")):
        pytest.skip("needs a cluster: pass --kubeconfig")
    kube = Kube(kubeconfig, request.config.getoption("--image-pattern"), tmp_path_factory.mktemp("overlay"))
    assert not kube.kubectl("get", "namespace", "arcadeq", "--ignore-not-found"), "this test would delete that run"
    try:
        kube.apply()
        yield kube
    finally:
        print(kube.kubectl("get", "pods"))
        kube.kubectl("delete", "namespace", "arcadeq")


@pytest.fixture
def prometheus(kube):
    eventually(lambda: kube.are_ready("prometheus", 1))
    with kube.forwarded("prometheus", 9090) as address:
        yield address


def learns_on(kube):
    first = eventually(kube.status)
    return eventually(lambda: (now := kube.status()) and now["updates"] > first["updates"] + 20 and now)


def test_it_trains(kube):
    assert learns_on(kube)["game"] == "mario-1-1"
    eventually(lambda: all(kube.are_ready(service, 1) for service in ("learner", "replay", "policy", "env-server")))
    assert kube.python("import importlib.util as i, os; print(i.find_spec('torch'), os.getuid())") == "None 10001\n"


def test_only_those_with_the_token_can_query(kube):
    token = kube.arcadeq("token").stdout.strip()
    with kube.forwarded("policy", 50051) as address:
        with PolicyClient(address, token=token) as client:
            assert client.describe().game == "mario-1-1"
        with PolicyClient(address) as client, pytest.raises(ArcadeqError, match="UNAUTHENTICATED"):
            client.describe()
    secrets = kube.secrets()
    assert secrets["token"] == token
    assert min(map(len, secrets.values())) >= 32
    public = kube.kubectl("get", "all,configmaps", "-o=yaml")
    public += "".join(
        kube.kubectl("logs", pod["metadata"]["name"]) for pod in kube.pods() if pod["status"]["phase"] == "Running"
    )
    assert not any(secret in public for secret in secrets.values())


def test_kernels_came_compiled(kube):
    count = (
        "import glob; print(*(len(glob.glob(f'/{top}/kernels/**/*.nbc', recursive=True)) for top in ('opt', 'tmp')))"
    )
    built, used = kube.python(count).split()
    assert built == used != "0"


def test_scaling_spreads_the_work_and_restarts_nothing(kube, prometheus):
    before = {pod["metadata"]["uid"] for pod in kube.pods()}
    kube.kubectl("scale", "deployment/env-server", "--replicas=3")
    kube.arcadeq("scale", "policy", 2)
    kube.arcadeq("scale", "replay", 2)
    for query, pods in (
        ("arcadeq_env_steps_total", 3),
        ('arcadeq_policy_actions_total{caller="env-server"}', 2),
        ('arcadeq_replay_transitions_total{event="sampled"}', 2),
    ):
        eventually(lambda query=query, pods=pods: len(ask(prometheus, f"rate({query}[20s]) > 0")) == pods)
    assert len(set(ask(prometheus, 'arcadeq_epsilon{lane="highest"}'))) == 3
    eventually(lambda: kube.are_ready("policy", 2))
    assert kube.python(ASK_FOR_ACTIONS.format("policy")) == "4" * 12
    eventually(lambda: len(ask(prometheus, 'arcadeq_policy_actions_total{caller="client"} > 0')) == 2)

    kube.kubectl("scale", "deployment/env-server", "--replicas=1")
    eventually(lambda: [service["role"] for service in kube.status()["services"]].count("env-server") == 1)
    learns_on(kube)
    assert len(before & {pod["metadata"]["uid"] for pod in kube.pods()}) >= len(before) - 1  # any env server may stay
    assert {pod["status"]["containerStatuses"][0]["restartCount"] for pod in kube.pods()} == {0}


def test_every_dashboard_query_has_data(kube, prometheus):
    eventually(lambda: not queries_without_data(prometheus))
    assert ask(prometheus, 'ALERTS{alertstate="firing"}') == []
    assert eventually(lambda: kube.status()["bottleneck"]) in ("learner", "env-server")


def test_training_goes_on_after_the_learner_and_a_replay_are_deleted(kube):
    before = kube.status()
    kube.kubectl("delete", "pod", "learner-0", "replay-0")
    resumed = eventually(kube.status)
    assert resumed["steps"] >= before["steps"]
    assert resumed["updates"] >= before["updates"]
    learns_on(kube)
    eventually(lambda: kube.are_ready("replay", 2))
    assert "Starting with 0 " not in kube.kubectl("logs", "replay-0")


def test_applying_again_keeps_the_scaling(kube):
    before = {pod["metadata"]["uid"] for pod in kube.pods()}
    kube.apply()
    assert (
        kube.kubectl("get", "deployment/policy", "statefulset/replay", "-o=jsonpath={.items[*].spec.replicas}") == "2 2"
    )
    assert {pod["metadata"]["uid"] for pod in kube.pods()} == before


def test_the_secrets_are_made_once(kube):
    before = kube.secrets()
    kube.kubectl("delete", "deployment/secrets", "--cascade=foreground")
    kube.apply()
    eventually(lambda: kube.are_ready("secrets", 1) and "Kept" in kube.kubectl("logs", "deployment/secrets"))
    assert kube.secrets() == before


def test_the_run_can_be_watched_pulled_and_evaluated(kube, tmp_path):
    kube.arcadeq("watch", "--record", tmp_path / "live.mp4", "--seconds=2")
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "live.mp4")[0] > 2
    kube.arcadeq("pull", tmp_path / "run")
    assert arcadeq_json("status", tmp_path / "run")["updates"] > 100
    assert len(arcadeq_json("eval", tmp_path / "run", "--episodes=2")["episodes"]) == 2


def test_the_autoscaler_and_the_served_model_run_in_the_cluster(kube):
    kube.arcadeq("scale", "env-server", 0)
    kube.apply("overlays/autoscale")
    kube.apply("overlays/serve")
    eventually(lambda: kube.are_ready("env-server", 1) and kube.are_ready("model", 1))
    assert kube.kubectl("logs", "deployment/autoscaler").split(maxsplit=1)[1] == "env-server: 0 -> 1\n"
    assert kube.python(ASK_FOR_ACTIONS.format("model")) == "4" * 12
