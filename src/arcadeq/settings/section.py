"""What all sections of the settings have in common."""

import contextlib
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _whole_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str) and "e" in value.lower():  # people write a million steps as 1e6
        with contextlib.suppress(ValueError):
            return float(value)
    return value


Whole = Annotated[int, BeforeValidator(_whole_number)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    """A field's docstring is its documentation in `arcadeq settings`."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)
