# Two targets: `env-server`, which has no torch, and `arcadeq`, which has everything.
# Both hold Mario's ROM, so neither is for a public registry.
ARG BASE=docker.io/library/python:3.14-slim

FROM ${BASE} AS libraries
ENV UV_PIP_SYSTEM_PYTHON=1 UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_CONSTRAINT=/opt/arcadeq/constraints.txt
WORKDIR /opt/arcadeq
COPY pyproject.toml constraints.txt ./
RUN python -m pip install --no-cache-dir --root-user-action ignore "uv>=0.14" \
 && printf '%s\n' torch tensorboardX kubernetes imageio-ffmpeg matplotlib > unwanted.txt \
 && uv pip install -q -r pyproject.toml --extra atari --excludes unwanted.txt
# Numba writes beside its cache, and the root is read-only, so each start copies the kernels to /tmp.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/kernels PYTHONUNBUFFERED=1 \
    MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=134217728
ENTRYPOINT ["/opt/arcadeq/scripts/entrypoint"]

FROM libraries AS env-server
COPY . .
RUN scripts/install-in-image python -c \
    "import arcadeq, gymnasium; env = gymnasium.make('arcadeq/Mario-v0'); env.reset(); [env.step(0) for _ in range(2)]; \
     from arcadeq.nes.smb import is_cleared; is_cleared(env.unwrapped.game.emulator.ram); \
     from arcadeq.games.simplify import simplify; from arcadeq.settings.resolve import resolve; \
     simplify(resolve('mario', {}).agent, env.reset()[0][None])"
USER 10001:10001

FROM libraries AS arcadeq
# cpu, cuda, or base if the base image brings its own torch.
ARG TORCH=cpu
RUN case "$TORCH" in \
      cpu) set -- --torch-backend cpu ;; \
      cuda) ;; \
      base) echo torch > unwanted.txt && set -- --excludes unwanted.txt ;; \
      *) echo "TORCH is cpu, cuda or base" >&2 && exit 1 ;; \
    esac \
 && uv pip install -q -r pyproject.toml "$@"
COPY . .
RUN scripts/install-in-image arcadeq train mario --run /tmp/run --steps 6000 --set replay.prioritized=true
USER 10001:10001
