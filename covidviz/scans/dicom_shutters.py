"""Display shutters: the part of a film that a viewer shows, without the collimator's glare."""

import cv2
import numpy as np
from pydicom import Dataset

from covidviz.scans import dicom_header as header
from covidviz.scans.scan import Mask

_EDGES = ("UpperHorizontal", "LowerHorizontal", "LeftVertical", "RightVertical")
_LEAST_OPEN_SHARE = 0.01  # below this, the tags were filled with placeholders


def shutter_opening(dataset: Dataset, frame: int, shape: tuple[int, ...]) -> Mask | None:
    """What all of the shutters leave open. The tags count from 1, and give the row first."""
    tags = header.frame_attributes(dataset, frame, "FrameDisplayShutterSequence")
    shapes = header.code(tags, "ShutterShape")
    if not shapes:
        return None
    opening = np.ones(shape, bool)
    rows, columns = np.ogrid[1 : shape[0] + 1, 1 : shape[1] + 1]

    top, bottom, left, right = (header.number(tags, f"Shutter{edge}Edge") for edge in _EDGES)
    if "RECTANGULAR" in shapes:
        opening &= (rows >= (top or 0)) & (rows <= (bottom or np.inf))
        opening &= (columns >= (left or 0)) & (columns <= (right or np.inf))

    centre = header.numbers(tags, "CenterOfCircularShutter", 2)
    radius = header.number(tags, "RadiusOfCircularShutter")
    if "CIRCULAR" in shapes and centre is not None and radius:
        opening &= (columns - centre[1]) ** 2 <= radius**2 - (rows - centre[0]) ** 2

    vertices = header.numbers(tags, "VerticesOfThePolygonalShutter")
    if "POLYGONAL" in shapes and vertices is not None and len(vertices) % 2 == 0:
        corners = (vertices.reshape(-1, 2)[:, ::-1] - 1).astype(np.int32)
        opening &= cv2.fillPoly(np.zeros(shape, np.uint8), [corners], (1,)) > 0

    return opening if opening.mean() >= _LEAST_OPEN_SHARE else None
