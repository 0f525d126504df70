"""One real replay and one real policy under 64 simulated env servers, and the cores that a fleet would need."""

import contextlib
import math
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import zmq

from arcadeq.blueprint import Blueprint
from arcadeq.channel import open_channel
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.status import ask_learner, run_status
from arcadeq.v1.replay_pb2 import ReplayStatusRequest
from arcadeq.v1.replay_pb2_grpc import ReplayStub
from arcadeq.v1.wire_pb2 import KIND_ACT, KIND_INSERT, Header
from arcadeq.wire.sockets import Link
from arcadeq_env_server.actor import Actor
from harness import Verdicts, services_of, started, wait_for

SERVERS, SECONDS = 64, 30
ENV_CORES = (1, 4, 16, 64, 250, 1000)


class SimulatedServer:
    """It makes a real env server's requests, with recorded frames, and takes no time to play."""

    def __init__(self, lease, identity, addresses, actor, chunk, ticks):
        self._lease, self._seen, self._chunk, self._ticks = lease, actor.observations, chunk, ticks
        self.policy, self.replay = (Link(identity, addresses[role].__str__) for role in ("policy", "replay"))
        self.chunks = self._tick = 0

    def advance(self, more_chunks):
        for link in (self.policy, self.replay):
            if link.busy:
                link.receive(0)
        if self.policy.busy or not more_chunks:
            return
        if self._tick == self._ticks and not self.replay.busy:
            self.replay.send(Header(kind=KIND_INSERT, lease=self._lease), *self._chunk)
            self.chunks, self._tick = self.chunks + 1, 0
        if self._tick < self._ticks:
            self.policy.send(Header(kind=KIND_ACT), self._seen.stacks, self._seen.previous_actions)
            self._tick += 1


def drive(verdicts, folder):
    live = wait_for(
        lambda: (now := ask_learner(folder)) and sum(bool(m.data_address) for m in now.members) == 2 and now
    )
    members, blueprint = (
        {member.role: member for member in live.members},
        Blueprint.model_validate_json(live.blueprint_json),
    )
    actor, settings = Actor(blueprint, lease=0), blueprint.settings.actor
    for _ in range(settings.chunk_steps):
        actor.step(np.full(len(actor.observations.stacks), 4, np.int32), [0.5] * settings.lanes, settings.lanes)
    addresses, chunk = {role: member.data_address for role, member in members.items()}, actor.take_chunk()
    servers = [SimulatedServer(n, live.identity, addresses, actor, chunk, settings.chunk_steps) for n in range(SERVERS)]
    owners, poller = {}, zmq.Poller()
    for server in servers:
        for link in (server.policy, server.replay):
            owners[link.socket] = server
            poller.register(link.socket, zmq.POLLIN)

    began, ready = time.monotonic(), servers
    while (running := time.monotonic() < began + SECONDS) or any(server.replay.busy for server in servers):
        for server in ready:
            server.advance(running)
        ready = {owners[socket] for socket, _ in poller.poll(100)} or servers
    sent = np.array([server.chunks for server in servers]) * settings.lanes * settings.chunk_steps
    stored = ReplayStub(open_channel(members["replay"].grpc_address)).GetStatus(ReplayStatusRequest())
    print(f"       {SERVERS} simulated env servers: {sent.sum() / SECONDS:,.0f} steps/s")
    figure = f"{sent.sum():,} transitions sent, {stored.inserted:,} stored, {stored.lost} lost"
    verdicts.judge(figure, "all stored once", (stored.inserted, stored.lost) == (sent.sum(), 0))
    shares = sent / sent.mean()
    verdicts.judge(
        f"shares: {shares.min():.2f} to {shares.max():.2f} of the mean", "0.9 to 1.1", abs(shares - 1).max() <= 0.1
    )


def costs_per_step(folder):
    """Each service's CPU seconds, and the bytes that cross the network, in default Mario training."""
    with started("train", "mario", "--run", folder.path) as train:
        wait_for(lambda: folder.learner_address.exists() and run_status(folder)["updates"] > 200)
        services = services_of(train)

        def reading():
            seconds = [sum(process.cpu_times()[:2]) for process in services.values()]
            return np.array(
                [run_status(folder)["steps"], psutil.net_io_counters(pernic=True)["lo"].bytes_sent, *seconds]
            )

        before = reading()
        time.sleep(SECONDS)
        steps, traffic, *seconds = reading() - before
    return dict(zip(services, np.array(seconds) / steps, strict=True)), traffic / steps


def main():
    verdicts = Verdicts()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        folder = RunFolder(Path(scratch, "fleet"))
        # Few samples, or two cores would measure the learner alone.
        stack.enter_context(
            started(
                "service", "learner", "mario", "--run", folder.path, "--port=0", "--set=replay.samples_per_insert=0.05"
            )
        )
        wait_for(folder.learner_address.exists)
        learner = f"--learner={folder.learner_address.read_text()}"
        stack.enter_context(started("service", "replay", learner, "--data", folder.replay))
        stack.enter_context(started("service", "policy", learner))
        drive(verdicts, folder)
        stack.close()
        costs, traffic = costs_per_step(RunFolder(Path(scratch, "costs")))

    print("\nCPU for one step:", ", ".join(f"{role} {1e6 * cost:.0f} µs" for role, cost in costs.items()))
    print(f"Network for one step: {traffic / 1000:.0f} kB\n")
    print("| Env cores | Steps/s | Policy cores | Replay shards | Learner, in cores' worth | Network, Gbit/s |")
    print("|---|---|---|---|---|---|")
    for cores in ENV_CORES:
        rate = cores / costs["env-server"]
        needs = [f"{math.ceil(rate * costs[role]):,}" for role in ("policy", "replay", "learner")]
        print(f"| {cores:,} | {round(rate, -2):,.0f} | {' | '.join(needs)} | {rate * traffic * 8e-9:,.0f} |")
    verdicts.exit()


if __name__ == "__main__":
    main()
