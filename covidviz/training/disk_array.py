"""Rows kept in a temporary file, so that memory stays flat however large the dataset is."""

import tempfile
import weakref

import numpy as np
import torch
from torch import Tensor

from covidviz import settings
from covidviz.errors import naming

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
        self._is_placed = False

    def extend(self, rows: np.ndarray) -> None:
        """Add rows, all of one shape and type, at the end."""
        with naming(settings.home() / "scratch"):
            self._file.write(rows.tobytes())
            self._file.flush()
        self._row = rows[0].copy()
        self._count += len(rows)

    def take(self, numbers: Tensor, device: torch.device) -> Tensor:
        """The rows with these numbers, on a device."""
        if not self._is_placed:
            self._on_gpu, self._is_placed = self._copy_to_gpu(device), True
        return self._read(numbers).to(device) if self._on_gpu is None else self._on_gpu[numbers]

    def _copy_to_gpu(self, device: torch.device) -> Tensor | None:
        """All rows, where the device has memory of its own and they leave most of it free."""
        memory = getattr(torch.get_device_module(device), "mem_get_info", None)
        if not memory or self._count * self._row.nbytes > memory(device)[0] * _GPU_SHARE:
            return None
        kind = torch.from_numpy(self._row).dtype
        rows = torch.empty(self._count, *self._row.shape, dtype=kind, device=device)
        for part, numbers in zip(
            rows.split(256), torch.arange(self._count).split(256), strict=True
        ):
            part.copy_(self._read(numbers))
        return rows

    def _read(self, numbers: Tensor) -> Tensor:
        rows = np.empty((len(numbers), *self._row.shape), self._row.dtype)
        for row, number in zip(rows, numbers.tolist(), strict=True):
            self._file.seek(number * row.nbytes)
            self._file.readinto(row.data)
        return torch.from_numpy(rows)
