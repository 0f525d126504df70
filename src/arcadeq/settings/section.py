"""What all sections of the settings have in common."""

import contextlib
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WrapValidator

MAX_COUNTS = 100


def _whole_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str) and "e" in value.lower():  # people write a million steps as 1e6
        with contextlib.suppress(ValueError):
            return float(value)
    return value


def _counts(value: Any, validate: Callable[[Any], Any]) -> Any:
    """On a command line or in the environment, a list is `1,2,3`, with or without TOML's brackets."""
    if isinstance(value, str):
        value = value.removeprefix("[").removesuffix("]").replace(",", " ").split()
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(f"should be up to {MAX_COUNTS} whole numbers from 1, such as 100,8000") from None


Whole = Annotated[int, BeforeValidator(_whole_number)]
Counts = Annotated[
    tuple[Annotated[Whole, Field(ge=1, le=10**15)], ...], Field(max_length=MAX_COUNTS), WrapValidator(_counts)
]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    """A field's docstring is its documentation in `arcadeq settings`."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)
