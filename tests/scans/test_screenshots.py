import cv2
import numpy as np
import pytest

from benchmarks.screens import THEMES, in_viewer, montage
from covidviz.scans.screenshots import film_boxes


@pytest.fixture(scope="module")
def scan(film):
    """Cut close and grainy, as real films are."""
    grain = np.random.default_rng(0).integers(0, 9, (500, 440))
    return (film.pixels[60:560, 80:520] * 0.9 + grain).astype(np.uint8)


def assert_found(pixels, boxes):
    def edges(boxes):
        found = [(rows.start, rows.stop, columns.start, columns.stop) for rows, columns in boxes]
        return np.array(sorted(found, key=lambda box: (round(box[0] / 99), box[2])))

    assert edges(film_boxes(pixels)) == pytest.approx(edges(boxes), abs=12)


@pytest.mark.parametrize("theme", [*THEMES, None])
def test_the_film_in_a_viewer_is_found_without_its_thumbnails(scan, theme):
    screen, box = in_viewer(scan, theme)
    assert_found(screen, [box])


@pytest.mark.parametrize("gap", [0, 12])
@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (2, 1), (2, 2), (1, 3)])
def test_each_panel_of_a_montage_is_found(scan, rows, columns, gap):
    views = [scan, scan.T, 255 - scan]
    assert_found(*montage([views[row : row + columns] for row in range(rows)], gap))


def test_an_ordinary_scan_has_no_boxes(film, ct, scan):
    marked = cv2.putText(scan.copy(), "PORTABLE AP", (20, 40), 0, 1, 255, 2)
    cv2.polylines(marked, [np.array([(220, 0), (226, 200), (260, 499)])], False, 255, 3)
    collimated = np.pad(scan, 70, constant_values=30)
    wide_margins = np.pad(scan, ((0, 0), (400, 400)))
    tiny, blank = scan[:9, :9], np.zeros((99, 300), np.uint8)
    for pixels in (
        film.pixels,
        ct.pixels,
        marked,
        collimated,
        wide_margins,
        scan[:250],
        tiny,
        blank,
    ):
        assert film_boxes(pixels) == []
