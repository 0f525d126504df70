"""The last check on weights before they leave the learner."""

import numpy as np
import safetensors

from arcadeq.errors import ArcadeqError

# A NaN or an infinity has every bit of its exponent set. Testing those works for bf16 too, which numpy lacks.
_EXPONENTS = {"BF16": ("<u2", 0x7F80), "F32": ("<u4", 0x7F80 << 16), "F64": ("<u8", 0x7FF0 << 48)}


def finite(tensors: bytes) -> bytes:
    """The same safetensors file, unless it holds a NaN or an infinity."""
    for name, tensor in safetensors.deserialize(tensors):  # type: ignore[no-untyped-call]
        word, exponent = _EXPONENTS.get(tensor["dtype"], ("", 0))
        if exponent and (np.frombuffer(tensor["data"], word) & exponent == exponent).any():
            raise ArcadeqError(
                f"{name} is no longer finite, so it was neither published nor saved. "
                "Lower learner.learning_rate or learner.reward_scale."
            )
    return tensors
