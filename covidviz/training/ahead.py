"""Keeping a GPU fed: the graphs of the next batches are built while it works on this one."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from torch import Tensor

from covidviz.models.gin import GraphClassifier
from covidviz.models.network import Network

Batch = tuple[Tensor, Tensor]  # inputs and targets
_WORKERS = min(4, os.cpu_count() or 1)
_AHEAD = 4  # batches. It sets the order of the random draws, so it mustn't depend on the computer


def built_ahead(network: Network, batches: Iterable[Batch]) -> Iterator[Batch]:
    """The same batches. On the CPU, no core is idle to build ahead with."""
    if network.device.type == "cpu" or not isinstance(network, GraphClassifier):
        yield from batches
        return
    waiting: deque[Batch] = deque()
    with ThreadPoolExecutor(_WORKERS) as workers:
        for batch in batches:
            network.build_ahead(batch[0], workers)
            waiting.append(batch)
            if len(waiting) > _AHEAD:
                yield waiting.popleft()
        yield from waiting
