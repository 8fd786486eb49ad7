"""Perceptual hashes, which recognise a scan after resizing or recompression."""

import cv2
import numpy as np
from numpy.typing import NDArray

from covidviz.scans.framing import resize
from covidviz.scans.scan import Grey

SAME_PICTURE = 16  # differing bits at the most


def fingerprint(square: Grey) -> Grey:
    """256 bits in 32 bytes: which of the 16 x 16 lowest frequencies are above their median."""
    frequencies = cv2.dct(resize(square, 64, 64).astype(np.float32))[:16, :16]
    return np.packbits(frequencies > np.median(frequencies))


def differing_bits(one: Grey, others: Grey) -> NDArray[np.int16]:
    """Between one fingerprint and each of the others."""
    words = zip(one.view(np.uint64), others.view(np.uint64).T, strict=True)
    return np.sum([np.bitwise_count(column ^ word) for word, column in words], 0, np.int16)


def copy_pairs(fingerprints: Grey) -> NDArray[np.int64]:
    """(pairs, 2): each picture that repeats an earlier one, with the first few that it repeats."""
    pairs = [
        (earlier, number)
        for number, one in enumerate(fingerprints)
        for earlier in np.flatnonzero(differing_bits(one, fingerprints[:number]) <= SAME_PICTURE)[
            :4
        ]
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def seen_before(fingerprints: Grey, known: Grey) -> NDArray[np.bool_]:
    """For each fingerprint, whether its picture is among the `known`."""
    return np.array([(differing_bits(x, known) <= SAME_PICTURE).any() for x in fingerprints], bool)
