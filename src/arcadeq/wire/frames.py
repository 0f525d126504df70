"""Compressed frames. A frame is packed once, by its env server, and unpacked only to be learned from.

A packed frame is its length and an LZ4 block, exactly as in LZ4's own container format.
So any selection of them, joined, unpacks in a single call.
"""

import lz4.block
import lz4.frame

from arcadeq.games.game import Pixels
from arcadeq.wire.identity import WireError
from arcadeq.wire.layouts import Buffer

_CONTAINER_START = lz4.frame.LZ4FrameCompressor(block_linked=False).begin()
_CONTAINER_END = bytes(4)


def pack(frame: Pixels) -> bytes:
    block: bytes = lz4.block.compress(frame, store_size=False)
    return len(block).to_bytes(4, "little") + block


def split(packed: Buffer, count: int, frame_bytes: int) -> list[bytes]:
    """Cut joined frames apart, and check that each unpacks to one frame."""
    packed, start = bytes(packed), 0
    frames: list[bytes] = []
    while start < len(packed) and len(frames) < count:
        stop = start + 4 + int.from_bytes(packed[start : start + 4], "little")
        try:
            size = len(lz4.block.decompress(packed[start + 4 : stop], frame_bytes))
        except lz4.block.LZ4BlockError:
            size = 0
        if size != frame_bytes:
            raise WireError(f"Frame {len(frames)} does not unpack to {frame_bytes} bytes.")
        frames.append(packed[start:stop])
        start = stop
    if (len(frames), start) != (count, len(packed)):
        raise WireError(f"A chunk of {count} rows does not hold {count} frames.")
    return frames


def join(frames: list[bytes]) -> bytes:
    return b"".join([_CONTAINER_START, *frames, _CONTAINER_END])


def unpack(joined: Buffer, size: int) -> bytearray:
    """The pixels of `join`ed frames, which must come to `size` bytes."""
    context = lz4.frame.create_decompression_context()
    try:
        pixels, _, ended = lz4.frame.decompress_chunk(context, joined, max_length=size + 1, return_bytearray=True)
    except RuntimeError as error:
        raise WireError(f"A batch's frames are damaged: {error}") from None
    if not ended or len(pixels) != size:
        raise WireError(f"A batch's frames do not unpack to {size} bytes.")
    assert isinstance(pixels, bytearray)
    return pixels
