import subprocess
import sys
from pathlib import Path

from rig import ENVIRONMENT

TESTS = Path(__file__).parents[1]
CANARY = """
import numpy
from arcadeq.games.simplify import _halve
_halve(numpy.zeros((1, 2, 2), "u1"), numpy.zeros((1, 2, 2), "u1"))
"""


def test_no_fuzzed_input_takes_a_kernel_outside_its_arrays(tmp_path):
    checked = ENVIRONMENT | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}

    def run(*arguments):
        return subprocess.run([sys.executable, *arguments], env=checked, capture_output=True, text=True, timeout=600)

    assert "IndexError" in run("-c", CANARY).stderr
    fuzzed = run("-m", "pytest", "-qx", TESTS / "test_fuzz.py", "-k", "replay or policy or emulator")
    assert fuzzed.returncode == 0, fuzzed.stdout
