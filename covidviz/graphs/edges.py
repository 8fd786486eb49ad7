"""The Prewitt edge map of Saha et al."""

import cv2
import numpy as np

from covidviz.scans.scan import Floats, Grey

_DIFFERENCE = np.array([-1, 0, 1], np.float32)
_SUM = np.ones(3, np.float32)


def prewitt_responses(pixels: Grey) -> tuple[Floats, Floats]:
    """Change in brightness to the right and downwards. Each 3 x 3 kernel is two 1-D filters."""
    rightwards = cv2.sepFilter2D(pixels, cv2.CV_32F, _DIFFERENCE, _SUM)
    downwards = cv2.sepFilter2D(pixels, cv2.CV_32F, _SUM, _DIFFERENCE)
    return np.asarray(rightwards), np.asarray(downwards)


def edge_map(pixels: Grey) -> Grey:
    """The gradient's magnitude, rounded and clipped to 0..255, and zero on the border."""
    edges = np.asarray(cv2.convertScaleAbs(cv2.magnitude(*prewitt_responses(pixels))), np.uint8)
    edges[[0, -1], :] = 0
    edges[:, [0, -1]] = 0
    return edges
