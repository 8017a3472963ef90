"""Keeps a widget's links from giving misleading scores.

Orange chooses the link that a drag makes, and the widget at its end cannot tell that it is wrong. So the sender
replaces it at once. A wrong link that came about in any other way is switched off for as long as it is wrong.
"""

from typing import Any

from AnyQt.QtCore import QObject, QTimer
from orangecanvas.scheme import SchemeLink, SchemeNode

from .canvas_links import TEST_AND_SCORE, Links, class_of
from .link_rules import LABEL_ISSUES_LINKS, LinkRules

__all__ = ["LABEL_ISSUES_LINKS", "LinkWatcher"]

POLL_MS = 200


class LinkWatcher(QObject):
    """For a `BackgroundWidget` with a ``verdict``."""

    def __init__(self, widget: Any, rules: LinkRules) -> None:
        super().__init__(widget)
        self.rules = rules
        self.seen: set[SchemeLink] = set()
        self.watched: set[SchemeNode] = set()
        self.replacements: list[SchemeLink] = []
        self.repair = ""
        # Looking later lets the canvas finish an edit that takes several steps.
        self.timer = QTimer(self, singleShot=True, timeout=self._look)
        if (scheme := getattr(widget.signalManager, "workflow", lambda: None)()) is None:
            return
        self.links, self.node = Links(scheme), scheme.node_for_widget(widget)
        scheme.signal_manager.updatesPending.connect(self._wake)
        scheme.link_added.connect(self._wake)
        scheme.link_removed.connect(self._wake)
        scheme.node_removed.connect(self._node_removed)
        self._wake()

    def _wake(self) -> None:
        self.timer.start(0)

    def _node_removed(self, node: SchemeNode) -> None:
        if node is self.node:
            self.links.switch_off_only(set())

    def _look(self) -> None:
        scheme = self.links.scheme
        if self.node not in scheme.nodes:
            return
        for link in scheme.links:
            if link not in self.seen and link.source_node is self.node:
                self._put_right(link)
        self._watch()
        problems = list(self.rules.problems(self.links, self.node))
        self.links.switch_off_only({problem.link for problem in problems if problem.link is not None})
        if self.links.switched_off:  # the canvas does not announce a new value on such a link
            self.timer.start(POLL_MS)
        problems.sort(key=lambda problem: problem.link is None)
        is_current = set(self.replacements) <= set(scheme.links)
        self.parent().show_links(problems[0].message if problems else "", self.repair if is_current else "")

    def _put_right(self, link: SchemeLink) -> None:
        if (drag := self.links.drag_that_made(link)) is None or not (new := self.rules.instead_of(self.links, link)):
            return
        self.links.replace(link, new, drag)
        outputs = " and ".join(one.source_channel.name for one in new if one.source_node is self.node)
        self.replacements = new
        self.repair = f"'{link.sink_node.title}' gets this widget's {outputs}, in place of {link.source_channel.name}."

    def _watch(self) -> None:
        scheme = self.links.scheme
        for link in set(scheme.links) - self.seen:
            link.enabled_changed.connect(self._wake)
        self.seen = set(scheme.links)
        testers = {node for node in scheme.downstream_nodes(self.node) if class_of(node) == TEST_AND_SCORE}
        for node in testers - self.watched:
            scheme.widget_for_node(node).controls.resampling.group.buttonToggled.connect(self._wake)
        self.watched = testers
