import json
import shutil
import signal
import subprocess
from pathlib import Path

import imageio_ffmpeg
import jsonschema
import pytest

from monitoring import DASHBOARDS, PANELS, ask, queries_without_data
from rig import arcadeq, arcadeq_json, free_port, wait_for

SCHEMAS = Path(__file__).parents[3] / "shared/grafana-schema"


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_alerts_fire_when_they_should_and_not_otherwise():
    done = subprocess.run(
        ["promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml")], capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif(not SCHEMAS.exists(), reason="needs Grafana's JSON schemas")
def test_dashboards_fit_grafana_s_schemas():
    def validate(document, schema, definition):
        definitions = json.loads((SCHEMAS / f"{schema}.jsonschema.json").read_text())["definitions"]
        jsonschema.Draft7Validator({"definitions": definitions, "$ref": f"#/definitions/{definition}"}).validate(
            document
        )

    assert len(DASHBOARDS) == 2
    for path in DASHBOARDS:
        validate(json.loads(path.read_text()), "dashboard", "Dashboard")
    for panel in PANELS:
        validate(panel["options"], "timeseries", "Options")
        for target in panel["targets"]:
            validate(target, "prometheus", "Dataquery")


@pytest.mark.skipif(not shutil.which("prometheus"), reason="needs Prometheus")
def test_a_local_run_feeds_every_panel_and_can_be_watched(tmp_path, start):
    run, address = tmp_path / "run", f"127.0.0.1:{free_port()}"
    train = start("train", "mario-1-1,1-3", "--run", run)
    wait_for((run / "prometheus/targets.json").exists)
    options = [f"--config.file={run}/prometheus/prometheus.yml", f"--web.listen-address={address}"]
    with subprocess.Popen(["prometheus", *options], cwd=tmp_path, stderr=subprocess.DEVNULL) as prometheus:
        try:
            wait_for(lambda: arcadeq_json("status", run)["bottleneck"])
            arcadeq("watch", run, "--record", tmp_path / "live.mp4", "--seconds=1")
            wait_for(lambda: not queries_without_data(address))
            [clear_rates] = [panel["targets"][0]["expr"] for panel in PANELS if panel["title"] == "Clear rate"]
            wait_for(lambda: len(ask(address, clear_rates)) == 2 * 3)  # each lane's, in all and in each stage
        finally:
            prometheus.terminate()
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "live.mp4")[0] > 2
    train.send_signal(signal.SIGTERM)
    assert train.wait(60) == 0
