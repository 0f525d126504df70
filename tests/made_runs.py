"""Run folders made without training, by the learner's own writers."""

import safetensors.torch

from arcadeq.agent.hardware import choose_hardware
from arcadeq.agent.network import QNetwork
from arcadeq.runs.checkpoints import WEIGHTS, State
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.studies.campaign import Campaign, Row
from arcadeq.v1.learner_pb2 import Episode
from arcadeq_learner.episode_log import EpisodeLog
from rig import blueprint


def make_run(path, game="plane", values=None, returns=(), holding=None):
    """Episode n ends at step 10n and second n/2. `holding` names the action that its agent always takes."""
    plan, folder = blueprint(game, values), RunFolder(path)
    with folder.training(plan.settings):
        log = EpisodeLog(folder.episode_log, 0)
        for number, value in enumerate(returns, 1):
            episode = Episode(game_return=value, steps=10, ending="death")
            log.add(episode, Progress(episodes=number, steps=10 * number, seconds=number / 2))
    if holding:
        network = QNetwork(plan, choose_hardware(plan.settings.compute))
        weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
        weights["head.weight"].zero_()
        terms = weights["head.bias"].view(-1, plan.settings.agent.value_bins or 1)
        terms[plan.game.actions.index(holding) + plan.settings.agent.dueling, -1] = 1
        state = State(blueprint=plan, progress=Progress(), weights_version=1, episode_log_bytes=0)
        folder.checkpoints.save("latest", state, {WEIGHTS: safetensors.torch.save(weights)})
    return path


def made_campaign(path, clears):
    facts = {"steps": 500_000, "seconds": 9, "checked_rate": 0, "episodes": 100, "mean_x_pos": 9}
    rows = {stage: Row(**facts, clears=count, worst_spot="", buttons="") for stage, count in clears.items()}
    path.mkdir()
    Campaign(settings={}, rows=rows).write(path)
    return path
