"""The images' entry point, as the first process of a real PID namespace."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from rig import ENVIRONMENT, wait_for

ENTRYPOINT = Path(__file__).parents[2] / "scripts/entrypoint"


@pytest.mark.parametrize("is_up", [False, True])
def test_sigterm_ends_a_container_at_any_moment(is_up):
    command = [
        "unshare",
        "--map-root-user",
        "--pid",
        "--kill-child",
        ENTRYPOINT,
        "service",
        "env-server",
        "--host-only",
    ]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with subprocess.Popen(command, env=ENVIRONMENT | {"PATH": path}, stderr=subprocess.PIPE, text=True) as container:
        try:
            family = psutil.Process(container.pid)
            wait_for(lambda: any("arcadeq" in child.name() for child in family.children(recursive=True)), pause=0.001)
            assert not is_up or "Listening" in container.stderr.readline()
            family.children()[0].terminate()
            assert container.wait(30) == (0 if is_up else 143)
        finally:
            container.kill()
