"""What a run writes after each epoch, in order to resume from there on any device."""

import json
from collections import defaultdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from covidviz.models.hardware import memory_format
from covidviz.progress import notify
from covidviz.storage import write_atomically
from covidviz.training.steps import Learner

Epoch = dict[str, dict[str, float]]  # "train" and "val", each with its mean figures
Weights = dict[str, Tensor]


def save_state(path: Path, learner: Learner, history: list[Epoch], best: Weights) -> None:
    """Write the weights, the optimizer and the history as one file, whole or not at all."""
    moments = learner.optimizer.state_dict()["state"]
    groups = {"last": learner.network.state_dict(), "best": best, **moments}
    tensors = {
        f"{group}/{name}": tensor.cpu().contiguous()
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    records = {"history": json.dumps(history), "scaler": json.dumps(learner.scaler.state_dict())}
    write_atomically(path, save(tensors, records))


def resume_state(path: Path, learner: Learner) -> tuple[list[Epoch], Weights]:
    """Put `learner` where it was. Returns the history and the weights to keep, if there are any."""
    if not path.is_file():
        return [], {}
    groups: dict[str, Weights] = defaultdict(dict)
    # The fused optimizer needs its moments laid out in memory as the weights are.
    layout = memory_format(learner.network.device)
    try:
        with safe_open(path, "pt") as stored:
            records = stored.metadata()
            for key in stored.keys():  # noqa: SIM118
                group, name = key.split("/")
                # A copy, since Windows replaces no file that a tensor still maps.
                tensor = stored.get_tensor(key).clone()
                groups[group][name] = (
                    tensor.to(memory_format=layout) if tensor.ndim == 4 else tensor
                )
    except SafetensorError:
        notify("The run's saved state is damaged, so training starts over.")
        return [], {}
    learner.network.load_state_dict(groups.pop("last"))
    best = groups.pop("best")
    moments = {int(number): members for number, members in groups.items()}
    learner.optimizer.load_state_dict(learner.optimizer.state_dict() | {"state": moments})
    if scaler := json.loads(records.get("scaler", "{}")):
        learner.scaler.load_state_dict(scaler)
    return json.loads(records["history"]), best
