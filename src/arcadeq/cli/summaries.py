"""Reports as text for people."""

from collections import Counter
from typing import Any

from arcadeq.reports.tables import with_interval

_REMEDIES = {
    "env-server": "More env servers would speed it up.",
    "policy": "More policies would speed it up.",
    "replay": "More replay shards would speed it up.",
    "learner": "It needs more cores or a GPU; more env servers would only wait.",
}


def clock(seconds: float) -> str:
    hours, rest = divmod(round(seconds), 3600)
    return f"{hours}:{rest // 60:02}:{rest % 60:02}" if hours else f"{rest // 60}:{rest % 60:02}"


def describe_skill(mean_return: float | None, clear_rate: float | None) -> str:
    return "no episode yet" if mean_return is None else f"return {mean_return:,.1f}, {clear_rate:.0%} cleared"


def describe_status(status: dict[str, Any]) -> str:
    lines = [
        f"{status['game']}: {status['state']}, {status['budget_spent']:.0%} of its budget",
        f"  {status['steps']:,} steps, {status['updates']:,} updates and {status['episodes']:,} episodes"
        f" in {clock(status['seconds'])}",
        f"  exploring lanes: {describe_skill(status['recent_return'], status['recent_clear_rate'])}",
        f"  greedy lanes:    {describe_skill(status['greedy_return'], status['greedy_clear_rate'])}",
    ]
    for name, stage in status.get("stages", {}).items():
        lines.append(f"    {name + ':':<15}{describe_skill(stage['greedy_return'], stage['greedy_clear_rate'])}")
    if lost := status.get("lost_steps"):
        lines.append(f"  {lost:,} steps never reached a replay")
    if checkpoints := status.get("checkpoints"):
        lines.append(f"  checkpoints:     {', '.join(checkpoints)}")
    if status["bottleneck"]:
        lines.append(f"  bottleneck:      {status['bottleneck']}. {_REMEDIES[status['bottleneck']]}")
    for service in status["services"]:
        busy = "" if service["busy"] is None else f"  {service['busy']:.0%} busy"
        waiting = f"  waiting for {service['waiting_for']}" if service["waiting_for"] else ""
        lines.append(f"  {service['role']:<11}{service['address']}  {service['metrics']}{busy}{waiting}")
    return "\n".join(lines)


def describe_evaluation(report: dict[str, Any]) -> str:
    episodes = report["episodes"]
    endings = Counter(episode["ending"] for episode in episodes).most_common()
    interval = report["mean_return_interval"]
    low, high = report["clear_rate_interval"]
    return "\n".join(
        [
            f"{report['game']}: {len(episodes)} episodes, {report['distinct_trajectories']} of them distinct",
            f"  cleared  {report['clear_rate']:.0%} (95% interval {low:.0%} to {high:.0%})",
            f"  return   {report['mean_return']:,.1f}"
            + (f" (95% interval {interval[0]:,.1f} to {interval[1]:,.1f})" if interval else ""),
            f"  score    {report['mean_score']:,.1f}",
            f"  endings  {', '.join(f'{count} {ending}' for ending, count in endings)}",
            *(
                f"  {name}  {with_interval(stage, 'clear_rate', '.0%')} cleared, return {stage['mean_return']:,.1f}"
                for name, stage in report.get("stages", {}).items()
            ),
        ]
    )


def describe_episode(episode: dict[str, Any]) -> str:
    return (
        f"{episode['ending']} after {episode['steps']:,} steps: "
        f"return {episode['return']:,.1f}, score {episode['score']:,.0f}"
    )
