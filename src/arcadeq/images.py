"""Arrays as `Image` messages."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arcadeq.errors import ArcadeqError
from arcadeq.v1.policy_pb2 import Image


def to_image(pixels: ArrayLike, image: Image | None = None) -> Image:
    """Give a message's own field as `image`, to spare a copy of the pixels."""
    array, image = np.asarray(pixels), Image() if image is None else image
    image.shape.extend(array.shape)
    image.data = array.tobytes()
    if array.dtype != np.uint8:
        image.dtype = array.dtype.name
    return image


def from_image(image: Image, *shapes: tuple[int, ...]) -> NDArray[np.uint8]:
    """A read-only array, which must have one of these shapes."""
    shape, data = tuple(image.shape[:8]), image.data
    if image.dtype in ("", "uint8") and shape in shapes and len(data) == math.prod(shape):
        return np.frombuffer(data, np.uint8).reshape(shape)
    got = f"{image.dtype[:20] or 'uint8'} of shape {shape}, in {len(data):,} bytes" if data else "an empty image"
    hint = " Its axes are in another order." if shape != shapes[0] and sorted(shape) == sorted(shapes[0]) else ""
    raise ArcadeqError(f"Expected uint8 of shape {shapes[0]}, in {math.prod(shapes[0]):,} bytes, but got {got}.{hint}")
