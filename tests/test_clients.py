"""The policy's API and hosted games, as docs/clients.md describes them."""

import contextlib
import json
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
from gymnasium.utils.env_checker import check_env

from arcadeq import ArcadeqError, PolicyClient
from arcadeq.runs.checkpoints import WEIGHTS
from arcadeq.runs.folder import RunFolder
from rig import CORRIDOR, free_port, is_serving, served_address, wait_for

GUIDE = (Path(__file__).parents[1] / "docs/clients.md").read_text()


def example(containing, address):
    [code] = [block for block in re.findall(r"```\w+\n(.*?)```", GUIDE, re.DOTALL) if containing in block]
    return re.sub(r"localhost:\d+", address, code)


@pytest.fixture(scope="module")
def policy(mario_run, start_for_module):
    return served_address(start_for_module("serve", mario_run, "--port=0"))


@pytest.fixture(scope="module")
def arcade(start_for_module):
    port = free_port()
    start_for_module("service", "env-server", "--host-only", "--offer", CORRIDOR, "--port", port)
    wait_for(lambda: is_serving(f"127.0.0.1:{port}"))
    return f"127.0.0.1:{port}"


@pytest.fixture(scope="module")
def opening():
    """Mario's first screens, and the frames made from them."""
    env = gymnasium.make("arcadeq/Mario-v0", render_mode="rgb_array")
    views = [(env.reset()[0], env.render())] + [(env.step(4)[0], env.render()) for _ in range(7)]
    frames, screens = zip(*views, strict=True)
    return np.array(screens), np.array(frames)


def test_the_python_example(policy):
    # A short run's agent may stand still until the clock runs out, so start with little on it.
    code = example("PolicyClient(", policy).replace(
        "with arcadeq.", "env.unwrapped.ram[0x7F8:0x7FB] = 0, 2, 0\nwith arcadeq."
    )
    assert re.fullmatch(r"x: \d+ flag: False\n", subprocess.check_output([sys.executable, "-c", code], text=True))


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
def test_the_grpcurl_example(policy, opening, tmp_path):
    (tmp_path / "screen.rgb").write_bytes(opening[0][0].tobytes())
    decision = json.loads(subprocess.check_output(["bash", "-c", example("grpcurl", policy)], cwd=tmp_path))
    with PolicyClient(policy) as client, client.episode() as episode:
        expected = episode.act(opening[0][0])
    assert (decision["action"], decision["buttons"], decision["repeat"]) == (expected.index, expected.buttons, 4)


def test_the_stream_the_single_call_and_the_batch_agree(policy, opening):
    screens, frames = opening
    stacks = np.array([frames[np.arange(step - 3, step + 1).clip(0)] for step in range(len(frames))])
    with PolicyClient(policy) as client, client.episode() as episode:
        streamed = [episode.act(screen) for screen in screens]
        previous = [action.index for action in streamed[:-1]]
        assert [client.act(*seen) for seen in zip(stacks, [None, *previous], strict=True)] == streamed
        batched = client.act_batch(stacks, [-1, *previous])
        model = client.describe()
    assert np.array([one.q_values for one in batched]) == pytest.approx(
        np.array([one.q_values for one in streamed]), abs=0.01
    )
    assert (model.game, len(model.actions), model.version) == ("mario-1-1", 13, streamed[0].model_version)
    assert (model.screen_shape, model.observation_shape) == ([240, 256, 3], [4, 84, 84])


def test_concurrent_callers_get_their_own_answers(policy):
    stacks = np.random.default_rng(0).integers(2, size=(16, 4, 1, 84), dtype=np.uint8).repeat(84, 2) * 255
    with PolicyClient(policy) as client, ThreadPoolExecutor(16) as pool:
        alone = np.array([client.act(stack).q_values for stack in stacks])
        together = np.array([action.q_values for action in pool.map(client.act, list(stacks) * 20)])
    nearest = np.abs(together[:, None] - alone).sum(2).argmin(1)
    assert nearest.tolist() == list(range(16)) * 20


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda screen: screen[:224], r"Expected uint8 of shape \(240, 256, 3\).*\(224, 256, 3\)"),
        (lambda screen: screen / 255, "but got float64"),
        (lambda screen: screen.astype(np.int8), "but got int8"),
        (lambda screen: screen.transpose(2, 0, 1), "axes are in another order"),
        (lambda screen: screen[..., ::-1], "BGR order"),
        (lambda screen: screen[:0], "an empty image"),
    ],
)
def test_a_bad_screen_is_refused_and_the_server_goes_on(policy, opening, spoil, message):
    with PolicyClient(policy) as client:
        with client.episode() as episode, pytest.raises(ArcadeqError, match=f"INVALID_ARGUMENT.*{message}"):
            episode.act(spoil(opening[0][0]))
        with client.episode() as episode:
            assert episode.act(opening[0][0]).repeat == 4


@pytest.mark.parametrize(
    ("count", "previous", "message"),
    [
        (0, [], "INVALID_ARGUMENT.*1 to 1,024"),
        (1025, [], "INVALID_ARGUMENT.*1 to 1,024"),
        (2500, [], "RESOURCE_EXHAUSTED.*67108864"),
        (2, [0], "INVALID_ARGUMENT.*a previous action for each"),
        (1, [13], "INVALID_ARGUMENT.*from 0 to 12"),
    ],
)
def test_a_bad_batch_is_refused(policy, count, previous, message):
    with PolicyClient(policy) as client, pytest.raises(ArcadeqError, match=message):
        client.act_batch(np.zeros((count, 4, 84, 84), np.uint8), previous)


