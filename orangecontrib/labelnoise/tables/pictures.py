"""Where a table's pictures are, and their pixels. Nothing here goes to the network."""

from __future__ import annotations

import base64
import hashlib
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, unquote_to_bytes, urljoin
from urllib.request import url2pathname

import numpy as np
from Orange.data import Table, Variable
from PIL import Image, ImageOps

from ..core.features.vectors import SIDE
from ..progress import Progress
from .cells import texts_of

# Pillow would hand some other formats to programs outside it.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
READ_AT_ONCE, MOST_REMEMBERED = 64, 20_000
STRAY_EDGES, MARGIN = 0.01, 0.1


def source_of(cell: str, column: Variable) -> str:
    """A path, or an address that starts with http or data; "" for a blank. ``origin`` is where relative ones start."""
    cell, origin = cell.strip(), _as_path(str(column.attributes.get("origin", "")))
    if cell in ("", "?"):
        return ""
    if is_on_the_web(cell) or is_inline(cell):
        return cell
    return urljoin(origin.rstrip("/") + "/", cell) if is_on_the_web(origin) else os.path.join(origin, _as_path(cell))


def _as_path(text: str) -> str:
    if (address := re.fullmatch(r"file:(?://([^/]*))?(/.*)?", text, re.IGNORECASE)) is None:
        return text
    host, path = address[1] or "", address[2] or ""
    return url2pathname(path) if host.lower() in ("", "localhost") else unquote(f"//{host}{path}")


def is_on_the_web(source: str) -> bool:
    return source[:8].lower().startswith(("http://", "https://"))


def is_inline(source: str) -> bool:
    return source[:5].lower() == "data:"


def is_on_a_share(source: str) -> bool:
    """Windows signs in to the server that such a path names, as soon as the path is looked at."""
    return source[:4].replace("\\", "/").startswith(("//", "/??/"))


def is_relative(source: str) -> bool:
    is_address = is_on_the_web(source) or is_inline(source) or is_on_a_share(source)
    return bool(source) and not is_address and not Path(source).is_absolute()


def needs_consent(source: str, folder: str) -> bool:
    """The ``folder`` is one that the user has chosen, which may be on a share itself."""
    if not is_on_a_share(source):
        return is_on_the_web(source)
    return not (is_on_a_share(folder) and PureWindowsPath(source).is_relative_to(folder))


def content_of(source: str, folder: str) -> bytes:
    """Of a file, or of a data address."""
    if is_inline(source):
        kind, _, content = source.partition(",")
        return (base64.b64decode if kind.endswith(";base64") else bytes)(unquote_to_bytes(content))
    if not (path := Path(folder, source)).is_file():  # a device or a pipe would never end
        raise FileNotFoundError(path)
    return path.read_bytes()


def decoded(content: bytes, size: int) -> Image.Image:
    """Upright, on white, in 8-bit colour, and no larger than ``size``."""
    try:
        picture: Image.Image = Image.open(BytesIO(content), formats=FORMATS)
        picture.draft("RGB", (2 * size, 2 * size))
        picture = ImageOps.exif_transpose(picture)
    except Exception as error:  # Pillow's decoders raise many kinds
        raise ValueError("Not a picture that can be read") from error
    if picture.mode.startswith(("I", "F")):  # scanners and microscopes use only a part of the 16 bits
        levels = np.nan_to_num(np.asarray(picture, dtype=np.float32), posinf=0, neginf=0)
        picture = Image.fromarray(((levels - levels.min()) * (255 / (np.ptp(levels) or 1))).round().astype(np.uint8))
    if picture.mode in ("RGBA", "LA", "PA") or "transparency" in picture.info:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    picture = picture.convert("RGB")
    picture.thumbnail((size, size), Image.Resampling.BILINEAR)
    return picture


