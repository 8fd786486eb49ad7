"""Limits on input, far above real use and checked from headers before anything is decoded."""

from covidviz.errors import CovidvizError

MAX_PIXELS = 100_000_000
MAX_SLICES = 2_000
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_FILES = 200_000


def check_pixels(width: int, height: int) -> None:
    """Refuse an image of more than `MAX_PIXELS`."""
    if width * height > MAX_PIXELS:
        raise CovidvizError(
            f"This image is {width:,} x {height:,} pixels. "
            f"The limit is {MAX_PIXELS // 10**6} megapixels."
        )


def check_slices(count: int) -> None:
    """Refuse a series of more than `MAX_SLICES`."""
    if count > MAX_SLICES:
        raise CovidvizError(f"This series has {count:,} slices. The limit is {MAX_SLICES:,}.")


def check_unpacked(size: int) -> None:
    """Refuse a file that unpacks to more than `MAX_UNPACKED_BYTES`."""
    if size > MAX_UNPACKED_BYTES:
        raise CovidvizError(
            f"This file unpacks to {size / 10**9:,.1f} GB. "
            f"The limit is {MAX_UNPACKED_BYTES // 10**9} GB."
        )


def check_files(count: int) -> None:
    """Refuse more than `MAX_FILES`."""
    if count > MAX_FILES:
        raise CovidvizError(f"This holds {count:,} files. The limit is {MAX_FILES:,}.")
