from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data

from benchmarks.files import dicom, entry, picture
from covidviz.diagnosis.diagnose import diagnose
from covidviz.scans.loader import open_paths
from covidviz.scans.windows import SOFT_TISSUE_WINDOW, apply_window

NOISE = np.random.default_rng(0).integers(256, size=(300, 300), dtype=np.uint8)
WRONG = {
    "blank": lambda film, ct: picture(np.full((300, 300), 120, np.uint8)),
    "too small": lambda film, ct: picture(film[::20, ::20].copy()),
    "not look like a chest": lambda film, ct: picture(NOISE),
    "MR image": lambda film, ct: dicom(film, Modality="MR"),
    "false colour": lambda film, ct: picture(cv2.applyColorMap(film, cv2.COLORMAP_JET)),
    "several films": lambda film, ct: picture(np.hstack([film, film])),
    "Bring each as": lambda film, ct: picture(np.block([[film, film], [film, film]])),
    "Part of the lungs is missing": lambda film, ct: picture(film[:330]),
    "Turn it upright": lambda film, ct: picture(np.rot90(film).copy()),
    "lung window": lambda film, ct: picture(apply_window(ct, SOFT_TISSUE_WINDOW)),
}


@pytest.mark.parametrize("reason", WRONG)
def test_a_wrong_picture_is_refused_by_name_but_still_has_a_square(reason, film, ct):
    found = diagnose(entry(WRONG[reason](film.pixels, ct.hounsfield)))
    assert found.status == "refused" and reason in found.reason and not found.answers
    assert found.inspection.square.shape == (224, 224)


def test_no_photo_is_read_or_taken_for_a_chest_from_another_side():
    folder = Path(skimage.data.__file__).parent
    photos = open_paths(x for x in folder.iterdir() if x.suffix in (".png", ".jpg")).entries
    assert len(photos) > 15
    for photo in photos:
        found = diagnose(entry(picture(photo.load().pixels)))  # in grey, which is harder
        assert found.status == "refused" and "looks like" not in found.reason, photo.name


def test_an_x_ray_is_not_forced_through_the_ct_models(film):
    assert "looks like a chest X-ray" in diagnose(entry(picture(film.pixels)), modality="ct").reason


def test_a_film_is_found_in_a_screenshot_and_reads_as_it_does_alone(film):
    screen = np.full((800, 1300), 12, np.uint8)
    screen[:50], screen[50:, 1080:] = 75, 48
    for top in range(80, 700, 40):
        cv2.putText(screen, "Series 2  PA", (1095, top), 0, 0.5, 220, 1)
    screen[120:720, 260:860] = film.pixels
    alone, found = (diagnose(entry(picture(x)), models=()) for x in (film.pixels, screen))
    assert found.inspection.cropped and "found inside" in found.notes[0]
    assert found.reading.score == pytest.approx(alone.reading.score, abs=0.05)
