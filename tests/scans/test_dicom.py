import io

import numpy as np
import pytest
from pydicom import Dataset, dcmread, uid
from pydicom.encaps import get_frame

from benchmarks.files import (
    SECRETS,
    baseline_jpeg,
    ct_dataset,
    ct_dicom,
    dataset,
    dicom,
    encapsulated,
    load,
    picture,
    saved,
    transcoded,
)
from covidviz.errors import CovidvizError
from covidviz.scans.windows import apply_window


def deep(pixels):
    return np.rint(pixels * (4095 / 255)).astype(np.uint16)


def table(values, bits, kind=np.uint16):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(values), 0, bits])
    item.add_new("LUTData", "OW", np.asarray(values, kind).tobytes())
    return [item]


def bare(pixels):
    found, content = dataset(pixels), io.BytesIO()
    del found.file_meta
    found.save_as(content, implicit_vr=True)
    return content.getvalue()


def with_syntax(found, syntax):
    found.file_meta.TransferSyntaxUID = syntax
    return saved(found)


def in_glare(pixels):
    return dicom(
        np.pad(deep(pixels), ((10, 30), (20, 5)), constant_values=4000),
        bits=12,
        ShutterShape="RECTANGULAR",
        ShutterUpperHorizontalEdge=11,
        ShutterLowerHorizontalEdge=10 + pixels.shape[0],
        ShutterLeftVerticalEdge=21,
        ShutterRightVerticalEdge=20 + pixels.shape[1],
    )