def test_too_many_episodes_are_refused_while_health_checks_still_pass(policy, opening):
    with PolicyClient(policy) as client:
        with contextlib.ExitStack() as episodes:

            def start_episode():
                return episodes.enter_context(client.episode()).act(opening[0][0])

            for _ in range(390):
                start_episode()
            with pytest.raises(ArcadeqError, match=r"RESOURCE_EXHAUSTED.*400 episodes"):
                [start_episode() for _ in range(11)]
            assert is_serving(policy, "liveness")
        time.sleep(1)  # for the server to notice that they ended
        with client.episode() as episode:
            assert episode.act(opening[0][0]).repeat == 4


def test_a_silent_or_absent_server_is_an_error_within_the_deadline(opening):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with PolicyClient(address, timeout=0.2) as client, client.episode() as episode:
            time.sleep(0.3)  # an idle episode has no deadline
            with pytest.raises(ArcadeqError, match=r"gave no answer in 0\.2 s"):
                episode.act(opening[0][0])
            with pytest.raises(ArcadeqError, match="DEADLINE_EXCEEDED"):
                client.describe()
    with PolicyClient(address) as client, pytest.raises(ArcadeqError, match=f"{address} answered UNAVAILABLE"):
        client.describe()


def test_serve_follows_new_checkpoints_with_no_failed_request_unless_pinned(corridor_run, tmp_path, start):
    folder = RunFolder(shutil.copytree(corridor_run[0], tmp_path / "run"))
    first = folder.checkpoint("latest")
    servers = [start("serve", folder.path, "--port=0", *pin) for pin in ([], ["--checkpoint", first.name])]
    following, pinned = (PolicyClient(served_address(server)) for server in servers)
    stack, answers, done = np.zeros((1, 36, 36), np.uint8), [], threading.Event()

    def ask():
        while not done.is_set():
            answers.append(following.act(stack))

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask)
        for version in range(1, 4):  # weights whose Q-values are their version
            weights = safetensors.numpy.load(first.files[WEIGHTS])
            weights |= {"head.weight": 0 * weights["head.weight"], "head.bias": np.full(3, version, np.float32)}
            state = first.state.model_copy(update={"weights_version": version})
            folder.checkpoints.save("latest", state, {WEIGHTS: safetensors.numpy.save(weights)})
            wait_for(lambda version=version: asking.done() or (answers and answers[-1].model_version == version))
        done.set()
        asking.result()
    swapped = {(answer.model_version, answer.q_values[0]) for answer in answers if answer.model_version < 4}
    assert swapped == {(1, 1), (2, 2), (3, 3)}
    assert pinned.act(stack).model_version == first.state.weights_version


def test_stable_baselines3_trains_on_a_hosted_game(arcade):
    code = example("stable_baselines3", arcade).replace("learn(10_000)", "learn(160)")
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "steps: 160\n"


def test_a_hosted_game_passes_check_env(arcade):
    with gymnasium.make("arcadeq/Remote-v0", address=arcade, game="plane", render_mode="rgb_array") as env:
        check_env(env.unwrapped, skip_close_check=True)
        assert env.unwrapped.render().shape == (800, 400, 3)


@pytest.mark.parametrize(("game", "local"), [("plane", "arcadeq/Plane-v0"), ("mario", "arcadeq/Mario-v0")])
def test_a_hosted_vector_plays_as_a_local_one(arcade, game, local):
    remote = gymnasium.make_vec("arcadeq/Remote-v0", 3, address=arcade, game=game, frame_skip=8)
    local, ended = gymnasium.make_vec(local, 3, frame_skip=8), 0
    np.testing.assert_equal(remote.reset(seed=7), local.reset(seed=7))
    for actions in np.random.default_rng(0).choice([0, 1, 1, 1], (150, 3)):
        outcome = remote.step(actions)
        np.testing.assert_equal(outcome, local.step(actions))
        ended += outcome[2].sum()
    assert ended > 1
    remote.close()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "gym:this:Zen-v0"}, "PERMISSION_DENIED.*does not offer"),
        ({"game": "plane", "name": "gym:this:Zen-v0"}, "PERMISSION_DENIED.*game.name"),
        ({"game": "mario", "rom": "other.nes"}, "PERMISSION_DENIED.*game.rom"),
        ({"game": "mario-9-9"}, "INVALID_ARGUMENT.*no stage"),
        ({"game": "plane", "enemy_speed": 0}, "INVALID_ARGUMENT.*game.enemy_speed"),
    ],
)
def test_what_a_client_may_not_open(arcade, options, message):
    with pytest.raises(ArcadeqError, match=message):
        gymnasium.make("arcadeq/Remote-v0", address=arcade, **options)


def test_a_full_server_refuses_until_a_session_closes(arcade):
    crowd = gymnasium.make_vec("arcadeq/Remote-v0", 256, address=arcade, game=CORRIDOR)
    with pytest.raises(ArcadeqError, match="RESOURCE_EXHAUSTED"):
        gymnasium.make("arcadeq/Remote-v0", address=arcade, game="plane")
    crowd.close()
    with gymnasium.make("arcadeq/Remote-v0", address=arcade, game="plane") as env:
        env.reset()
        with pytest.raises(ArcadeqError, match=r"INVALID_ARGUMENT.*from 0 to 2"):
            env.step(3)
