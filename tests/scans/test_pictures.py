import io
import struct
import zipfile
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from benchmarks.files import dicom, entry, load, picture, zipped
from covidviz.errors import CovidvizError
from covidviz.scans.framing import to_square


def tiff(values):
    content = io.BytesIO()
    tifffile.imwrite(content, values)
    return content.getvalue()


def turned_with_exif(pixels, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return picture(np.rot90(pixels).copy(), kind, exif=exif)


EXACT = {
    "png": picture,
    "bmp": lambda x: picture(x, "BMP"),
    "tiff": lambda x: picture(x, "TIFF", compression="tiff_lzw"),
    "webp": lambda x: picture(x, "WEBP", lossless=True),
    **{
        mode: lambda x, m=mode: picture(Image.fromarray(x).convert(m))
        for mode in ("RGB", "RGBA", "LA", "P")
    },
    "cmyk": lambda x: picture(Image.fromarray(x).convert("CMYK"), "TIFF"),
    "exif": lambda x: turned_with_exif(x, "PNG"),
    "exif tiff": lambda x: turned_with_exif(x, "TIFF"),
    "exif 16-bit": lambda x: turned_with_exif(x.astype(np.uint16) * 257, "PNG"),
    "16-bit": lambda x: picture(x.astype(np.uint16) * 257),
    "12 in 16": lambda x: picture(x.astype(np.uint16) * 16),
    "8 in 16": lambda x: picture(x.astype(np.uint16), "TIFF"),
    "12 in 16, colour": lambda x: cv2.imencode(".png", np.dstack([x.astype(np.uint16) * 16] * 3))[
        1
    ].tobytes(),
    "float 0..1": lambda x: tiff(x.astype(np.float32) / 255),
    "float 0..255": lambda x: tiff(x.astype(np.float32)),
    "float16": lambda x: tiff((x / 255).astype(np.float16)),
    "jpeg 2000": lambda x: picture(x, "JPEG2000"),
    "16-bit jpeg 2000": lambda x: picture(x.astype(np.uint16) * 257, "JPEG2000"),
    "double": lambda x: tiff(x / 255),
    "32-bit": lambda x: tiff(x.astype(np.int32) * 257),
}


@pytest.mark.parametrize("way", EXACT)
def test_a_picture_keeps_its_grey_levels_however_it_is_saved(film, way):
    assert np.abs(load(EXACT[way](film.pixels)).pixels.astype(int) - film.pixels).max() <= 1


@pytest.mark.parametrize("name", ["scan", "SCAN.PNG", "scan.jpg", "radiografía del tórax.dcm"])
def test_the_name_does_not_matter(film, name):
    assert np.array_equal(entry(picture(film.pixels), name).load().pixels, film.pixels)


@pytest.mark.parametrize("level", [0, 255])
def test_margins_are_cut_exactly(film, level):
    framed = np.pad(film.pixels, ((40, 90), (300, 170)), constant_values=level)
    assert np.array_equal(to_square(framed), to_square(film.pixels))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7 and so on", "PDF"),
        (b"just some text", "not an image"),
        (picture(np.eye(99, dtype=np.uint8) * 99)[:80], "damaged"),
        (picture(np.eye(300, dtype=np.uint8) * 255, "JPEG")[:900], "damaged"),
        (picture(np.eye(300, dtype=np.uint16) * 999)[:200], "damaged"),
        (b"PK\x03\x04 broken", "zip is damaged"),
        (zlib.compress(b"text", wbits=31), "not a NIfTI"),
    ],
    ids=range(8),
)
def test_bad_files_name_their_cause(content, cause):
    with pytest.raises(CovidvizError, match=cause):
        load(content)


@pytest.mark.parametrize(("side", "depth"), [(11_000, 8), (60_000, 8), (11_000, 16)])
def test_an_oversized_picture_is_refused_from_its_header(side, depth):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, depth, 0, 0, 0, 0)
    small = picture(np.eye(4, dtype=np.uint8))
    with pytest.raises(CovidvizError, match="100 megapixels"):
        load(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40)),
    st.sampled_from(["PNG", "TIFF", "BMP"]),
)
def test_any_small_picture_comes_back_whole(pixels, kind):
    assert np.array_equal(load(picture(pixels, kind)).pixels, pixels)
    assert to_square(pixels).shape == (224, 224)


RAMP = (np.arange(1024) % 251).astype(np.uint8).reshape(32, 32)
WHOLE_FILES = [picture(RAMP, kind) for kind in ("PNG", "JPEG", "TIFF", "BMP")] + [dicom(RAMP)]


