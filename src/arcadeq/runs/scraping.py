"""Lets a Prometheus on this machine find a run's services, whose ports change at each start."""

import json
from collections.abc import Iterable
from pathlib import Path

from arcadeq.runs.files import replace
from arcadeq.v1.learner_pb2 import Member

_CONFIG = """\
global:
  scrape_interval: 5s
scrape_configs:
  - job_name: arcadeq
    file_sd_configs:
      - files: [targets.json]
"""


class ScrapeConfig:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        replace(folder / "prometheus.yml", _CONFIG)
        self._path, self._written = folder / "targets.json", ""

    def follow(self, members: Iterable[Member]) -> None:
        """The labels are those that the cluster's Prometheus gives, so the same dashboards work."""
        targets = [
            {"targets": [member.metrics_address], "labels": {"service": member.role, "pod": member.identity.name}}
            for member in members
        ]
        if (text := json.dumps(targets)) != self._written:
            replace(self._path, text)
            self._written = text
