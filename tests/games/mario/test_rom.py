import pytest

from arcadeq.errors import ArcadeqError
from arcadeq.games.mario import rom
from arcadeq.settings.games import MarioSettings

PACKAGED = MarioSettings(name="mario-1-1")


def load(path, data):
    path.write_bytes(data)
    return rom.load_rom(MarioSettings(name="mario-1-1", rom=str(path)))


@pytest.mark.parametrize("header", [b"", b"NES\x1a\x02\x01\x01DiskDude!", b"NES\x1a\x02\x01\x05" + bytes(521)])
def test_any_header_on_the_same_contents(tmp_path, header):
    contents = rom.load_rom(PACKAGED)
    assert load(tmp_path / "smb.nes", header + contents) == contents


def test_another_dump_is_refused_with_advice(tmp_path):
    contents = bytearray(rom.load_rom(PACKAGED))
    contents[12345] ^= 1
    with pytest.raises(ArcadeqError, match=r"other\.nes is not the dump.*--rom"):
        load(tmp_path / "other.nes", bytes(16) + contents)


def test_without_the_package_mario_asks_for_a_rom(monkeypatch):
    monkeypatch.setattr(rom.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ArcadeqError, match=r"not installed.*--rom"):
        rom.load_rom(PACKAGED)
