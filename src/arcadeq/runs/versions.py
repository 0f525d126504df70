"""What a run records about the code that trained it."""

import contextlib
import hashlib
import importlib.metadata
import importlib.util
import platform
from pathlib import Path

_PACKAGES = ("arcadeq", "arcadeq_env_server", "arcadeq_learner", "arcadeq_policy", "arcadeq_replay")
_LIBRARIES = ("arcadeq", "torch", "numba", "numpy", "gymnasium", "gym-super-mario-bros", "nes-py", "pygame-ce")


def current_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "code": _code_digest()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return versions


def _code_digest() -> str:
    """A hash of our source, which unlike a commit id also tells local edits apart."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        spec = importlib.util.find_spec(package)
        assert spec is not None
        for path in sorted(Path(str(spec.origin)).parent.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
