import shutil
import socket

import pytest

from rig import CORRIDOR, arcadeq


def refusal(*arguments, **options):
    done = arcadeq(*arguments, check=False, **options)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: ")
    assert done.stderr.count("\n") == 1
    return done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train tetris", "no game 'tetris'"),
        ("train mario-1-5", "no stage 'mario-1-5'"),
        ("train gym:tiny_games:Blind-v0", "has no pixels"),
        ("train gym:tiny_games:Outdated-v0", "fails at its first step: ValueError"),
        ("train gym:Pendulum-v1", "needs Discrete"),
        ("train gym:Nothing-v0", "cannot make gym:Nothing-v0"),
        ("train plane --set learner.discont=0.9", "Did you mean learner.discount?"),
        ("train plane --steps -5", "run.steps should be greater than or equal to 0"),
        ("train plane --preset quick", "no preset 'quick'"),
        ("train plane --config absent.toml", "absent.toml"),
        ("train mario --rom absent.nes", "absent.nes"),
        ("train mario --set replay.capacity=1e10", "replay.capacity = 10,000,000,000 needs about"),
        ("eval absent", "no run at absent"),
        ("status .", "is not a run"),
        ("play absent --record clip.avi", ".mp4 or .gif"),
    ],
)
def test_one_message_and_nothing_is_made(tmp_path, arguments, message):
    assert message in refusal(*arguments.split(), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_someone_else_s_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").touch()
    assert "is not a run" in refusal("train", "plane", "--run", tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("pattern", "content", "message"),
    [
        ("run.json", "[", "run.json is damaged"),
        ("run.json", '{"format": 99}', "has format 99"),
        ("checkpoints/latest-*/weights.safetensors", "junk", "does not match its checksum"),
    ],
)
def test_a_damaged_run(corridor_run, tmp_path, pattern, content, message):
    run = shutil.copytree(corridor_run[0], tmp_path / "run")
    for path in run.glob(pattern):
        path.write_text(content)
    assert message in refusal("eval", run)
    assert message in refusal("train", CORRIDOR, "--run", run, "--steps=9999")
    assert (run / "settings.toml").read_text() == (corridor_run[0] / "settings.toml").read_text()


def test_a_run_that_lost_its_checkpoints_is_not_started_again(corridor_run, tmp_path):
    run = shutil.copytree(corridor_run[0], tmp_path / "run", ignore=shutil.ignore_patterns("latest-*"))
    assert "would erase its history" in refusal("train", CORRIDOR, "--run", run)


def test_a_port_in_use(corridor_run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("serve", corridor_run[0], "--port", taken.getsockname()[1])
