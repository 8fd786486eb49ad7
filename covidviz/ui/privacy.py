"""Keeping uploads off the disk."""

from starlette.formparsers import MultiPartParser


def keep_uploads_in_memory() -> None:
    """Starlette would spool each upload over 1 MB to a temporary file, patient's name and all.

    The server takes no upload before a session has run a page, so calling this there is in time.
    """
    MultiPartParser.spool_max_size = 0  # which `SpooledTemporaryFile` takes as no limit
