"""Finding out quickly whether a download is worth offering."""

import socket
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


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
