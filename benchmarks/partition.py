"""Puts each service in a network namespace of its own, and cuts them off. It needs root and iproute2."""

import argparse
import contextlib
import json
import os
import secrets
import subprocess
import tempfile
import time
from pathlib import Path

from harness import Verdicts, command, started, wait_for

HOSTS = {"learner": "10.0.0.1", "policy": "10.0.0.2", "replay": "10.0.0.3", "env-server": "10.0.0.4"}
SWITCH = "switch"
HEALED_UPDATES, MOST_SECONDS = 100, 30


def namespace(host):
    return f"arcadeq-{os.getpid()}-{host}"


def ip(host, words):
    subprocess.run(["ip", "-n", namespace(host), *words.split()], check=True)


def inside(host):
    return ["ip", "netns", "exec", namespace(host)]


def build_network(stack):
    """No link leads to this machine's own network."""
    for host in (SWITCH, *HOSTS):
        subprocess.run(["ip", "netns", "add", namespace(host)], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", namespace(host)], check=True)
    ip(SWITCH, "link add name hub up type bridge")
    for host, address in HOSTS.items():
        ip(SWITCH, f"link add name {host} up master hub type veth peer name wire netns {namespace(host)}")
        for words in (f"address add {address}/24 dev wire", "link set wire up", "link set lo up"):
            ip(host, words)


def status(run):
    return json.loads(subprocess.check_output([*inside("learner"), *command("status", run, "--json")]))


def cut_off(verdicts, run, hosts, seconds):
    """Packets vanish, and no link goes down, so nobody is told."""
    for host in hosts:
        ip(SWITCH, f"link set {host} nomaster")
    time.sleep(seconds / 2)
    midway = status(run)
    time.sleep(seconds / 2)
    stalled = status(run)
    for host in hosts:
        ip(SWITCH, f"link set {host} master hub")
    mended_at = time.monotonic()
    wait_for(lambda: time.sleep(1) or status(run)["updates"] > stalled["updates"] + HEALED_UPDATES)
    took, was_cut = time.monotonic() - mended_at, midway["updates"] == stalled["updates"]
    figure = f"{', '.join(hosts)} cut off for {seconds} s: {HEALED_UPDATES} more updates within {took:.0f} s"
    verdicts.judge(figure, f"a halt, and then {MOST_SECONDS} s", was_cut and took < MOST_SECONDS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--together", action="store_true", help="only cut all off at once, and not each in turn")
    arguments, verdicts = parser.parse_args(), Verdicts()
    os.environ["ARCADEQ_SECRET"] = secrets.token_hex()
    with contextlib.ExitStack() as stack:
        run = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        build_network(stack)
        learner = f"--learner={HOSTS['learner']}:50050"
        own = {"learner": ["plane", "--run", run, "--set=run.steps=0"], "replay": [learner, "--data", run / "replay"]}
        services = [
            stack.enter_context(
                started("service", role, *own.get(role, [learner]), "--public-host", address, within=inside(role))
            )
            for role, address in HOSTS.items()
        ]
        wait_for(lambda: (run / "learner.address").exists() and status(run)["updates"] > HEALED_UPDATES)
        for hosts in [list(HOSTS), *([] if arguments.together else [[host] for host in HOSTS])]:
            cut_off(verdicts, run, hosts, arguments.seconds)
        ended = sum(service.poll() is not None for service in services)
        verdicts.judge(
            f"{ended} services ended, {status(run)['lost_steps']:,} steps counted as lost", "none ended", not ended
        )
    verdicts.exit()


if __name__ == "__main__":
    main()
