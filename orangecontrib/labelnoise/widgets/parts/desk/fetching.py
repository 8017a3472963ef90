"""Pictures from the web, for a user who has asked for them."""

from http.client import HTTPException
from time import monotonic
from urllib.request import urlopen

from AnyQt.QtCore import QUrl

from ....tables.pictures import is_on_a_share, is_on_the_web

MOST_BYTES, CHUNK = 200_000_000, 2**16
LONGEST_SILENCE, LONGEST_DOWNLOAD = 10, 120  # seconds


class Stalled(ValueError):
    """The server's other pictures are not worth waiting for."""


def server_of(source: str) -> str:
    """Empty for a picture on this computer."""
    if is_on_a_share(source):
        return source.replace("\\", "/").strip("/").split("/")[0]
    return QUrl(source).authority().rpartition("@")[2] if is_on_the_web(source) else ""


def fetch(address: str) -> bytes:
    content, deadline = bytearray(), monotonic() + LONGEST_DOWNLOAD
    try:
        with urlopen(QUrl(address).toEncoded().data().decode(), timeout=LONGEST_SILENCE) as response:
            while chunk := response.read1(CHUNK):
                content += chunk
                if len(content) > MOST_BYTES:
                    raise ValueError(f"it is larger than {MOST_BYTES // 10**6} MB")
                if monotonic() > deadline:
                    raise TimeoutError("the server is too slow")
    except (OSError, ValueError, HTTPException) as error:
        reason = getattr(error, "reason", error)
        kind = Stalled if isinstance(reason, TimeoutError) else ValueError
        raise kind(f"Could not fetch: {address} ({reason})") from error
    return bytes(content)
