"""Decompressing DICOM pixels, in a helper process.

GDCM ends its whole process on some damaged JPEG data. In ours, one bad file would stop the server.
"""

import os
import threading
from typing import Any

from loky import get_reusable_executor
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels import as_pixel_options, get_decoder, pixel_array
from pydicom.uid import UID

from covidviz.errors import CovidvizError

_PATIENCE_SECONDS = 120
_one_at_a_time = threading.Lock()  # a crash must cost only the file that caused it


def decode_frame(dataset: Dataset, frame: int) -> NDArray[Any]:
    syntax = dataset.file_meta.TransferSyntaxUID
    if not syntax.is_encapsulated:
        return pixel_array(dataset, index=frame)
    try:
        get_decoder(syntax)
    except NotImplementedError:
        raise CovidvizError(
            "This DICOM file is compressed in a way that covidviz can't read. Export it "
            "uncompressed."
        ) from None
    options = as_pixel_options(dataset)
    frames, offsets = options["number_of_frames"], options.pop("extended_offsets", None)
    content = get_frame(dataset.PixelData, frame, number_of_frames=frames, extended_offsets=offsets)
    with _one_at_a_time:
        helper = get_reusable_executor(1, timeout=300, initializer=_silence)
        try:
            return helper.submit(_decode, syntax, content, options).result(_PATIENCE_SECONDS)
        except TimeoutError:
            helper.shutdown(kill_workers=True)
            raise


def _silence() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _decode(syntax: UID, content: bytes, options: dict[str, Any]) -> NDArray[Any]:
    options["number_of_frames"] = 1
    return get_decoder(syntax).as_array(encapsulate([content]), **options)[0]
