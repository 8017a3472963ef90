"""The colleague's sheet, as the widgets send it out and take it back."""

import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import scipy.sparse as sp
from AnyQt.QtCore import Qt
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from Orange.widgets.data.owsave import OWSave

from orangecontrib.labelnoise.lab.simulated_raters import with_raters
from orangecontrib.labelnoise.widgets.owlabelissues import OWLabelIssues
from orangecontrib.labelnoise.widgets.owpositiveunlabeledprior import OWPositiveUnlabeledPrior
from orangecontrib.labelnoise.widgets.owraterconsensus import OWRaterConsensus
from tests.data import add_column
from tests.widgets.answering.base import AnsweringTest, with_classes


class TestSheets(AnsweringTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def create_widget(self, cls, stored_settings=None, **options):
        return super().create_widget(cls, stored_settings or {"sheet_columns": {"id": True}}, **options)

    def filled_in(self, name, answers):
        """The path of a sheet that was saved and filled in from the top, and its answers by row."""
        self.widget.save_sheets(path := self.folder / f"{name}.xlsx")
        self.process_events(lambda: "Saved" in self.widget.colleagues.status.text())
        self.finish()
        book, given = openpyxl.load_workbook(path), {}
        header = [cell.value for cell in book.active[1]]
        for cells, answer in zip(book.active.iter_rows(min_row=2), answers, strict=False):
            cells[header.index("Answer")].value = given[f"id {cells[header.index('id')].value}"] = answer
            cells[header.index("Comment on the answer")].value = f"surely {answer}"
        book.save(path)
        return path, given

    def open_sheet(self, path):
        self.widget.colleagues.read(path)
        self.process_events(lambda: "Reading" not in self.widget.colleagues.status.text())
        self.finish()

    def test_a_sheet_comes_back_after_rows_were_added_and_is_withdrawn_whole(self):
        self.feed((data := with_classes(("NA", "2020-01")))[20:])
        path, given = self.filled_in("Ann", ["NA", "2020-01", "NA"])
        self.reopen()
        self.feed(data)
        self.open_sheet(path)
        self.assertEqual(self.answered(), given)
        listed = self.output("answers")
        self.assertEqual(set(listed.get_column("Source")), {"Ann"})
        self.assertEqual(set(listed.get_column("Comment on the answer")), {"surely NA", "surely 2020-01"})
        (own,) = self.press("?")
        self.turn_to("Answers").withdraw_sheet.menu().actions()[0].trigger()
        self.assertEqual(self.answered(), {f"id r{own}": "not sure"})
        self.open_sheet(path)
        self.assertEqual(self.answered(), given | {f"id r{own}": "not sure"})

    def test_a_sheet_is_recognised_on_every_input(self):
        data = with_classes(("a", "b"))
        rated = with_raters(data, 0.3, 3, 0.1, exact=True, seed=0).data
        for widget, table, names in (
            (OWLabelIssues, data, ("noise", "answers")),
            (OWPositiveUnlabeledPrior, data, ("unlabeled", "answers")),
            (OWRaterConsensus, rated, ("answers",)),
        ):
            for name in names:
                for inputs in (("data", name), (name, "data")):
                    with self.subTest(widget=widget.name, inputs=inputs):
                        self.widget = self.create_widget(widget)
                        self.feed(table)
                        path, given = self.filled_in("back", "aaa")
                        for to, sent in zip(inputs, (table, Table(str(path))), strict=True):
                            self.send(to, sent)
                        self.assertEqual((self.answered(), self.widget.data), (given, table))

    def test_a_sheet_has_what_a_row_is_judged_by_until_the_user_chooses(self):
        data, secret = with_classes(("a", "b")), ContinuousVariable("secret")
        secret.attributes["hidden"] = True
        data = add_column(data, secret, np.arange(120) % 7)
        for name, cell in (("phone", "555-{}"), ("review", "it was {} times as good")):
            data = add_column(data, StringVariable(name), [*map(cell.format, range(120))], meta=True)

        def sent():
            self.finish()
            self.widget.save_sheets(path := self.folder / "sheet.xlsx")
            self.process_events(lambda: "Saved" in self.widget.colleagues.status.text())
            header, domain = (
                {cell.value for cell in openpyxl.load_workbook(path).active[1]},
                self.output("batch").domain,
            )
            self.assertEqual(header, {var.name for var in (*domain.variables, *domain.metas)})
            return header - {"Answer", "Comment on the answer", "Row key"}

        self.widget = self.create_widget(OWLabelIssues, {"batch": 5, "goal": "fix"})
        self.feed(data)
        needed = {"y", "review", *(var.name for var in data.domain.attributes[:-1])}
        self.assertEqual(sent(), needed)
        self.widget.colleagues.columns.click()
        rows = self.widget.colleagues.dialog.table.rows
        for place in range(rows.rowCount()):
            if rows.index(place, 0).data() in ("id", "review"):
                rows.setData(rows.index(place, 0), None, Qt.CheckStateRole)
        self.widget.colleagues.dialog.accept()
        self.reopen()
        self.feed(data)
        self.assertEqual(sent(), needed ^ {"id", "review"})
        self.widget = self.create_widget(OWLabelIssues, {"batch": 5, "goal": "fix"})
        self.feed(data.transform(Domain([], data.domain.class_var, [data.domain["id"], data.domain["phone"]])))
        self.assertEqual(sent(), {"id", "y"})

    def test_a_file_that_is_no_sheet_gives_its_cause(self):
        self.feed(with_classes(("a", "b")))
        for name, content in (
            ("empty.csv", b""),
            ("one.csv", b"\n"),
            ("bad.xlsx", b"PK"),
            ("bytes.csv", b"\xff\xfe\x00"),
        ):
            (path := self.folder / name).write_bytes(content)
            self.open_sheet(path)
            self.assertIn(f"'{name}' could not be read", self.widget.colleagues.status.text())

    def test_a_bag_of_words_can_be_saved_as_csv_and_excel(self):
        data = with_classes(("a", "b"))
        self.feed(Table.from_numpy(data.domain, sp.csr_matrix(np.maximum(data.X, 0).round()), data.Y, data.metas))
        saver = self.create_widget(OWSave)
        for output in ("batch", "mended_data"):
            self.send_signal(saver.Inputs.data, table := self.output(output), widget=saver)
            for suffix in ("csv", "xlsx"):
                saver.filter = next(name for name in saver.valid_filters() if name.endswith(f"(*.{suffix})"))
                saver.filename = str(self.folder / f"{output}.{suffix}")
                saver.save_file()
                self.assertEqual(Table(saver.filename).get_column("id").tolist(), table.get_column("id").tolist())
