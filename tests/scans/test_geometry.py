import nibabel
import numpy as np
import pytest
from pydicom import Dataset, dcmread

from benchmarks.files import ct_dicom, dicom, entry, load, opened

VOLUME = np.arange(-1000, -1000 + 3 * 4 * 5, dtype=np.int16).reshape(3, 4, 5)
TILTED = [1, 0, 0, 0, 0.8, -0.6]


def series_of(heights=(0, 5, 10), **tags):
    tags = {"PixelSpacing": [0.5, 0.75], "SliceThickness": 1} | tags
    files = {str(z): ct_dicom(one, z, **tags) for z, one in zip(heights, VOLUME, strict=True)}
    (series,) = opened(files).entries
    return series


def shown(series):
    return np.array([one.load().hounsfield for one in series.slices])


def test_positions_count_and_thickness_does_not():
    series = series_of((0, 5, 15))
    assert series.geometry.positions == (0, 10, 15) and not series.grid.even
    assert series.geometry.spacing == series.slices[0].load().spacing == (0.5, 0.75)


def test_a_tilted_gantry_brings_slices_closer():
    assert series_of(ImageOrientationPatient=TILTED).geometry.positions == pytest.approx((0, 4, 8))


@pytest.mark.parametrize("tag", ["PixelSpacing", "ImagePositionPatient"])
def test_no_geometry_is_made_up(tag):
    assert series_of(**{tag: None}).geometry is None


@pytest.mark.parametrize(
    "cosines", [TILTED, [-1, 0, 0, 0, -1, 0], [0, 1, 0, -1, 0, 0], [0, -1, 0, 1, 0, 0]]
)
def test_what_is_shown_can_be_laid_back_over_the_files(cosines):
    series = series_of(ImageOrientationPatient=cosines)
    for one in series.slices:
        stored = dcmread(one.source.file.open()).pixel_array.astype(int) - 1024
        assert np.array_equal(one.source.turn.undo(one.load().hounsfield), stored)
    assert np.array_equal(series.grid.as_stored(shown(series)), VOLUME.T) and series.grid.even
    in_body = 4 * 0.75 * np.array(cosines[:3]) + 3 * 0.5 * np.array(cosines[3:]) + (0, 0, 10)
    assert (series.grid.affine @ (4, 3, 2, 1))[:3] == pytest.approx(in_body * (-1, -1, 1))
    again = entry(nibabel.Nifti1Image(VOLUME.T, series.grid.affine).to_bytes())
    assert np.array_equal(shown(again), shown(series))
    assert again.geometry.spacing == pytest.approx(series.geometry.spacing)
    assert again.geometry.positions == pytest.approx(series.geometry.positions)


def test_an_enhanced_file_has_its_geometry_in_functional_groups():
    def items(**tags):
        item = Dataset()
        item.update(tags)
        return [item]

    places = [items(ImagePositionPatient=[0, 0, z]) for z in (0, 3, 6)]
    content = ct_dicom(
        VOLUME,
        SharedFunctionalGroupsSequence=items(PixelMeasuresSequence=items(PixelSpacing=[1, 2])),
        PerFrameFunctionalGroupsSequence=[items(PlanePositionSequence=x)[0] for x in places],
    )
    series = entry(content)
    assert (series.geometry.spacing, series.geometry.positions) == ((1, 2), (0, 3, 6))
    assert [one.source.frame for one in series.slices] == [2, 1, 0]


def test_a_film_prefers_its_calibrated_spacing(film):
    detector = {"ImagerPixelSpacing": [0.2, 0.2]}
    assert load(dicom(film.pixels, **detector)).spacing == (0.2, 0.2)
    assert load(dicom(film.pixels, PixelSpacing=[0.18, 0.18], **detector)).spacing == (0.18, 0.18)


def test_nifti_in_metres():
    image = nibabel.Nifti1Image(VOLUME.T, np.diag([0.0005, 0.00075, 0.004, 1]))
    image.header.set_xyzt_units("meter")
    series = entry(image.to_bytes())
    assert series.geometry.spacing == pytest.approx((0.75, 0.5))
    assert series.geometry.positions == pytest.approx((0, 4, 8))
    assert np.array_equal(series.grid.as_stored(shown(series)), VOLUME.T)


def test_the_phantoms_masks_and_geometry_give_its_known_volumes(phantom):
    geometry = phantom.ct_series().geometry
    voxel_ml = np.prod(geometry.spacing) * np.diff(geometry.positions).mean() / 1000
    lungs, ground_glass = phantom.ct_masks()
    assert 3000 < phantom.lung_ml < 7000
    assert lungs.sum() * voxel_ml == pytest.approx(phantom.lung_ml, rel=0.02)
    assert ground_glass.sum() * voxel_ml == pytest.approx(phantom.ground_glass_ml, rel=0.05)
