"""PNG, JPEG, JPEG 2000, TIFF, BMP, WebP and GIF."""

import io
import logging
import warnings
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tifffile import TiffFile, TiffPage

from covidviz.errors import CovidvizError
from covidviz.scans import jpeg
from covidviz.scans.colour import is_false_colour
from covidviz.scans.files import File, decoding
from covidviz.scans.limits import MAX_PIXELS, check_pixels
from covidviz.scans.scan import Grey, Scan
from covidviz.scans.windows import to_grey

_FORMATS = ("PNG", "JPEG", "JPEG2000", "TIFF", "BMP", "WEBP", "GIF")

# Of odd metadata, of damage that gets a message, and of sizes that our own limit covers.
warnings.filterwarnings("ignore", module="PIL")
logging.getLogger("tifffile").disabled = True
logging.getLogger("PIL").addHandler(logging.NullHandler())
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_picture(file: File) -> Scan:
    """The first image of a file, in grey and the right way up."""
    with decoding("image"), file.open() as stream:
        content, pages = stream.read(), 1
        if content.startswith((b"II", b"MM")):
            values, pages = _read_tiff(content)
        elif content.startswith(b"\x89PNG") and content[24] > 8 and content[25]:  # deep colour
            _open(io.BytesIO(content)).verify()  # or libpng would print its own complaint
            values = _read_with_opencv(content)
        else:
            values = _read_with_pillow(content)
        pixels, false_colour = as_grey(values)
    notes = (f"Only the first of this file's {pages} pages was read.",) if pages > 1 else ()
    return Scan(file.name, pixels, notes=notes, false_colour=false_colour)


def picture_size(file: File) -> tuple[int, int] | None:
    """From the header alone. None if that can't be read."""
    try:
        with decoding("image"), file.open() as stream:
            return _open(stream).size
    except CovidvizError:
        return None


def as_grey(values: NDArray[Any]) -> tuple[Grey, bool]:
    """Grey levels from grey or RGB values of any depth, and whether they were in false colour."""
    if values.dtype == np.uint8:
        if values.ndim == 2:
            return values, False
        return np.asarray(Image.fromarray(values).convert("L")), is_false_colour(values)
    values = np.nan_to_num(values, posinf=0, neginf=0)
    if values.ndim == 2:
        return to_grey(values), False
    grey = cv2.cvtColor(values[..., :3].astype(np.float32), cv2.COLOR_RGB2GRAY).round(5)
    return to_grey(grey), is_false_colour(to_grey(values[::4, ::4, :3]))


def as_png(pixels: Grey) -> bytes:
    """Grey or RGB pixels as a PNG file."""
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", compress_level=1)
    return content.getvalue()


def check_tiff_page(page: TiffPage) -> None:
    """Refuse a page that is too large, or that ends beyond its file."""
    check_pixels(page.imagewidth, page.imagelength)
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends) > page.parent.filehandle.size:
        raise CovidvizError(jpeg.INCOMPLETE)


def _read_tiff(content: bytes) -> tuple[NDArray[Any], int]:
    with TiffFile(io.BytesIO(content)) as tiff:
        first, pages = tiff.pages.first, len(tiff.pages)
        check_tiff_page(first)
        if first.dtype == np.float16:  # which neither of the others reads
            return first.asarray().astype(np.float32), pages
    return (_read_with_opencv if first.bitspersample > 8 else _read_with_pillow)(content), pages


def _read_with_opencv(content: bytes) -> NDArray[Any]:
    """Pillow drops deep colour's low byte, and can't open every depth of TIFF."""
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    values = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if values is None:
        raise ValueError("OpenCV could not decode the image")
    return values[..., 2::-1] if values.ndim == 3 else values


def _read_with_pillow(content: bytes) -> NDArray[Any]:
    is_jpeg = content.startswith(b"\xff\xd8")
    if is_jpeg:
        jpeg.check_supported(content)
    image = _open(io.BytesIO(content))
    if is_jpeg:
        jpeg.check_whole(content)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # deep grey
        return np.asarray(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def _open(stream: IO[bytes]) -> Image.Image:
    try:
        image = Image.open(stream, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise CovidvizError(
            f"This image is larger than the limit of {MAX_PIXELS // 10**6} megapixels."
        ) from None
    check_pixels(*image.size)
    return image
