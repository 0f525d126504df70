import numpy as np
import pytest

from arcadeq.wire import frames
from arcadeq.wire.identity import WireError

RANDOM = np.random.default_rng(0)
PICTURES = [RANDOM.integers(top, size=(160, 160), dtype=np.uint8) for top in (1, 2, 256, 256, 1)]
SIZE = 160 * 160


def test_any_selection_unpacks_in_one_call():
    packed = frames.split(b"".join(map(frames.pack, PICTURES)), len(PICTURES), SIZE)
    order = RANDOM.integers(len(PICTURES), size=40)
    assert frames.unpack(frames.join([packed[i] for i in order]), 40 * SIZE) == np.array(PICTURES)[order].tobytes()


def test_frames_of_another_size_or_number_are_refused():
    packed = frames.pack(PICTURES[1])
    overlong = (len(packed) + 5).to_bytes(4, "little") + packed[4:]
    for data, count, size in [
        *((packed[:-1], 1, SIZE), (overlong, 1, SIZE), (packed, 2, SIZE), (packed * 2, 1, SIZE)),
        *((packed, 1, SIZE - 1), (packed, 1, SIZE + 1)),
    ]:
        with pytest.raises(WireError):
            frames.split(data, count, size)
    for joined in (frames.join([packed] * 3), frames.join([packed]), b"junk" * 9):
        with pytest.raises(WireError):
            frames.unpack(joined, 2 * SIZE)
