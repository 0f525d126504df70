"""Who is busy and who waits, from the services' own accounts of their last few seconds."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from arcadeq.v1.learner_pb2 import Member

SATURATED = 0.85


def busy_share(member: Member) -> float:
    return max(0.0, 1 - sum(member.waiting_shares.values()))


@dataclass(frozen=True)
class Load:
    env_servers: int
    learner: float
    """The share of its time that it works. The replay's and the policy's are those of the busiest."""
    replay: float
    policy: float
    unheld: float
    """The share of their time that env servers are not held back by the replay's limiter."""

    @classmethod
    def of(cls, members: Iterable[Member]) -> Load | None:
        """None until each kind of service has something to tell."""
        roles: dict[str, list[Member]] = {"env-server": [], "learner": [], "replay": [], "policy": []}
        for member in members:
            if member.waiting_shares and member.role in roles:
                roles[member.role].append(member)
        if not all(roles.values()):
            return None
        learner, replay, policy = (max(map(busy_share, roles[role])) for role in ("learner", "replay", "policy"))
        unheld = 1 - fmean(server.waiting_shares.get("the replay", 0) for server in roles["env-server"])
        return cls(len(roles["env-server"]), learner, replay, policy, unheld)

    @property
    def bottleneck(self) -> str:
        if self.replay >= SATURATED:
            return "replay"
        if self.learner >= SATURATED or self.unheld < SATURATED:
            return "learner"
        return "policy" if self.policy >= SATURATED else "env-server"
