"""Writes the Grafana dashboards in k8s/monitoring, or into the folder given."""

import json
import sys
from pathlib import Path

SOURCE = {"type": "prometheus", "uid": "prometheus"}
WINDOW = "[$__rate_interval]"

# A panel is its title, its unit, and its queries by legend.
LEARNING = [
    ("Return", "short", {"{{lane}}": "max by (lane) (arcadeq_return)"}),
    (
        "Clear rate",
        "percentunit",
        {"{{lane}} {{stage}}": "max by (lane, stage) (arcadeq_clear_rate or arcadeq_stage_clear_rate)"},
    ),
    ("Progress along the stage (Mario)", "none", {"{{lane}}": "max by (lane) (arcadeq_x_position)"}),
    ("Budget spent", "percentunit", {"spent": "max(arcadeq_budget_spent)"}),
    ("Loss", "none", {"loss": "max(arcadeq_loss)"}),
    ("Q-values", "none", {"mean of the actions taken": "max(arcadeq_mean_q)"}),
    (
        "Exploration (ε)",
        "percentunit",
        {"highest": 'max(arcadeq_epsilon{lane="highest"})', "lowest": 'min(arcadeq_epsilon{lane="lowest"})'},
    ),
    ("Steps and episodes", "short", {"steps": "max(arcadeq_steps_total)", "episodes": "max(arcadeq_episodes_total)"}),
]
PIPELINE = [
    (
        "Env servers: steps",
        "cps",
        {
            "all": f"sum(rate(arcadeq_env_steps_total{WINDOW}))",
            "{{pod}}": f"sum by (pod) (rate(arcadeq_env_steps_total{WINDOW}))",
            "lost": f"sum(rate(arcadeq_lost_steps_total{WINDOW}))",
        },
    ),
    ("Policy: actions", "cps", {"{{pod}} {{caller}}": f"rate(arcadeq_policy_actions_total{WINDOW})"}),
    ("Replay: transitions", "cps", {"{{pod}} {{event}}": f"rate(arcadeq_replay_transitions_total{WINDOW})"}),
    ("Learner: updates", "cps", {"updates": f"sum(rate(arcadeq_updates_total{WINDOW}))"}),
    ("Replay fill", "percentunit", {"{{pod}}": "arcadeq_replay_size / arcadeq_replay_capacity"}),
    ("Replay age", "s", {"{{pod}}": "arcadeq_replay_age_seconds"}),
    (
        "Weight staleness, in updates",
        "none",
        # Versions jump at a restart, and pods are scraped at different moments.
        {
            legend: f"clamp(scalar(max(arcadeq_weights_version)) - (arcadeq_{service}_weights_version > 0), 0, 10000)"
            for legend, service in (("{{pod}}", "policy"), ("chunks at {{pod}}", "replay"))
        },
    ),
    (
        "Latency, 99th percentile",
        "s",
        {
            "{{service}} {{operation}}": "histogram_quantile(0.99, "
            f"sum by (le, service, operation) (rate(arcadeq_latency_seconds_bucket{WINDOW})))"
        },
    ),
    (
        "Who waits for whom",
        "percentunit",
        {"{{service}} for {{cause}}": f"avg by (service, cause) (rate(arcadeq_waiting_seconds_total{WINDOW}))"},
    ),
    ("Cores in use", "none", {"{{pod}}": f'rate(process_cpu_seconds_total{{job="arcadeq"}}{WINDOW})'}),
]


def panel(index, title, unit, queries):
    return {
        "id": index + 1,
        "type": "timeseries",
        "title": title,
        "datasource": SOURCE,
        "gridPos": {"x": 12 * (index % 2), "y": 8 * (index // 2), "w": 12, "h": 8},
        "fieldConfig": {"defaults": {"unit": unit}, "overrides": []},
        "options": {
            "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []},
            "tooltip": {"mode": "multi", "sort": "desc"},
        },
        "targets": [
            {"refId": chr(ord("A") + number), "datasource": SOURCE, "expr": query, "legendFormat": legend}
            for number, (legend, query) in enumerate(queries.items())
        ],
    }


def dashboard(name, panels):
    return {
        "uid": f"arcadeq-{name}",
        "title": f"arcadeq: {name}",
        "schemaVersion": 41,
        "refresh": "10s",
        "time": {"from": "now-30m", "to": "now"},
        "templating": {"list": []},
        "annotations": {"list": []},
        "panels": [panel(index, *description) for index, description in enumerate(panels)],
    }


folder = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "k8s/monitoring/grafana/dashboards")
for name, panels in (("learning", LEARNING), ("pipeline", PIPELINE)):
    (folder / f"{name}.json").write_text(json.dumps(dashboard(name, panels), indent=1) + "\n")