FULL_WINDOW = {"WindowCenter": 2048, "WindowWidth": 4096}
FILMS = {
    "8-bit": dicom,
    "secondary capture": lambda x: dicom(x, Modality="OT"),
    "12-bit, no window": lambda x: dicom(deep(x), bits=12, Modality="CR"),
    "windows": lambda x: dicom(
        x.astype(np.uint16) * 4 + 1000, WindowCenter=[1510, 9], WindowWidth=[1021, 9]
    ),
    "monochrome1": lambda x: dicom(
        4095 - deep(x), bits=12, photometric="MONOCHROME1", **FULL_WINDOW
    ),
    "signed, rescaled": lambda x: dicom(
        (deep(x) // 2).astype(np.int16) - 1500, RescaleSlope=2, RescaleIntercept=3000, **FULL_WINDOW
    ),
    "voi lut": lambda x: dicom(255 - x, VOILUTSequence=table(deep(np.arange(255, -1, -1)), 12)),
    "modality lut": lambda x: dicom(
        255 - x, ModalityLUTSequence=table(deep(np.arange(255, -1, -1)), 16), **FULL_WINDOW
    ),
    "8-bit voi lut": lambda x: dicom(
        deep(x), bits=12, VOILUTSequence=table(np.arange(4096) // 16, 8)
    ),
    "packed 8-bit voi lut": lambda x: dicom(
        deep(x), bits=12, VOILUTSequence=table(np.arange(4096) // 16, 8, np.uint8)
    ),
    "empty tags": lambda x: dicom(
        deep(x), bits=12, RescaleSlope=None, RescaleIntercept=None, PixelSpacing=["", ""]
    ),
    "rectangular shutter": in_glare,
    "colour": lambda x: dicom(np.dstack([x] * 3), photometric="RGB"),
    "no preamble": lambda x: dicom(x)[132:],
    "no file meta": bare,
    "deflated": lambda x: with_syntax(dataset(x), uid.DeflatedExplicitVRLittleEndian),
}


@pytest.mark.parametrize("way", FILMS)
def test_a_film_keeps_its_grey_levels(film, way):
    assert np.abs(load(FILMS[way](film.pixels)).pixels.astype(int) - film.pixels).max() <= 1


def test_baseline_jpeg(film):
    assert np.abs(load(baseline_jpeg(film.pixels)).pixels.astype(int) - film.pixels).mean() < 1


@pytest.mark.parametrize(
    "syntax", [uid.RLELossless, uid.JPEG2000Lossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless]
)
def test_lossless_compression(ct, syntax, tmp_path):
    found = ct_dataset(ct.hounsfield, SOPClassUID=uid.CTImageStorage)
    if syntax in (uid.RLELossless, uid.JPEG2000Lossless):
        found.compress(syntax)
        content = saved(found)
    else:
        content = transcoded(saved(found), syntax, tmp_path)
    assert syntax.encode() in content
    assert np.array_equal(load(content).hounsfield, ct.hounsfield.clip(-1024))


@pytest.mark.parametrize("syntax", [uid.JPEGLosslessSV1, uid.JPEGLSLossless])
def test_a_damaged_jpeg_header_never_ends_the_process(ct, syntax, tmp_path):
    small = ct_dicom(ct.hounsfield[::8, ::8], SOPClassUID=uid.CTImageStorage)
    content = transcoded(small, syntax, tmp_path)
    start, errors = content.index(b"\xff\xd8\xff"), 0
    for place in range(start, start + 16):
        try:
            load(content[:place] + b"\x07" + content[place + 1 :])
        except CovidvizError:
            errors += 1
    assert errors > 3
    assert load(content).pixels.shape == (64, 64)


def test_ct_goes_through_the_lung_window_whatever_the_file_names(ct):
    scan = load(ct_dicom(ct.hounsfield, WindowCenter=40, WindowWidth=400))
    assert scan.modality == "ct"
    assert np.array_equal(scan.pixels, apply_window(ct.hounsfield.clip(-1024)))


def test_padding_becomes_air(ct):
    stored = ct.hounsfield.copy()
    stored[:30] = -3000
    found = dataset(stored, Modality="CT", RescaleSlope=1, RescaleIntercept=0)
    found.add_new("PixelPaddingValue", "US", 2**16 - 3000)
    hounsfield = load(saved(found)).hounsfield
    assert (hounsfield[:30] == -1000).all() and np.array_equal(hounsfield[30:], stored[30:])


def test_a_prone_patient_is_turned_to_the_standard_view(ct):
    prone = ct_dicom(ct.hounsfield[::-1, ::-1], ImageOrientationPatient=[-1, 0, 0, 0, -1, 0])
    assert np.array_equal(load(prone).pixels, load(ct_dicom(ct.hounsfield)).pixels)


def test_a_ct_screenshot_is_not_windowed_twice(ct):
    assert np.array_equal(load(dicom(ct.pixels, Modality="CT")).pixels, ct.pixels)


@pytest.mark.parametrize(
    ("tags", "seen"),
    [
        ({"Modality": "MR"}, "an MR image"),
        ({"BodyPartExamined": "KNEE"}, "a scan of the knee"),
        ({"ViewPosition": "LL"}, "a lateral view"),
        ({"Modality": "CT", "ImageOrientationPatient": [1, 0, 0, 0, 0, -1]}, "a coronal CT image"),
        ({"BodyPartExamined": "CHEST", "ViewPosition": "PA"}, None),
    ],
)
def test_the_header_gives_away_other_scans(film, tags, seen):
    assert load(dicom(film.pixels, **tags)).objection == seen


def test_bad_dicom_names_its_cause_and_no_patient(film):
    huge = dataset(film.pixels, Rows=20_000, Columns=20_000)
    causes = {
        "no pixels": dicom(),
        "report": dicom(Modality="SR"),
        "blank": dicom(np.full((80, 80), 7, np.uint8)),
        "damaged": dicom(film.pixels)[:9000],
        "100 megapixels": saved(huge),
        "2,000": dicom(film.pixels, NumberOfFrames=2001),
    }
    for cause, content in causes.items():
        with pytest.raises(CovidvizError, match=cause) as caught:
            load(content)
        assert not any(secret in str(caught.value) for secret in SECRETS.values())


def test_round_and_polygonal_shutters_leave_what_both_leave():
    scan = load(
        dicom(
            np.full((100, 120), 200, np.uint8) + np.eye(100, 120, dtype=np.uint8),
            WindowCenter=128,
            WindowWidth=256,
            ShutterShape=["CIRCULAR", "POLYGONAL"],
            CenterOfCircularShutter=[50, 70],
            RadiusOfCircularShutter=30,
            VerticesOfThePolygonalShutter=[1, 1, 1, 120, 50, 120, 50, 1],
        )
    )
    assert scan.pixels.shape == (31, 61)
    assert (scan.pixels > 0).sum() == pytest.approx(np.pi * 30**2 / 2, rel=0.03)
    assert scan.pixels[-1].all() and not scan.pixels[0, 0]


@pytest.mark.parametrize("end", [b"", b"\xff\xd9", bytes(30_000)], ids=["cut", "marker", "zeros"])
@pytest.mark.parametrize(
    "syntax", [uid.JPEGBaseline8Bit, uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless]
)
def test_a_stream_that_ends_early_is_a_quiet_error(film, syntax, end, tmp_path, capfd):
    pixels = film.pixels[::4, ::4].copy()
    if syntax == uid.JPEGBaseline8Bit:
        stream = picture(pixels, "JPEG")
    else:
        whole = transcoded(dicom(pixels), syntax, tmp_path)
        stream = get_frame(dcmread(io.BytesIO(whole)).PixelData, 0)
    assert load(encapsulated(dataset(pixels), syntax, stream)).pixels.shape == pixels.shape
    with pytest.raises(CovidvizError, match="incomplete"):
        load(encapsulated(dataset(pixels), syntax, stream[: len(stream) * 6 // 10] + end))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("syntax", "named"),
    [(uid.JPEGExtended12Bit, "12-bit JPEG"), (uid.MPEG2MPML, "MPEG2"), ("1.2.3.4", "unknown")],
)
def test_a_compression_that_is_not_supported_is_named(film, syntax, named):
    with pytest.raises(CovidvizError, match=f"{named}.*isn't supported"):
        load(encapsulated(dataset(deep(film.pixels), bits=12), syntax, b"data"))


@pytest.mark.parametrize("intercept", [None, 0])
def test_lost_rescale_tags_are_recovered_from_air_and_tissue(ct, intercept):
    scan = load(ct_dicom(ct.hounsfield, RescaleSlope=None, RescaleIntercept=intercept))
    assert np.array_equal(scan.hounsfield, ct.hounsfield.clip(-1024))
    assert "recovered" in scan.notes[0]


def test_a_ct_on_an_unknown_scale_is_refused(ct):
    with pytest.raises(CovidvizError, match="no Hounsfield values"):
        load(dicom(((ct.hounsfield + 1200) * 7).astype(np.uint16), Modality="CT"))


@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_a_deep_ct_screenshot_stays_grey(ct, white):
    scan = load(dicom((ct.pixels / 255 * white).astype(np.uint16), Modality="CT"))
    assert scan.hounsfield is None and np.abs(scan.pixels.astype(int) - ct.pixels).max() <= 1
