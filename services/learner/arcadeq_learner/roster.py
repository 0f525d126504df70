"""The services that are in the run now."""

import threading
import time

from arcadeq.v1.learner_pb2 import Member

SILENT_SECONDS = 10.0
"""A member that has not checked in for this long is given up."""


class Roster:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[Member, float]] = {}
        self._lock = threading.Lock()

    def check_in(self, member: Member) -> None:
        with self._lock:
            self._seen[member.identity.name] = member, time.monotonic()

    def members(self) -> dict[str, Member]:
        """By name, in the order that they joined."""
        with self._lock:
            earliest = time.monotonic() - SILENT_SECONDS
            self._seen = {name: seen for name, seen in self._seen.items() if seen[1] > earliest}
            return {name: member for name, (member, _) in self._seen.items()}

    def data_addresses(self, role: str) -> list[str]:
        members = self.members().values()
        return [member.data_address for member in members if member.role == role and member.data_address]

    def assign(self, env_server: str, role: str) -> str:
        """The policy or replay that an env server should use, or "". Env servers are dealt out in turn."""
        addresses = self.data_addresses(role)
        servers = [name for name, member in self.members().items() if member.role == "env-server"]
        return addresses[servers.index(env_server) % len(addresses)] if addresses and env_server in servers else ""
