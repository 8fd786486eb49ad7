"""Downloads, and finding out quickly whether one is worth offering."""

import socket
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from filelock import FileLock, Timeout

from covidviz.progress import DOWNLOADING, advance
from covidviz.storage import flush_to_disk, move, scratch_folder

_SILENCE_SECONDS = 15
_MEGABYTE = 10**6


class DownloadError(Exception):
    """Its text is a clause that gives the cause."""


def is_reachable(url: str) -> bool:
    """Whether the host, or the proxy in between, takes a connection within a second."""
    address = urlsplit(url)
    if not proxy_bypass(address.hostname or ""):
        address = urlsplit(getproxies().get(address.scheme, url))
    port = address.port or (443 if address.scheme == "https" else 80)
    try:
        socket.create_connection((address.hostname, port), timeout=1).close()
    except OSError:
        return False
    return True


def download(url: str, path: Path, what: str) -> None:
    """Report progress in megabytes, which also lets it be stopped. The file appears whole."""
    title = f"{DOWNLOADING} {what}"
    with scratch_folder(path.parent) as scratch:
        lock = FileLock(f"{path}.lock")
        while not lock.is_locked:  # another run may be fetching the same file
            advance(title, 0, 1)
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                continue
        try:
            if not path.is_file():
                _receive(url, scratch / path.name, title)
                flush_to_disk(scratch / path.name)
                move(scratch / path.name, path)
        finally:
            lock.release()
            advance(title, 1, 1)


def _receive(url: str, path: Path, title: str) -> None:
    import requests  # slow to import, and the first page needs only `is_reachable`

    host = urlsplit(url).hostname
    with path.open("wb") as file:
        try:
            with requests.get(url, stream=True, timeout=_SILENCE_SECONDS) as response:
                if not response.ok:
                    raise DownloadError(f"{host} refused, with status {response.status_code}")
                size = int(response.headers.get("Content-Length", 0))
                for chunk in response.iter_content(2**16):
                    file.write(chunk)
                    done = file.tell() // _MEGABYTE
                    advance(title, done, max(done, size // _MEGABYTE) + 1)
        except requests.RequestException as error:
            cut = f"the connection to {host} was cut"
            raise DownloadError(cut if file.tell() else f"{host} could not be reached") from error
