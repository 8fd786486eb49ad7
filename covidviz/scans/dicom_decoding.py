"""Decompressing DICOM pixels, in a helper process.

GDCM ends its whole process on some damaged JPEG data. In ours, one bad file would stop the server.
"""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from loky import get_reusable_executor
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels import as_pixel_options, get_decoder, pixel_array

from covidviz.errors import CovidvizError
from covidviz.scans import jpeg

_PATIENCE_SECONDS = 120
_STDOUT, _STDERR = 1, 2
_one_at_a_time = threading.Lock()  # a crash must cost only the file that caused it


def decode_frame(dataset: Dataset, frame: int) -> NDArray[Any]:
    """A frame's stored values, before any rescaling."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if unsupported := _unsupported(syntax, dataset):
        raise CovidvizError(
            f"This DICOM file is stored as {unsupported}, which isn't supported. Export it "
            "uncompressed."
        )
    if not syntax.is_encapsulated:
        return pixel_array(dataset, index=frame)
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


def _unsupported(syntax: uid.UID, dataset: Dataset) -> str | None:
    if syntax == uid.JPEGExtended12Bit and dataset.BitsStored > 8:
        return "12-bit JPEG"
    try:
        get_decoder(syntax)
    except NotImplementedError:
        return syntax.name if syntax.keyword else "a private or unknown transfer syntax"
    return None


def _silence() -> None:
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for stream in (_STDOUT, _STDERR):
            os.dup2(nowhere.fileno(), stream)


def _decode(syntax: uid.UID, content: bytes, options: dict[str, Any]) -> NDArray[Any]:
    """GDCM fills in a stream that ends early, and says so only on stderr. So that is read."""
    options["number_of_frames"] = 1
    if syntax in uid.JPEGTransferSyntaxes:
        content = jpeg.ended(content)
    outlet, inlet = os.pipe()
    os.dup2(inlet, _STDERR)
    os.close(inlet)
    with os.fdopen(outlet, errors="replace") as pipe, ThreadPoolExecutor(1) as listener:
        chatter = listener.submit(pipe.read)
        try:
            pixels = get_decoder(syntax).as_array(encapsulate([content]), **options)[0]
        finally:
            _silence()
    if jpeg.ENDED_EARLY.search(chatter.result()):
        raise CovidvizError(jpeg.INCOMPLETE)
    return pixels
