"""Working through a batch in parts, once the device has run out of memory on the whole."""

from collections.abc import Callable

import torch
from torch import Tensor

from covidviz.errors import CovidvizError, is_out_of_memory
from covidviz.progress import notify


class Splitter:
    """It doubles the parts until they fit, and keeps that number for later batches."""

    def __init__(self, smallest: int = 1) -> None:
        self._smallest = smallest  # scans in a part
        self._parts = 1

    def map[Result](
        self,
        work: Callable[..., Result],
        *batch: Tensor,
        reset: Callable[[], object] = lambda: None,
    ) -> list[Result]:
        """`work` on each part of the batch's tensors. `reset` comes before each attempt."""
        most = max(1, len(batch[0]) // self._smallest)
        while True:
            parts = min(self._parts, most)
            reset()
            try:
                if parts == 1:
                    return [work(*batch)]
                split = (tensor.tensor_split(parts) for tensor in batch)
                return [work(*part) for part in zip(*split, strict=True)]
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if parts == most:
                    raise CovidvizError(
                        "The device ran out of memory, even on the smallest batch. Close other "
                        "programs, or train on the CPU."
                    ) from error
            # Only out here is the traceback gone, and with it the failed attempt's tensors.
            self._parts = 2 * parts
            notify("The device ran out of memory, so each batch now goes through it in parts.")

    def joined(self, work: Callable[[Tensor], Tensor], batch: Tensor) -> Tensor:
        """`work` on each part, with its results joined again."""
        results = self.map(work, batch)
        return torch.cat(results) if results[1:] else results[0]
