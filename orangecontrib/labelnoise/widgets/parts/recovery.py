"""Keeps the user's work in the canvas's recovery file, which otherwise sees only edits of the workflow.

Widgets have no API for that, so this leans on the canvas's insides. A failure to write is only logged.
"""

import io
import logging
import pickle
import uuid
from collections.abc import Callable
from pathlib import Path
from types import BuiltinFunctionType, FunctionType
from typing import IO, Any

from AnyQt.QtCore import QEvent, QLockFile, QObject, QTimer
from AnyQt.QtWidgets import QApplication
from orangecanvas import config
from orangecanvas.application import canvasmain
from orangecanvas.document import commands
from orangecanvas.scheme import SchemeNode

RESTORED = "_restored_after_crash"  # a key that the file adds to a node's properties, since restoring emits no signal
OPENING_POLL_MS, GUARDING_POLL_MS = 20, 1000

log = logging.getLogger(__name__)


def keep_recoverable(widget: Any) -> None:
    """For the ``__init__`` of a widget that calls ``mark_unsaved``, so that what a recovery restores reaches it."""
    if (keeper := _keeper_of(widget)) is not None:
        keeper.watch(widget)


def mark_unsaved(widget: Any, *, at_once: bool = True) -> None:
    """After replacing a setting that holds the user's work. The file has it on return, or else with the next event."""
    if (keeper := _keeper_of(widget)) is not None:
        keeper.mark(at_once=at_once)


def _keeper_of(widget: Any) -> "_Keeper | None":
    if (scheme := getattr(widget.signalManager, "workflow", lambda: None)()) is None:
        return None
    for window in QApplication.topLevelWidgets():
        if isinstance(window, canvasmain.CanvasMainWindow) and window.current_document().scheme() is scheme:
            return scheme.findChild(_Keeper) or _Keeper(scheme, window)
    return None


