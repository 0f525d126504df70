import base64
import re
import shutil

import imageio_ffmpeg
import pytest

from arcadeq import ArcadeqError
from arcadeq.cli.report import report
from made_runs import make_run


def test_a_mario_run_from_another_machine_gets_its_map_and_its_clip(mario_run, tmp_path):
    run = shutil.copytree(mario_run, tmp_path / "copy", ignore=shutil.ignore_patterns("replay", "logs"))
    for path in [run / "settings.toml", *run.glob("checkpoints/*/state.json")]:
        text, count = re.subn(r'(\brom"?\s*[=:] )""', r'\1"/elsewhere/mario.nes"', path.read_text())
        assert count == 1
        path.write_text(text)
        path.with_name("state.sha256").unlink(missing_ok=True)
    report([run], tmp_path / "new/page.html")
    page = (tmp_path / "new/page.html").read_text()
    assert "Where episodes end" in page
    assert "elsewhere" not in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    [clip] = re.findall(r'video/mp4;base64,([^"]*)', page)
    (tmp_path / "clip.mp4").write_bytes(base64.b64decode(clip))
    frames = imageio_ffmpeg.read_frames(str(tmp_path / "clip.mp4"))
    assert next(frames)["size"] == (256, 240)
    assert len(set(frames)) > 10


def test_a_run_that_has_not_begun_gets_a_page_and_png_figures(tmp_path, caplog):
    report([make_run(tmp_path / "_a <b>$\\x$")], tmp_path / "page.html", tmp_path / "figures")
    page = (tmp_path / "page.html").read_text()
    figure = base64.b64decode(re.search(r'svg\+xml;base64,([^"]*)', page)[1]).decode()
    assert "_a &lt;b&gt;$\\x$" in page
    assert "_a &lt;b&gt;$\\x$" in figure
    assert "has no checkpoint" in caplog.text
    assert {path.name for path in (tmp_path / "figures").iterdir() if path.read_bytes()[1:4] == b"PNG"} == {
        f"plane-{name}-{axis}.png"
        for name in ("return", "clear-rate", "loss")
        for axis in ("episodes", "steps", "time")
    }


def test_bad_input_is_refused_and_nothing_is_written(tmp_path):
    run, out = make_run(tmp_path / "run"), tmp_path / "page.html"
    for arguments, message in [
        ({"runs": [run, tmp_path / "typo"]}, "no run at .*typo"),
        ({"runs": [run] * 201}, "at most 200 runs"),
        ({"out": run / "episodes.csv"}, "ends in .html"),
        ({"png": run / "episodes.csv"}, "takes a folder"),
        ({"rom": run / "episodes.csv"}, "not the dump"),
    ]:
        with pytest.raises(ArcadeqError, match=message):
            report(**{"runs": [run], "out": out} | arguments)
    assert not out.exists()
