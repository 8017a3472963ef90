"""Links that a drag makes by default, though they are seldom what the user meant.

Orange chooses the link, and the widget at its end cannot tell that it is wrong. So the sending widget watches its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from AnyQt.QtCore import QObject, QTimer

TEST_AND_SCORE = "OWTestAndScore"


@dataclass(frozen=True)
class WrongLink:
    """Signals go by their ids, and widgets by their classes' names, since Orange translates what it shows."""

    output: str
    sink: str
    input: str
    advice: str
    meant_with: tuple[tuple[str, str], ...] = ()  # a sender ("" for any) and an input of the sink that excuse the link

    def is_made_by(self, link: Any, scheme: Any) -> bool:
        if (link.source_channel.id, _class_of(link.sink_node), link.sink_channel.id) != self._ends:
            return False
        others = [other for other in scheme.find_links(sink_node=link.sink_node) if other.enabled]
        present = {(sender, other.sink_channel.id) for other in others for sender in ("", _class_of(other.source_node))}
        return link.enabled and present.isdisjoint(self.meant_with)

    @property
    def _ends(self) -> tuple[str, str, str]:
        return self.output, self.sink, self.input


NOT_TO_TEST_ON = (
    "Test and Score tests on Mended Data, whose labels were changed to suit the features, so its scores will be too "
    "good. Double-click the link, and connect Data to Data. Noise-Corrected Scores then gives the true scores."
)
LABEL_ISSUES_LINKS = (
    WrongLink("mended_data", TEST_AND_SCORE, "train_data", NOT_TO_TEST_ON, meant_with=(("", "test_data"),)),
    WrongLink("mended_data", TEST_AND_SCORE, "test_data", NOT_TO_TEST_ON),
)


def _class_of(node: Any) -> str:
    return node.description.qualified_name.rpartition(".")[2]


class LinkWatcher(QObject):
    """For a widget with a ``verdict`` and the message ``Warning.miswired``."""

    def __init__(self, widget: Any, wrong_links: Sequence[WrongLink]) -> None:
        super().__init__(widget)
        self.wrong_links = wrong_links
        # Looking later lets the canvas finish an edit that takes several steps.
        self.timer = QTimer(self, singleShot=True, interval=0, timeout=self._look)
        if (scheme := self._scheme()) is not None:
            scheme.link_added.connect(self._watch)
            scheme.link_removed.connect(self._wake)
            for link in scheme.links:
                self._watch(link)

    def _scheme(self) -> Any:
        return getattr(self.parent().signalManager, "workflow", lambda: None)()

    def _watch(self, link: Any) -> None:
        link.enabled_changed.connect(self._wake)
        self._wake()

    def _wake(self) -> None:
        self.timer.start()

    def _look(self) -> None:
        widget, scheme = self.parent(), self._scheme()
        if scheme is None or (node := scheme.node_for_widget(widget)) is None:
            return
        links = scheme.find_links(source_node=node)
        found = [wrong.advice for wrong in self.wrong_links if any(wrong.is_made_by(link, scheme) for link in links)]
        advice = list(dict.fromkeys(found))
        widget.Warning.miswired("\n".join(advice), shown=bool(advice))
        widget.verdict.advise(advice)
