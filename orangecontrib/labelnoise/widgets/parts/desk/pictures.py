"""Pictures, read off the GUI thread. One on the network is fetched only after the user has asked for that."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Lock

from AnyQt.QtCore import QBuffer, QByteArray, QIODevice, QObject, QRect, QSize, Qt, Signal
from AnyQt.QtGui import QImage, QPainter

from ....tables.pictures import content_of, decoded, is_on_the_web, is_relative, needs_consent
from .fetching import Stalled, fetch, server_of

THUMBNAIL, LARGE = 120, 900  # pixels
MOST_KEPT_BYTES, MOST_WAITING, THREADS = 200_000_000, 200, 3
LOADING, NOT_FETCHED = "Loading…", "On the network; not fetched"


def read_picture(source: str, size: int, folder: str, stalled: set[str] | None = None) -> QImage | str:
    """No larger than ``size``; or else why there is none. A relative path starts at the ``folder``.

    A server that keeps us waiting joins the ``stalled`` ones, which are not asked again.
    """
    stalled = set() if stalled is None else stalled
    if not source or server_of(source) in stalled:
        return f"Could not fetch: {source}" if source else "No picture"
    try:
        content = fetch(source) if is_on_the_web(source) else content_of(source, folder)
    except Stalled as error:
        stalled.add(server_of(source))
        return str(error)
    except FileNotFoundError:
        return f"Missing: {Path(source).name}\n(in {Path(folder, source).parent})"
    except (OSError, ValueError) as error:
        return str(error)
    try:
        picture = decoded(content, size)
    except ValueError as error:
        return f"{error}: {source[:200]}"
    return QImage(picture.tobytes(), *picture.size, 3 * picture.width, QImage.Format_RGB888).copy()


def fitted(picture: QImage, size: QSize) -> QImage:
    """A tiny one keeps its sharp pixels."""
    is_tiny = 4 * max(picture.width(), picture.height()) <= min(size.width(), size.height())
    return picture.scaled(size, Qt.KeepAspectRatio, Qt.FastTransformation if is_tiny else Qt.SmoothTransformation)


def draw_picture(painter: QPainter, rect: QRect, picture: QImage | str) -> None:
    if isinstance(picture, str):
        painter.drawText(rect, int(Qt.AlignCenter) | int(Qt.TextWordWrap), picture)
    elif not rect.isEmpty():
        ratio = painter.device().devicePixelRatioF()
        shown = fitted(picture, rect.size() * ratio)
        place = QRect(rect.topLeft(), shown.size() / ratio)
        place.moveCenter(rect.center())
        painter.drawImage(place, shown)


def as_png(picture: QImage, size: int) -> bytes:
    data = QByteArray()
    buffer, shown = QBuffer(data), fitted(picture, QSize(size, size))
    buffer.open(QIODevice.WriteOnly)
    for set_resolution in (shown.setDotsPerMeterX, shown.setDotsPerMeterY):
        set_resolution(3780)  # 96 dots an inch, or a spreadsheet would scale it
    shown.save(buffer, "PNG")
    return bytes(data)


class Pictures(QObject):
    loaded = Signal()
    _read = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._emitting = Lock()  # so that no thread is in the middle of a signal when the parent deletes us
        # By server, so that one that has stalled holds up no other
        self._threads: dict[str, ThreadPoolExecutor] = defaultdict(partial(ThreadPoolExecutor, THREADS, "Pictures"))
        self._read.connect(self._keep, Qt.QueuedConnection)
        self.forget("")

    def forget(self, folder: str) -> None:
        """For another table, whose files may have changed and whose URLs the user has not asked for."""
        self._kept: OrderedDict[tuple[str, int], QImage | str] = OrderedDict()
        self._waiting: dict[tuple[str, int], None] = {}
        self._n_bytes, self.may_fetch, self.folder = 0, False, folder
        self.found_in_folder: set[bool] = set()  # for each relative path so far
        self.loaded.emit()

    def allow_fetching(self) -> None:
        self.may_fetch = True
        self.loaded.emit()

    def get(self, source: str, size: int) -> QImage | str:
        """The picture, or words in its place. ``loaded`` is emitted when that has changed."""
        if needs_consent(source, self.folder) and not self.may_fetch:
            return NOT_FETCHED
        if (name := (source, size)) in self._kept:
            self._kept.move_to_end(name)
            return self._kept[name]
        if name not in self._waiting:
            self._waiting[name] = None
            if len(self._waiting) > MOST_WAITING:  # it has been scrolled past
                del self._waiting[next(iter(self._waiting))]
            self._threads[server_of(source)].submit(self._load, name, self._waiting)
        return LOADING

    def at_once(self, source: str) -> QImage | str:
        """A thumbnail for the report, which cannot wait. Nothing is fetched for it."""
        if server_of(source):
            return self._kept.get((source, THUMBNAIL), NOT_FETCHED)
        return read_picture(source, THUMBNAIL, self.folder)

    def stop(self) -> None:
        with self._emitting:
            self._waiting = {}
        for threads in self._threads.values():
            threads.shutdown(wait=False, cancel_futures=True)

    def _release(self, server: str) -> None:
        """Pictures from thousands of servers must not leave a thread for each."""
        if server and server in self._threads:
            self._threads.pop(server).shutdown(wait=False)

    def _load(self, name: tuple[str, int], waiting: dict[tuple[str, int], None]) -> None:
        if name in waiting and waiting is self._waiting:
            picture = read_picture(*name, self.folder)
            with self._emitting:
                if waiting is self._waiting:
                    self._read.emit(name, picture, [waiting])

    def _keep(self, name: tuple[str, int], picture: QImage | str, asked_in: list[object]) -> None:
        if asked_in[0] is not self._waiting:
            return
        self._waiting.pop(name, None)
        if not any(server_of(source) == server_of(name[0]) for source, _ in self._waiting):
            self._release(server_of(name[0]))
        self._kept[name] = picture
        if is_relative(name[0]):
            self.found_in_folder.add(not isinstance(picture, str))
        self._n_bytes += _bytes_in(picture)
        while self._n_bytes > MOST_KEPT_BYTES:
            self._n_bytes -= _bytes_in(self._kept.popitem(last=False)[1])
        self.loaded.emit()


def _bytes_in(picture: QImage | str) -> int:
    return len(picture) if isinstance(picture, str) else picture.sizeInBytes()
