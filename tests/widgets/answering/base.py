import numpy as np
from AnyQt.QtTest import QTest
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.labelnoise.widgets.owlabelissues import OWLabelIssues
from tests.data import blobs, with_ids
from tests.widgets.base import OurWidgetTest


def with_classes(names, n_rows=120, seed=0):
    """With an ID, and every tenth label wrong."""
    clean = blobs(n_rows, seed, n_classes=len(names), apart=2.5)
    labels = (clean.Y + (np.arange(n_rows) % 10 == 0)) % len(names)
    return with_ids(Table.from_numpy(Domain(clean.domain.attributes, DiscreteVariable("y", names)), clean.X, labels))


class AnsweringTest(OurWidgetTest):
    WIDGET = OWLabelIssues

    def setUp(self):
        self.widget = self.create_widget(self.WIDGET)

    def finish(self):
        self.wait_until_finished(timeout=60_000)

    def feed(self, data):
        self.send("data", data)
        self.finish()
        return data

    def answered(self):
        """The answers that count, by the row's name."""
        table = self.output("answers")
        return {row["Row"].value: row["Answer"].value for row in table or () if row["State"].value == "counts"}

    def turn_to(self, title):
        tabs = self.widget.tabs
        tabs.setCurrentIndex([tabs.tabText(place) for place in range(tabs.count())].index(title))
        if (page := tabs.currentWidget()) is self.widget.workspace.answers:
            page.refresh()
        return page

    def press_in(self, page, key):
        QTest.keyClick(page.focusProxy(), key)
