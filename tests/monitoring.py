"""The dashboards' queries, and asking a real Prometheus."""

import json
import urllib.parse
import urllib.request
from pathlib import Path

DASHBOARDS = sorted((Path(__file__).parents[1] / "k8s/monitoring/grafana/dashboards").glob("*.json"))
PANELS = [panel for path in DASHBOARDS for panel in json.loads(path.read_text())["panels"]]
QUERIES = [target["expr"].replace("$__rate_interval", "1m") for panel in PANELS for target in panel["targets"]]


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as response:
        return response.read().decode()


def ask(address, query):
    """The numbers that a query gives now."""
    answer = json.loads(fetch(f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': query})}"))
    return [float(series["value"][1]) for series in answer["data"]["result"] if series["value"][1] != "NaN"]


def queries_without_data(address):
    return [query for query in QUERIES if not ask(address, query)]
