"""Bootstrap intervals over patients, since scans of one patient are not independent."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from covidviz.metrics.figures import Array

_ROUNDS = 400


def resamples(patients: Array) -> Iterator[Array]:
    """Row numbers of the scans of patients drawn with replacement. The draws are fixed."""
    distinct, patient_numbers = np.unique(patients, return_inverse=True)
    random = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        times = random.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)))
        yield np.repeat(np.arange(len(patients)), times[patient_numbers])


def with_intervals(
    measure: Callable[[Array], Mapping[str, float]], patients: Array
) -> dict[str, dict[str, float]]:
    """Each figure that `measure` gives for a set of rows, with its 95% interval.

    Figures that are undefined are left out, and so is the interval of a single patient.
    """
    values = measure(np.arange(len(patients)))
    figures = {name: {"value": value} for name, value in values.items() if not math.isnan(value)}
    if len(np.unique(patients)) > 1:
        rounds = [measure(rows) for rows in resamples(patients)]
        for name, figure in figures.items():
            low, high = np.nanpercentile([one.get(name, math.nan) for one in rounds], [2.5, 97.5])
            figure |= {"low": low, "high": high}
    return {
        name: {key: round(float(value), 4) for key, value in figure.items()}
        for name, figure in figures.items()
    }
