"""PNG, JPEG, TIFF, BMP, WebP and GIF."""

import io
import warnings
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageOps
from tifffile import TiffFile

from covidviz.errors import CovidvizError
from covidviz.scans.files import File, decoding
from covidviz.scans.limits import MAX_PIXELS, check_pixels
from covidviz.scans.scan import Grey, Scan
from covidviz.scans.windows import to_grey

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF")

# Of odd metadata, and of sizes that our own limit covers.
warnings.filterwarnings("ignore", module="PIL")


def read_picture(file: File) -> Scan:
    with decoding("image"), file.open() as stream:
        head = stream.read(25)
        stream.seek(0)
        pages = 1
        if head.startswith((b"II", b"MM")):
            with TiffFile(stream) as tiff:  # Pillow can't open every kind, such as 64-bit floats
                first, pages = tiff.pages.first, len(tiff.pages)
                check_pixels(first.imagewidth, first.imagelength)
                deep = first.bitspersample > 8
        else:
            deep = head.startswith(b"\x89PNG") and head[24] > 8
            if deep:
                check_pixels(int.from_bytes(head[16:20]), int.from_bytes(head[20:24]))
        stream.seek(0)
        pixels = _read_deep(stream.read()) if deep else _read_8_bit(stream)
    notes = (f"Only the first of this file's {pages} pages was read.",) if pages > 1 else ()
    return Scan(file.name, pixels, notes=notes)


def as_png(pixels: Grey) -> bytes:
    """Grey or RGB pixels as a PNG file."""
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", compress_level=1)
    return content.getvalue()


def _read_deep(content: bytes) -> Grey:
    """Through OpenCV, since Pillow clips deep grey to white and drops deep colour's low byte."""
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    values = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if values is None:
        raise ValueError("OpenCV could not decode the image")
    if values.ndim == 3:
        values = cv2.cvtColor(values.astype(np.float32), cv2.COLOR_BGR2GRAY).round(5)
    return to_grey(np.nan_to_num(values, posinf=0, neginf=0))


def _read_8_bit(stream: IO[bytes]) -> Grey:
    try:
        image: Image.Image = Image.open(stream, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise CovidvizError(
            f"This image is larger than the limit of {MAX_PIXELS // 10**6} megapixels."
        ) from None
    check_pixels(*image.size)
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image.convert("L"))
