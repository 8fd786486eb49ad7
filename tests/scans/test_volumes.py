import io
import zlib

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from PIL import Image

from benchmarks.files import entry, opened, picture, zipped
from covidviz.errors import CovidvizError
from covidviz.scans.loader import open_paths
from covidviz.scans.windows import SOFT_TISSUE_WINDOW, apply_window

AFFINE = np.diag([-4, -4, -9, 1])


@pytest.fixture(scope="module")
def chest(phantom):
    return phantom.hounsfield[::7, ::3, ::3]


def shown(series, what="hounsfield"):
    return np.array([getattr(one.load(), what) for one in series.slices])


def nifti(volume, affine=AFFINE):
    return nibabel.Nifti1Image(volume, affine).to_bytes()


def metaimage(volume, data="LOCAL", **fields):
    header = {
        "ObjectType": "Image",
        "NDims": 3,
        "DimSize": " ".join(map(str, volume.shape[::-1])),
        "TransformMatrix": "1 0 0 0 1 0 0 0 -1",
        "ElementSpacing": "4 4 9",
        "ElementType": "MET_SHORT",
    }
    lines = header | fields | {"ElementDataFile": data}
    return "".join(f"{key} = {value}\n" for key, value in lines.items()).encode()


def as_nrrd(volume, encoding):
    content = io.BytesIO()
    space = {"space": "left-posterior-superior", "space directions": np.diag([4, 4, -9])}
    nrrd.write(content, volume.T, space | {"encoding": encoding}, compression_level=1)
    return content.getvalue()


FORMATS = {
    "nrrd": lambda x: as_nrrd(x.astype(">i2"), "raw"),
    "nrrd, gzip": lambda x: as_nrrd(x.astype("f4"), "gzip"),
    "nrrd, bzip2": lambda x: as_nrrd(x, "bzip2"),
    "mha": lambda x: metaimage(x) + x.tobytes(),
    "mha, compressed": lambda x: metaimage(x, CompressedData=True) + zlib.compress(x.tobytes()),
    "mhd": lambda x: zipped({"a.mhd": metaimage(x, "a.raw"), "a.raw": x.tobytes()}),
    "stored values": lambda x: nifti(x.T + 1024),
    "stored unsigned": lambda x: nifti((x.T.astype(int) + 32768).astype("u2")),
}


@pytest.mark.parametrize("way", FORMATS)
def test_a_volume_is_the_same_in_any_format(chest, way):
    series = entry(FORMATS[way](chest))
    assert np.array_equal(shown(series), chest)
    assert series.geometry.spacing == (4, 4) and series.geometry.positions[:2] == (0, 9)
    with pytest.raises(CovidvizError, match="incomplete"):
        cut = entry(FORMATS[way](chest)[:-2000])
        getattr(cut, "slices", [cut])[0].load()


def test_padding_does_not_pass_for_air(chest):
    stored = chest + 1024
    stored[:, :12] = -2000
    assert np.array_equal(shown(entry(nifti(stored.T)))[:, 12:], chest[:, 12:])


def test_a_volume_on_an_unknown_scale_is_refused(chest):
    noise = np.random.default_rng(0).uniform(0, 99, chest.shape)
    with pytest.raises(CovidvizError, match="no Hounsfield values"):
        shown(entry(nifti(((chest + 1000) * 7.0 + noise).T)))


@pytest.mark.parametrize("white", [1, 255, 4095])
def test_a_windowed_volume_stays_grey(chest, white):
    grey = apply_window(chest, SOFT_TISSUE_WINDOW)
    series = entry(nifti(grey.T / 255 * white))
    assert np.array_equal(shown(series, "pixels"), grey)
    assert series.slices[0].load().hounsfield is None


@pytest.mark.parametrize("affine", [np.eye(4), np.diag([-1, -1, 1, 1]), None])
@pytest.mark.parametrize(
    "store",
    [np.transpose, np.array, lambda x: x[::-1, ::-1].T, lambda x: x.transpose(1, 2, 0)[::-1]],
)
def test_without_an_affine_the_lungs_say_which_way_is_which(chest, store, affine):
    series = entry(nifti(store(chest), affine))
    assert series.geometry is None and np.array_equal(shown(series), chest)
    assert np.array_equal(series.grid.as_stored(chest), store(chest))


def test_without_an_affine_the_heart_tells_left_from_right(data):
    (series,) = open_paths([data / "uploads/ct-series/normal"]).entries
    chest = np.array([one.load().hounsfield[::4, ::4] for one in series.slices[::2]])
    assert np.array_equal(shown(entry(nifti(np.flip(chest).T, None))), chest)


def test_a_header_reads_only_from_its_own_folder(chest, tmp_path):
    (inner := tmp_path / "inner").mkdir()
    (tmp_path / "a.raw").write_bytes(chest.tobytes())
    for folder in (tmp_path, inner):
        (folder / "a.mhd").write_bytes(metaimage(chest, tmp_path / "a.raw"))
    beside, elsewhere = open_paths([tmp_path / "a.mhd", inner / "a.mhd"]).entries
    assert np.array_equal(shown(beside), chest)
    with pytest.raises(CovidvizError, match="only a header"):
        elsewhere.load()
    found = opened({"a.raw": chest.tobytes(), "a.mhd": metaimage(chest, "a.raw")})
    assert len(found.entries) == 1 and not found.notes


def test_limits_are_checked_from_the_header(chest):
    headers = [
        metaimage(chest, DimSize="512 512 2001"),
        b"NRRD0004\ntype: short\ndimension: 3\nsizes: 9 9 2001\nendian: big\nencoding: gzip\n\n",
    ]
    for header in headers:
        with pytest.raises(CovidvizError, match="2,000"):
            entry(header).load()


def test_a_tiff_stack_is_a_study_from_the_head_down(chest):
    first, *rest = map(Image.fromarray, apply_window(chest[::-1]))
    lzw = picture(first, "TIFF", save_all=True, append_images=rest, compression="tiff_lzw")
    assert np.array_equal(shown(entry(lzw), "pixels"), apply_window(chest))
    tifffile.imwrite(deep := io.BytesIO(), chest)
    assert np.array_equal(shown(entry(deep.getvalue())), chest)
    two_views = picture(first, "TIFF", save_all=True, append_images=rest[:1])
    assert "first of this file's 2 pages" in entry(two_views).load().notes[0]