@dataclass(frozen=True)
class Pixels:
    """A column's pictures in miniature, with equal files once. The rest is by row."""

    thumbnails: np.ndarray  # (pictures, SIDE, SIDE, 3), in an order that does not follow the table's
    close_ups: np.ndarray  # the same without their empty margins
    picture: np.ndarray  # its place among those, or -1
    source: np.ndarray  # equal for equal paths and addresses, and -1 for a blank
    is_elsewhere: np.ndarray  # on the web or on a share, and so not read

    @classmethod
    def of(cls, sources: list[str], index: np.ndarray, folder: str, progress: Progress) -> Pixels:
        """``index`` is each row's place among the ``sources``."""
        is_elsewhere = np.array([needs_consent(source, folder) for source in sources])
        wanted = ["" if elsewhere else source for source, elsewhere in zip(sources, is_elsewhere, strict=True)]
        read: list[tuple[bytes, bytes]] = []
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
            for start in range(0, len(wanted), READ_AT_ONCE):
                progress(start / len(wanted))
                read += threads.map(lambda source: _read(source, folder), wanted[start : start + READ_AT_ONCE])
        by_digest = dict(sorted(one for one in read if one[0]))
        places = {digest: place for place, digest in enumerate(by_digest)}
        both = np.frombuffer(b"".join(by_digest.values()), dtype=np.uint8).reshape(-1, 2, SIDE, SIDE, 3)
        picture = np.array([places.get(digest, -1) for digest, _ in read])
        numbers: dict[str, int] = {"": -1}
        source = np.array([numbers.setdefault(source, len(numbers)) for source in sources])
        return cls(both[:, 0], both[:, 1], picture[index], source[index], is_elsewhere[index])

    @property
    def is_unreadable(self) -> np.ndarray:
        return (self.picture < 0) & (self.source >= 0) & ~self.is_elsewhere


def read_pixels(tables: list[Table], name: str, folder: str, progress: Progress) -> Pixels:
    """Of the rows of these tables, one after the other."""
    sources: list[str] = []
    places = []
    for data in tables:
        cells, index = texts_of(data, data.domain[name])
        places.append(index + len(sources))
        sources += [source_of(cell, data.domain[name]) for cell in cells]
    return Pixels.of(sources, np.concatenate(places), folder, progress)


def _read(source: str, folder: str) -> tuple[bytes, bytes]:
    """The file's digest and its two miniatures; empty if it has none."""
    if not source:
        return b"", b""
    try:
        if is_inline(source):
            return _digest_and_thumbnail(content_of(source, folder))
        state = (path := Path(folder, source).absolute()).stat()
        return _remembered(str(path), state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    except (OSError, ValueError):
        return b"", b""


@lru_cache(MOST_REMEMBERED)
def _remembered(path: str, *_state: int) -> tuple[bytes, bytes]:
    """A widget opens its table again after each change of an option."""
    return _digest_and_thumbnail(content_of(path, ""))


def _digest_and_thumbnail(content: bytes) -> tuple[bytes, bytes]:
    picture = decoded(content, 4 * SIDE)
    both = (picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box) for box in (None, _around_the_edges(picture)))
    return hashlib.blake2b(content, digest_size=16).digest(), b"".join(one.tobytes() for one in both)


def _around_the_edges(picture: Image.Image) -> tuple[float, float, float, float]:
    """The box that holds nearly all of them, so that a drawing's size and place play no part."""
    grey, bounds = np.asarray(picture.convert("L"), dtype=np.int32), []
    energy = sum(np.diff(grey, axis=axis, prepend=grey.take([0], axis)) ** 2 for axis in (0, 1))
    for axis in (0, 1):
        total = np.cumsum(np.sum(energy, axis=axis) + 1)
        start, end = np.searchsorted(total, [STRAY_EDGES * total[-1], (1 - STRAY_EDGES) * total[-1]])
        margin = MARGIN * (end - start) + 1
        bounds.append((max(start - margin, 0), min(end + margin, len(total))))
    (left, right), (top, bottom) = bounds
    return left, top, right, bottom
