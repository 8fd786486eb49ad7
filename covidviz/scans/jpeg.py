"""What JPEG decoders keep to themselves: that a stream ended early, or is of a kind they lack."""

import re

import simplejpeg

from covidviz.errors import CovidvizError

INCOMPLETE = "This image is incomplete: its file is damaged or was cut short. Export it again."
# libjpeg only warns of these, and fills the rest of the picture with grey.
ENDED_EARLY = re.compile("premature end|instead of RST", re.IGNORECASE)

_FRAME_MARKERS = {*range(0xC0, 0xD0), 0xF7} - {0xC4, 0xC8, 0xCC}


def ended(content: bytes) -> bytes:
    """With its end marker, and without the zeros of a broken copy, which would pass for pixels."""
    return content.rstrip(b"\0").removesuffix(b"\xff\xd9") + b"\xff\xd9"


def check_whole(content: bytes) -> None:
    """Decodes at an eighth of the size. Check the limit on pixels first."""
    try:
        simplejpeg.decode_jpeg(ended(content), "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as warning:  # any other is harmless, or will stop the real decoder too
        if ENDED_EARLY.search(str(warning)):
            raise CovidvizError(INCOMPLETE) from None


def check_supported(content: bytes) -> None:
    """For a JPEG file of its own. Inside DICOM, more kinds are read."""
    place = 2
    while content[place] == 0xFF and content[place + 1] not in _FRAME_MARKERS:
        filler = content[place + 1] == 0xFF
        place += 1 if filler else 2 + int.from_bytes(content[place + 2 : place + 4])
    marker, bits = content[place + 1], content[place + 4]
    if content[place] == 0xFF and (marker == 0xF7 or 8 < bits <= 16):
        kind = "JPEG-LS" if marker == 0xF7 else f"{bits}-bit JPEG"
        raise CovidvizError(f"This is a {kind} file, which isn't supported. Export it as PNG.")
