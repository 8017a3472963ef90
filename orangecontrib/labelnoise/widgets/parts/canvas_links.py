"""Reading and changing the links of a workflow. Widgets have no API for that, so this uses the canvas's own objects.

Signals go by their ids, and widgets by their classes' names, since Orange translates what it shows.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from Orange.data import Table
from orangecanvas.application.canvasmain import CanvasMainWindow
from orangecanvas.document.commands import AddLinkCommand, AddNodeCommand, RemoveLinkCommand, UndoCommand
from orangecanvas.scheme import SchemeLink, SchemeNode

TEST_AND_SCORE = "OWTestAndScore"
# The widgets that score models on the labels of a table
SCORERS = frozenset({TEST_AND_SCORE, "OWPredictions", "OWPermutationPlot", "OWParameterFitter"})
# The inputs whose labels reach no output
SIDE_INPUTS = frozenset({"data_subset", "template_data", "reference", "noise", "answers"})


def class_of(node: SchemeNode) -> str:
    return node.description.qualified_name.rpartition(".")[2]


def new_link(source: SchemeNode, output: str, sink: SchemeNode, signal: str) -> SchemeLink:
    (source_channel,) = (channel for channel in source.output_channels() if channel.id == output)
    (sink_channel,) = (channel for channel in sink.input_channels() if channel.id == signal)
    return SchemeLink(source, source_channel, sink, sink_channel)


def source_file(widget: Any) -> str | None:
    """The file that the table on the widget's input Data was read from, through whatever widgets lie between."""
    if (scheme := getattr(widget.signalManager, "workflow", lambda: None)()) is None:
        return None
    nodes = [scheme.node_for_widget(widget)]
    for node in nodes:
        if class_of(node) == "OWFile":
            return scheme.widget_for_node(node).last_path()
        if class_of(node) == "OWCSVFileImport":
            return (item := scheme.widget_for_node(node).current_item()) and item.path()
        links = scheme.find_links(sink_node=node)
        links = [link for link in links if link.sink_channel.id == "data"] or links
        nodes += [link.source_node for link in links if link.source_node not in nodes]
    return None


class Links:
    """As one sending widget sees them."""

    def __init__(self, scheme: Any) -> None:
        self.scheme = scheme
        self.switched_off: set[SchemeLink] = set()
        self._tested: dict[str, tuple[Table, bool]] = {}

    def out_of(self, node: SchemeNode, output: str) -> list[SchemeLink]:
        return [link for link in self.scheme.find_links(source_node=node) if link.source_channel.id == output]

    def into(self, node: SchemeNode, signal: str) -> SchemeLink | None:
        return next((link for link in self.scheme.find_links(sink_node=node) if link.sink_channel.id == signal), None)

    def table_on(self, link: SchemeLink) -> Table | None:
        """What the link's sender last sent, even if the link is switched off."""
        values = self.scheme.signal_manager.link_contents(link).values()
        return next((value for value in values if isinstance(value, Table)), None)

    def test_once(self, output: str, table: Table, test: Callable[[Table], bool]) -> bool:
        """The links are looked at often, on the GUI thread, and a test may read every row."""
        if output not in self._tested or self._tested[output][0] is not table:
            self._tested[output] = table, test(table)
        return self._tested[output][1]

    def to_scorers(self, first: SchemeLink) -> Iterator[SchemeLink]:
        """The last links of the paths along which this link's table reaches a widget that scores on it."""
        found = [first]
        for link in found:
            if link.sink_channel.id in SIDE_INPUTS or "Orange.data.table.Table" not in link.sink_channel.types:
                continue
            if class_of(link.sink_node) in SCORERS:
                yield link
            else:
                found += [onward for onward in self.scheme.find_links(link.sink_node) if onward not in found]

    def uses_test_data(self, node: SchemeNode) -> bool:
        """Test and Score ignores its Test Data until 'Test on test data' is chosen."""
        widget = self.scheme.widget_for_node(node)
        return widget.resampling == widget.TestOnTest

    def share_their_data(self, sender: SchemeNode, test_and_score: SchemeNode) -> bool:
        first, second = self.into(sender, "data"), self.into(test_and_score, "train_data")
        if first is None or second is None:
            return False
        return first.source_node is second.source_node and first.source_channel is second.source_channel

    def switch_off_only(self, wrong: set[SchemeLink]) -> None:
        """Those that were switched off before, and are no longer wrong, come on again."""
        for link in self.switched_off - wrong:
            link.set_enabled(True)
        for link in wrong:
            if link.enabled or link not in self.switched_off:
                self._switch_off(link)
        self.switched_off = wrong

    def _switch_off(self, link: SchemeLink) -> None:
        """A link that is only disabled leaves its last value with the receiver. One that is added so delivers None."""
        place = self.scheme.links.index(link)
        self.scheme.remove_link(link)
        link.set_enabled(False)
        self.scheme.insert_link(place, link)

    def drag_that_made(self, link: SchemeLink) -> UndoCommand | None:
        """The canvas's last edit, if Orange chose this link in it. A link that the user chose replaces or joins one."""
        if not isinstance(window := self.scheme.parent(), CanvasMainWindow):
            return None
        stack = window.current_document().undoStack()
        if not 0 < stack.index() == stack.count():
            return None
        edit = stack.command(stack.index() - 1)
        steps = [edit.child(index) for index in range(edit.childCount())]
        between = [
            step.link
            for step in steps
            if isinstance(step, (AddLinkCommand, RemoveLinkCommand))
            and (step.link.source_node, step.link.sink_node) == (link.source_node, link.sink_node)
        ]
        is_alone = between == self.scheme.find_links(link.source_node, None, link.sink_node) == [link]
        is_pasted = sum(isinstance(step, AddNodeCommand) for step in steps) > 1
        return edit if is_alone and not is_pasted else None

    def replace(self, old: SchemeLink, new: Sequence[SchemeLink], drag: UndoCommand) -> None:
        """As further steps of the drag, so that one Undo takes back both."""
        RemoveLinkCommand(self.scheme, old, parent=drag).redo()
        for link in new:
            if link.sink_channel.single and (taken := self.into(link.sink_node, link.sink_channel.id)):
                RemoveLinkCommand(self.scheme, taken, parent=drag).redo()
            AddLinkCommand(self.scheme, link, parent=drag).redo()
