"""Rows kept in a temporary file, so that memory stays flat however large the dataset is."""

import tempfile
import weakref

import numpy as np
import torch
from torch import Tensor

from covidviz import settings

_GPU_SHARE = 0.25  # of its free memory


class DiskArray:
    """Not a memory map: on a full disk that kills the process, where a write raises an error."""

    def __init__(self) -> None:
        settings.home().mkdir(parents=True, exist_ok=True)  # the system's own may be in memory
        self._file = tempfile.TemporaryFile(dir=settings.home())  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._row = np.empty(0)
        self._count = 0
        self._on_gpu: Tensor | None = None

    def extend(self, rows: np.ndarray) -> None:
        self._file.write(rows.tobytes())
        self._row = rows[0].copy()
        self._count += len(rows)

    def take(self, numbers: Tensor, device: torch.device) -> Tensor:
        if device.type == "cuda" and self._on_gpu is None:
            room = torch.cuda.mem_get_info(device)[0] * _GPU_SHARE
            if self._count * self._row.nbytes < room:
                parts = torch.arange(self._count).split(256)
                self._on_gpu = torch.cat([self._read(part).to(device) for part in parts])
        return self._read(numbers).to(device) if self._on_gpu is None else self._on_gpu[numbers]

    def _read(self, numbers: Tensor) -> Tensor:
        rows = np.empty((len(numbers), *self._row.shape), self._row.dtype)
        for row, number in zip(rows, numbers.tolist(), strict=True):
            self._file.seek(number * row.nbytes)
            self._file.readinto(row.data)
        return torch.from_numpy(rows)
