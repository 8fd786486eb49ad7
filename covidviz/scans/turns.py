"""Turning an array by right angles, and turning it back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Turn:
    """From the order in which a file stores its axes to the one in which they are shown."""

    axes: tuple[int, ...]  # for each shown axis, the stored one
    flipped: tuple[int, ...] = ()  # the shown axes that run backwards

    def apply(self, stored: NDArray[Any]) -> NDArray[Any]:
        """A view of the array as it is shown."""
        return np.flip(stored.transpose(self.axes), self.flipped)

    def undo(self, shown: NDArray[Any]) -> NDArray[Any]:
        """A view of the array as it is stored."""
        return np.flip(shown, self.flipped).transpose(np.argsort(self.axes).tolist())


NO_TURN = Turn((0, 1))
