"""`python -m benchmarks [PART...]`. Close other programs first."""

import sys

import torch

from benchmarks import commands, memory, pages, precision, prediction, robustness, studies, training
from covidviz.training.devices import choose_device, describe_device

PARTS = {
    "prediction": prediction,
    "training": training,
    "pages": pages,
    "commands": commands,
    "memory": memory,
    "precision": precision,
    "robustness": robustness,
    "studies": studies,
}

print(
    f"{describe_device(choose_device())}, {torch.get_num_threads()} threads, torch "
    f"{torch.__version__}, {torch.backends.cpu.get_cpu_capability()}"
)
for name in sys.argv[1:] or ["prediction", "training"]:
    PARTS[name].run()
