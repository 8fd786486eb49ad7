"""TIFF files whose pages are the slices of a study."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import TiffFile

from covidviz.errors import CovidvizError
from covidviz.scans.files import File, decoding
from covidviz.scans.limits import check_slices
from covidviz.scans.pictures import check_tiff_page
from covidviz.scans.scan import FEWEST_SLICES, Series


def open_tiff_stack(file: File) -> Series | None:
    """None for a picture, which may have another view or a thumbnail on a further page."""
    with decoding("image"), file.open() as stream:
        if stream.read(2) not in (b"II", b"MM"):
            return None
        stream.seek(0)
        with TiffFile(stream) as tiff:
            count, first = len(tiff.pages), tiff.pages.first
            check_slices(count)
            described = tiff.imagej_metadata or {}
            if count < FEWEST_SLICES or any(page.shape != first.shape for page in tiff.pages):
                return None
            if sum(described.get(axis, 1) > 1 for axis in ("channels", "slices", "frames")) > 1:
                raise CovidvizError("This TIFF file holds several volumes. Export a single one.")
            for page in tiff.pages:
                check_tiff_page(page.aspage())
            shape, bits = (first.imagewidth, first.imagelength, count), first.bitspersample
            # tifffile reads every depth, and Pillow every compression and colour.
            bare = bits > 8 and first.compression in (1, 8, 32946) and first.samplesperpixel == 1

    def planes(numbers: Sequence[int]) -> Iterator[NDArray[Any]]:
        with file.open() as opened:
            # Each step back in a zip's member would unpack it again from its start.
            stream = opened if file.path else io.BytesIO(opened.read())
            if bare:
                with TiffFile(stream) as tiff:
                    yield from (tiff.pages[number].asarray().T for number in numbers)
                return
            image = Image.open(stream, formats=["TIFF"])
            for number in numbers:
                image.seek(number)
                yield np.asarray(image if image.mode[0] in "IF" else image.convert("L")).T

    from covidviz.scans.volumes import StoredVolume, open_volume

    return open_volume(file.name, StoredVolume("TIFF file", shape, bits // 8, planes, upright=True))
