"""Runs a workflow as the canvas does, without its window."""

import json
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from AnyQt.QtCore import QEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from orangecanvas.registry import WidgetRegistry
from orangecanvas.scheme import Scheme, readwrite
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from orangecontrib.labelnoise import tutorials


@cache
def registry():
    found = WidgetRegistry()
    Config.widget_discovery(found).run(Config.widgets_entry_points())
    return found


def our_widgets():
    return registry().widgets("Label Noise")


class Workflow:
    def __init__(self, scheme):
        self.scheme = scheme
        self.widgets = {node.title: scheme.widget_for_node(node) for node in scheme.nodes}

    def __getitem__(self, title):
        return self.widgets[title]

    def finish(self):
        signals, deadline, idle = self.scheme.signal_manager, time.monotonic() + 120, 0
        while idle < 3:  # learner widgets send from a timer
            QTest.qWait(20)
            busy = any(signals.is_active(node) or signals.has_invalidated_outputs(node) for node in self.scheme.nodes)
            idle = 0 if busy or signals.has_pending() else idle + 1
            assert time.monotonic() < deadline, "the workflow did not finish"

    def answer(self, title, truth, count):
        widget = self[title]
        for _ in range(count):
            if widget.desk.row is None:
                self.finish()
            widget.tabs.setCurrentWidget(widget.desk)
            widget.answer(int(truth[widget.desk.row]))
        self.finish()

    def received(self, title):
        """What travelled along the first link into this widget."""
        link = next(link for link in self.scheme.links if link.sink_node.title == title)
        (value,) = self.scheme.signal_manager.link_contents(link).values()
        return value

    def errors(self):
        return {
            title: [str(m) for m in widget.Error.active]
            for title, widget in self.widgets.items()
            if widget.Error.active
        }


@contextmanager
def started(scheme):
    workflow = Workflow(scheme)
    scheme.signal_manager.resume()
    try:
        workflow.finish()
        yield workflow
    finally:
        scheme.clear()
        QApplication.sendEvent(scheme, QEvent(QEvent.Close))


def running(path, settings=lambda _node: {}):
    """``settings`` gives those of a node that replace the stored ones."""
    scheme = WidgetsScheme()
    scheme.signal_manager.pause()
    scheme.set_runtime_env("basedir", str(Path(path).parent))
    # The policy under which the canvas opens a file without asking about executable code
    policy = {"pickle_fallback": readwrite.PickleFallback.RESTRICTED} if hasattr(readwrite, "PickleFallback") else {}
    with open(path, "rb") as stream:
        scheme.load_from(stream, registry=registry(), **policy)
    for node in scheme.nodes:
        node.properties = node.properties | settings(node)
    return started(scheme)


def count_links():
    """For a process of its own: print File's name in Orange's language, and the links that each example keeps."""
    application, kept = QApplication(["count"]), []
    for path in sorted(Path(tutorials.__file__).parent.glob("*.ows")):
        with open(path, "rb") as stream:
            kept.append(len(readwrite.scheme_load(Scheme(), stream, registry(), lambda _error: None).links))
    print(json.dumps([registry().widget("Orange.widgets.data.owfile.OWFile").name, *kept]), flush=True)
    application.quit()
