"""Naming Mario's stages: one, a world, all of them, or a list of those."""

import functools
import re

from arcadeq.errors import ArcadeqError

WORLDS = {str(world): tuple(f"{world}-{stage}" for stage in range(1, 5)) for world in range(1, 9)}
STAGES = tuple(stage for stages in WORLDS.values() for stage in stages)
_GROUPS = {"all": STAGES} | WORLDS | {stage: (stage,) for stage in STAGES}


@functools.lru_cache(maxsize=64)
def parse_stages(text: str) -> tuple[str, ...]:
    """From `1-1`, `1`, `all` or `1-3,2`, with or without `mario-`. Each comes once, in the game's order."""
    chosen: set[str] = set()
    for part in re.findall(r"[^\s,]+", text.lower()) or [""]:
        if (stages := _GROUPS.get(re.sub(r"^(mario-)?(world-)?", "", part))) is None:
            raise ArcadeqError(
                f"There is no stage {part!r}. Stages go from mario-1-1 to mario-8-4, four to a world. "
                "For several, write mario-1 (a world), mario-all, or a list such as mario-1-1,2-3."
            )
        chosen.update(stages)
    return tuple(sorted(chosen))


def name_stages(stages: tuple[str, ...]) -> str:
    """The shortest game name that holds these stages."""
    left, parts = set(stages), []
    for name, members in _GROUPS.items():
        if left.issuperset(members):
            left.difference_update(members)
            parts.append(name)
    return "mario-" + ",".join(sorted(parts))