@given(st.sampled_from(WHOLE_FILES), st.data())
def test_a_damaged_file_loads_or_gives_a_plain_error(content, data):
    damaged = bytearray(content[: data.draw(st.integers(len(content) // 2, len(content)))])
    for place in data.draw(st.lists(st.integers(0, len(damaged) - 1), max_size=4)):
        damaged[place] = data.draw(st.integers(0, 255))
    try:
        pixels = load(bytes(damaged)).pixels
    except CovidvizError as error:
        assert str(error).endswith(".")
    else:
        assert pixels.ndim == 2 and pixels.dtype == np.uint8


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_deeper_copy_comes_back_exactly_whether_shifted_or_scaled(bits):
    ramp = np.arange(256, dtype=np.uint16).reshape(16, 16)
    for deep in (ramp << (bits - 8), np.rint(ramp * ((2**bits - 1) / 255)).astype(np.uint16)):
        assert (load(picture(deep)).pixels == ramp).all()


@pytest.mark.parametrize("end", [b"", b"\xff\xd9", bytes(30_000)], ids=["cut", "marker", "zeros"])
@pytest.mark.parametrize(
    "save",
    [
        lambda x: picture(x, "JPEG"),
        lambda x: picture(x, "JPEG", progressive=True),
        lambda x: picture(x, "JPEG", restart_marker_rows=1),
        lambda x: picture(x, "JPEG2000"),
        lambda x: picture(x.astype(np.uint16) * 257),
        lambda x: cv2.imencode(".png", np.dstack([x.astype(np.uint16) * 257] * 3))[1].tobytes(),
    ],
    ids=["jpeg", "progressive", "restarts", "jpeg 2000", "16-bit", "16-bit colour"],
)
def test_a_picture_that_ends_early_is_a_quiet_error(film, save, end, capfd):
    content = save(film.pixels[::4, ::4].copy())
    with pytest.raises(CovidvizError, match="incomplete"):
        load(content[: len(content) * 6 // 10] + end)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("method", ["STORED", "DEFLATED", "BZIP2", "LZMA", "ZSTANDARD"])
def test_a_zip_is_read_however_it_was_packed(method):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", getattr(zipfile, f"ZIP_{method}")) as archive:
        archive.writestr("ramp.png", picture(RAMP))
    assert np.array_equal(load(content.getvalue()).pixels, RAMP)


def test_what_is_not_supported_is_named():
    jpeg, deflate64 = picture(RAMP, "JPEG"), bytearray(zipped({"a": b"1"}))
    deflate64[8] = deflate64[deflate64.rfind(b"PK\1\2") + 10] = 9
    kinds = {
        "12-bit JPEG": jpeg.replace(b"\xff\xc0\0\x0b\x08", b"\xff\xc1\0\x0b\x0c"),
        "JPEG-LS": jpeg.replace(b"\xff\xc0", b"\xff\xf7"),
        "HEIC": b"\0\0\0\x18ftypheic" + bytes(99),
        "Deflate64": bytes(deflate64),
    }
    for kind, content in kinds.items():
        with pytest.raises(CovidvizError, match=f"{kind}.*isn't supported"):
            load(content)


def mapped(pixels, name):
    return cv2.applyColorMap(pixels, getattr(cv2, f"COLORMAP_{name}"))[..., ::-1].copy()


@pytest.mark.parametrize("name", ["JET", "TURBO", "VIRIDIS", "INFERNO", "HOT", "HSV", "CIVIDIS"])
def test_a_colour_map_is_false_colour(film, name):
    rgb = np.pad(mapped(film.pixels[::2, ::2], name), ((99, 99), (99, 99), (0, 0)))
    for content in (picture(rgb, "JPEG"), picture(rgb, "GIF"), dicom(rgb, photometric="RGB")):
        assert load(content).false_colour


def test_a_tint_or_coloured_marks_are_not_false_colour(film):
    grey = film.pixels[::2, ::2]
    marked = np.dstack([grey] * 3)
    cv2.arrowedLine(marked, (20, 20), (120, 120), (255, 0, 0), 8)
    cv2.putText(marked, "Opacity", (30, 250), 0, 1.5, (0, 255, 0), 3)
    tints = [(1.35, 1.2, 0.94), (0.5, 0.8, 1.2), (0.6, 1, 0.6)]
    tinted = [(grey[..., None] * tint).clip(0, 255).astype(np.uint8) for tint in tints]
    for rgb in (marked, mapped(grey, "BONE"), *tinted):
        assert not load(picture(rgb, "JPEG")).false_colour
