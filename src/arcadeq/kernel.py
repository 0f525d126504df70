"""Compiling Python with Numba, once per version of the source."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs

int64: Callable[[Any], int] = numba.int64
"""Inside kernels: widens a byte, whose arithmetic would be unsigned, and stops a literal from being a type."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk.

    Kernels cannot allocate arrays, because reference counting is off for speed.
    A kernel may use kernels and constants from its own folder only: see `_cache_folder`.
    """
    default = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(Path(inspect.getfile(function)).parent))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, _nrt=False, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = default


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))


_CACHE_ROOT = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("arcadeq"))


@functools.cache
def _cache_folder(source_folder: Path) -> Path:
    # Numba notices edits to a kernel's own file only, and would go on running a stale copy of its callees.
    source = b"".join(path.read_bytes() for path in sorted(source_folder.glob("*.py")))
    return _CACHE_ROOT / f"{source_folder.name}-{hashlib.sha256(source).hexdigest()[:16]}"
