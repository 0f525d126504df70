"""Tables of text, for the page, the terminal and Markdown."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        """With its columns lined up, so that it reads as well in a terminal."""
        widths = [max(3, *map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = [self.header, ["-" * width for width in widths], *self.rows]
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines)


def with_interval(results: dict[str, Any], key: str, spec: str) -> str:
    """`12.0 (10.5 to 13.5)`, from a key and its `_interval`."""
    interval = results[f"{key}_interval"]
    return format(results[key], spec) + (f" ({interval[0]:{spec}} to {interval[1]:{spec}})" if interval else "")


def setting_text(value: Any) -> str:
    """As one would type it after `--set KEY=`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple | list):
        return ",".join(map(setting_text, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
