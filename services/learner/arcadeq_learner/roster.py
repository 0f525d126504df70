"""The services that are in the run now."""

import threading
import time

from arcadeq.v1.learner_pb2 import Member

SILENT_SECONDS = 10.0
"""A member that has not checked in for this long is given up."""


class Roster:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[Member, float]] = {}
        self._assigned: dict[str, dict[str, str]] = {"policy": {}, "replay": {}}
        self._lock = threading.RLock()

    def check_in(self, member: Member) -> None:
        with self._lock:
            if member.seat and member.identity.name not in self._seen:
                self._seen = {name: seen for name, seen in self._seen.items() if seen[0].seat != member.seat}
            self._seen[member.identity.name] = member, time.monotonic()
            if member.leaving:
                del self._seen[member.identity.name]

    def members(self) -> dict[str, Member]:
        """By name, in the order that they joined."""
        with self._lock:
            earliest = time.monotonic() - SILENT_SECONDS
            self._seen = {name: seen for name, seen in self._seen.items() if seen[1] > earliest}
            return {name: member for name, (member, _) in self._seen.items()}

    def data_addresses(self, role: str) -> list[str]:
        members = self.members().values()
        return [member.data_address for member in members if member.role == role and member.data_address]

    def seats(self, role: str) -> dict[str, str]:
        """Each member's data address, by seat."""
        members = self.members().items()
        return {member.seat or name: member.data_address for name, member in members if member.role == role}

    def assign(self, env_server: str, role: str) -> str:
        """The policy or replay that an env server should use, or "" if there is none.

        It moves only if that evens out the load, because a new replay lacks the frames that its lanes just sent.
        """
        with self._lock:
            members, loads = self.members(), dict.fromkeys(self.data_addresses(role), 0)
            assigned = {name: address for name, address in self._assigned[role].items() if name in members}
            current = assigned.pop(env_server, "")
            for address in assigned.values():
                if address in loads:
                    loads[address] += 1
            assigned[env_server] = min(loads, key=lambda address: (loads[address], address != current), default="")
            self._assigned[role] = assigned
            return assigned[env_server]
