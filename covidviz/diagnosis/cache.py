"""Keeping what a model computed. Only datasets ask for it: an upload is never written anywhere."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from covidviz.models.checkpoints import Checkpoint
from covidviz.storage import cached_arrays

Arrays = Sequence[np.ndarray]


def computed(
    checkpoint: Checkpoint, inputs: Arrays, compute: Callable[[], Arrays], *, cache: bool
) -> Arrays:
    """What `compute` gives. With `cache`, it runs once for these weights and `inputs`."""
    if not cache:
        return compute()
    digest = hashlib.sha256(b"".join(array.tobytes() for array in inputs)).hexdigest()
    return cached_arrays(f"{checkpoint.folder.name}-{checkpoint.digest}", digest, compute)
