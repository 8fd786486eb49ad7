"""Bootstrap intervals over patients, since scans of one patient are not independent."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from scipy.stats import beta

from covidviz.metrics.figures import Array, Share

_ROUNDS = 400


def resamples(patients: Array) -> Iterator[Array]:
    """Row numbers of the scans of patients drawn with replacement. The draws are fixed."""
    distinct, patient_numbers = np.unique(patients, return_inverse=True)
    random = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        times = random.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)))
        yield np.repeat(np.arange(len(patients)), times[patient_numbers])


def exact_interval(value: float, count: float) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval for a share of `count` independent cases."""
    hits, misses = value * count, (1 - value) * count
    low = beta.ppf(0.025, hits, misses + 1) if hits > 0 else 0.0
    high = beta.ppf(0.975, hits + 1, misses) if misses > 0 else 1.0
    return float(low), float(high)


def with_intervals(
    measure: Callable[[Array], Mapping[str, float]], patients: Array
) -> dict[str, dict[str, float]]:
    """Each figure that `measure` gives for a set of rows, with its 95% interval.

    Figures that are undefined are left out, and so is the interval of a single patient.

    Resampling finds no more mistakes than there are, so it is too sure of a share near 0 or 1. A
    share therefore gets the exact interval for its effective number of cases: the number that
    the resampled variance implies or, where nothing varies, the patients that it rests on.
    """
    values = measure(np.arange(len(patients)))
    figures = {name: {"value": value} for name, value in values.items() if not math.isnan(value)}
    shuffled = np.random.default_rng(0).permutation(len(patients))
    one_each = shuffled[np.unique(patients[shuffled], return_index=True)[1]]
    if len(one_each) > 1:
        rounds = [measure(rows) for rows in resamples(patients)]
        by_patient = measure(one_each)
        for name, figure in figures.items():
            value, drawn = values[name], [one.get(name, math.nan) for one in rounds]
            low, high = np.nanpercentile(drawn, [2.5, 97.5])
            if isinstance(value, Share) or low == high in (0, 1):
                if low < high and 0 < value < 1:
                    count = value * (1 - value) / np.nanvar(drawn)
                elif isinstance(value, Share):
                    count = max(getattr(by_patient.get(name), "count", 1), 1)
                else:
                    count = len(one_each)
                low, high = exact_interval(value, count)
            figure |= {"low": low, "high": high}
    return {
        name: {key: round(float(value), 4) for key, value in figure.items()}
        for name, figure in figures.items()
    }
