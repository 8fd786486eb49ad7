"""The Prewitt edge map of Saha et al."""

import cv2
import numpy as np

from covidviz.scans.scan import Floats, Grey

_DIFFERENCE = np.array([-1, 0, 1], np.float32)
_SUM = np.ones(3, np.float32)
_STRIP_PIXELS = 2**17  # a large film goes in strips, so that its floats stay in the CPU's cache


def prewitt_responses(pixels: Grey) -> tuple[Floats, Floats]:
    """Change in brightness to the right and downwards. Each 3 x 3 kernel is two 1-D filters."""
    rightwards = cv2.sepFilter2D(pixels, cv2.CV_32F, _DIFFERENCE, _SUM)
    downwards = cv2.sepFilter2D(pixels, cv2.CV_32F, _SUM, _DIFFERENCE)
    return np.asarray(rightwards), np.asarray(downwards)


def edge_map(pixels: Grey) -> Grey:
    """The gradient's magnitude, rounded and clipped to 0..255, and zero on the border."""
    edges = np.zeros(pixels.shape, np.uint8)
    rows = max(_STRIP_PIXELS // pixels.shape[1], 8)
    for top in range(0, len(pixels) - 2, rows):
        strip = pixels[top : top + rows + 2]
        magnitude = cv2.convertScaleAbs(cv2.magnitude(*prewitt_responses(strip)))
        edges[top + 1 : top + len(strip) - 1] = magnitude[1:-1]
    edges[:, [0, -1]] = 0
    return edges