class _Keeper(QObject):
    """One for a workflow. It pushes no command for the star: that would take a step of undo, and drop the redo."""

    def __init__(self, scheme: Any, window: Any) -> None:
        super().__init__(scheme)
        self.scheme, self.window, self.document = scheme, window, window.current_document()
        self.nodes: set[Any] = set()
        self.marked_since: object = None  # the canvas's list of saved links, which each saving replaces
        self.timer = QTimer(self, singleShot=True, timeout=self._update_safely)
        self.file = _RecoveryFile(window)
        # Another window deletes or replaces the file when it is edited, saved or closed, or declines to restore it.
        self.guard = QTimer(self, interval=GUARDING_POLL_MS, timeout=self._guard)
        scheme.installEventFilter(self)
        self.document.undoStack().indexChanged.connect(self.wake)  # the canvas writes its own file over ours

    def watch(self, widget: Any) -> None:
        self.nodes.add(node := self.scheme.node_for_widget(widget))
        widget.settingsAboutToBePacked.connect(self.wake)  # the only sign of saving
        if node.properties.pop(RESTORED, False):
            self.marked_since = self.document.cleanLinks()
        self.wake()

    def mark(self, *, at_once: bool) -> None:
        self.marked_since = self.document.cleanLinks()
        if at_once:  # since the work that an answer starts may be what crashes
            self._update_safely()
        else:
            self.wake()

    def wake(self) -> None:
        self.timer.start(0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Close:
            self._let_go()
        return False

    def _guard(self) -> None:
        if not self.file.is_intact:
            self.wake()

    def _let_go(self) -> None:
        self.marked_since = None
        self.guard.stop()
        self.file.release()

    def _update_safely(self) -> None:
        try:
            if self.document.scheme() is not self.scheme:
                return
            if self._is_opening():
                self.timer.start(OPENING_POLL_MS)
                return
            self._update()
        except Exception:
            log.exception("Could not keep the unsaved work for a recovery.")
        self.timer.stop()  # packing the settings woke it

    def _is_opening(self) -> bool:
        """Until the question about restoring is settled, the canvas makes widgets only on demand."""
        widgets = self.scheme.widget_manager
        return widgets.creation_policy() == widgets.OnDemand and not self.window.freeze_action.isChecked()

    def _update(self) -> None:
        for node in self.scheme.nodes:
            if node in self.nodes and RESTORED in node.properties:
                _make_anew(self.scheme, node)
        if self.marked_since is self.document.cleanLinks():
            self.window.setWindowModified(True)
            self.file.write(self.nodes)
            self.guard.start()
        elif self.marked_since is not None:
            self._let_go()
            self.window.setWindowModified(self.document.isModified())


class _RecoveryFile:
    """Windows on the same workflow get the same file from the canvas. The first to write keeps it.

    Each other one writes a spare file, as for a workflow that was never saved, which Orange offers when it starts.
    """

    def __init__(self, window: Any) -> None:
        self.window = window
        self.path: Path | None = None
        self.lock: QLockFile | None = None  # unless the file is a spare one
        self.written: tuple[int, int] | None = None

    def write(self, ours: set[Any]) -> None:
        if (name := canvasmain.swp_name(self.window)) is None:  # recovery is turned off
            return
        path = self.path = self.path or self._claimed(Path(name))
        is_from_scratch = self.lock is None or not self.window.current_document().path()
        # A crash while writing must leave the last file whole.
        with (draft := path.with_name(f".{path.name}~")).open("wb") as stream:
            _dump(stream, self.window, ours, is_from_scratch=is_from_scratch)
        draft.replace(path)
        self.written = self._stamp()

    @property
    def is_intact(self) -> bool:
        return self._stamp() == self.written

    def release(self) -> None:
        if self.lock is not None:
            self.lock.unlock()
        elif self.path is not None:  # the canvas deletes only the file that it knows
            self.path.unlink(missing_ok=True)
            canvasmain.canvas_scratch_name_memo.pop(self.window, None)
        self.path = self.lock = self.written = None

    def _claimed(self, path: Path) -> Path:
        lock = QLockFile(str(path.with_name(f".{path.name}.lock")))
        lock.setStaleLockTime(0)  # only the end of its process makes it stale
        if lock.tryLock(0):
            self.lock = lock
            return path
        spare = Path(config.data_dir(), "scratch-crashes", f"scratch.swp.p.{uuid.uuid4().hex}")
        spare.parent.mkdir(parents=True, exist_ok=True)
        canvasmain.canvas_scratch_name_memo[self.window] = str(spare)  # or each new window would offer to restore it
        return spare

    def _stamp(self) -> tuple[int, int] | None:
        try:
            return None if self.path is None else ((found := self.path.stat()).st_mtime_ns, found.st_size)
        except OSError:
            return None


def _make_anew(scheme: Any, node: Any) -> None:
    """The widget was made before the recovery, as one in a default window group is, and has the saved settings."""
    place, restored, was_shown = scheme.nodes.index(node), node.properties, scheme.widget_for_node(node).isVisible()
    links = [(index, link) for index, link in enumerate(scheme.links) if node in (link.source_node, link.sink_node)]
    scheme.remove_node(node)
    node.properties = restored
    scheme.insert_node(place, node)
    for index, link in links:
        scheme.insert_link(index, link)
    scheme.widget_for_node(node).setVisible(was_shown)


def _dump(stream: IO[bytes], window: Any, ours: set[Any], *, is_from_scratch: bool) -> None:
    """In the canvas's format, with two differences.

    Settings go in whole, since restoring a nested difference also patches the canvas's copy of the saved state, and
    a second recovery then misses it. And what the canvas would refuse is left out, or it discards the whole file.
    ``is_from_scratch`` where the recovery will start from an empty workflow, as for an example.
    """
    document, is_readable = window.current_document(), _reading_test(window)
    scheme = document.scheme()
    scheme.sync_node_properties()

    class Pickler(canvasmain.Pickler):
        def persistent_id(self, obj: object) -> str | None:
            return super().persistent_id(obj) if not is_from_scratch or obj is scheme else None

        def reducer_override(self, obj: Any) -> Any:
            if not isinstance(obj, SchemeNode):
                return NotImplemented
            return SchemeNode, (obj.description, obj.title, obj.position, readable_settings(obj))

    def readable_settings(node: Any) -> dict[str, Any]:
        return {key: value for key, value in node.properties.items() if is_readable(value)}

    saved = [] if is_from_scratch else document.cleanNodes()
    changes = [("add", [node], [*readable_settings(node).items()]) for node in scheme.nodes if node in saved]
    changes += [("add", [node], [(RESTORED, True)]) for node in scheme.nodes if node in ours]
    edits = None if is_from_scratch and document.cleanNodes() else _history(document)
    if edits is None or not is_readable(edits):
        edits = _net_edits(document, is_from_scratch=is_from_scratch)
    Pickler(stream, document).dump((changes, edits))


def _history(document: Any) -> list[Any] | None:
    """The commands since saving, if they lead from where a recovery starts to the present workflow."""
    stack = document.undoStack()
    if not 0 <= stack.cleanIndex() <= stack.index():
        return None
    return [commands.UndoCommand.from_QUndoCommand(stack.command(i)) for i in range(stack.cleanIndex(), stack.index())]


def _net_edits(document: Any, *, is_from_scratch: bool) -> list[Any]:
    """Commands that give the present nodes, links and annotations in place of the history."""
    scheme, saved = document.scheme(), (document.cleanNodes(), document.cleanLinks(), document.cleanAnnotations())
    nodes, links, notes = ([], [], []) if is_from_scratch else saved
    kept = [node for node in nodes if node in scheme.nodes]
    return [
        *(commands.RemoveAnnotationCommand(scheme, note) for note in notes if note not in scheme.annotations),
        *(commands.RemoveLinkCommand(scheme, link) for link in links if link not in scheme.links),
        *(commands.RemoveNodeCommand(scheme, node) for node in nodes if node not in kept),
        *(commands.SetAttrCommand(node, name, getattr(node, name)) for node in kept for name in ("title", "position")),
        *(commands.AddNodeCommand(scheme, node) for node in scheme.nodes if node not in nodes),
        *(commands.AddLinkCommand(scheme, link) for link in scheme.links if link not in links),
        *(commands.AddAnnotationCommand(scheme, note) for note in scheme.annotations if note not in notes),
    ]


def _reading_test(window: Any) -> Callable[[object], bool]:
    """Whether a value can be pickled, and names only what the canvas allows. Older canvases allow everything."""
    scheme, allowed = window.current_document().scheme(), None
    if unpickler := getattr(canvasmain, "RestrictedApplicationUnpickler", None):
        declared = [name for widget in window.widget_registry.widgets() for name in widget.allowed_property_types]
        allowed = unpickler(io.BytesIO(), scheme, allowed=declared).allowed

    class Trial(pickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if obj is scheme or isinstance(obj, SchemeNode):  # whose settings are tried one by one
                return tuple, ()
            is_named = isinstance(obj, (type, FunctionType, BuiltinFunctionType))
            if allowed and is_named and f"{obj.__module__}:{obj.__qualname__}" not in allowed:
                raise pickle.PicklingError
            return NotImplemented

    def is_readable(value: object) -> bool:
        try:
            Trial(io.BytesIO()).dump(value)
        except Exception:
            return False
        return True

    return is_readable
