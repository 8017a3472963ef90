"""An answer belongs to one question about one row."""

import numpy as np
from AnyQt.QtCore import Qt
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.labelnoise.widgets.owpositiveunlabeledprior import OWPositiveUnlabeledPrior
from orangecontrib.labelnoise.widgets.owraterconsensus import OWRaterConsensus
from tests.data import add_column, blobs, with_ids
from tests.widgets.answering.base import AnsweringTest, with_classes


class TestLabelIssues(AnsweringTest):
    def measure(self, data):
        self.feed(data)
        self.choose("goal", "measure")
        self.finish()
        for _ in range(55):
            self.answer(int(data.Y[self.next_row()]))
        self.finish()
        self.assert_measured()

    def assert_measured(self):
        self.finish()
        self.assertIn("by checking 55 rows", self.widget.summary.figure.text())

    def test_each_of_several_targets_has_its_own_answers(self):
        one = with_classes(("a", "b"))
        targets = [one.domain.class_var, DiscreteVariable("z", ("a", "b"))]
        domain = Domain(one.domain.attributes, targets, one.domain.metas)
        self.feed(Table.from_numpy(domain, one.X, np.c_[one.Y, one.X[:, 0] > one.X[:, 1]], one.metas))
        self.assertIn("Choose one as the Label", str(next(iter(self.widget.Error.active))))
        given = {}
        for target in "yz":
            self.choose("target", target)
            self.assertEqual(self.answered(), {})
            given[target] = {f"id r{row}": "b" for row in self.press(*"bbb")}
        self.choose("target", "y")
        self.assertEqual(self.answered(), given["y"])
        self.assertRegex(self.widget.tally.text(), r"^3 answers, 3 kept for another question\.")

    def test_the_measure_outlives_renames(self):
        self.measure(data := with_classes(("a", "b")))
        features = [ContinuousVariable("first"), *data.domain.attributes[1:]]
        domain = Domain(features, DiscreteVariable("kind", ("ant", "bee")), [StringVariable("case id")])
        self.feed(Table.from_numpy(domain, data.X, data.Y, data.metas))
        self.assert_measured()
        self.assertEqual(self.widget.id_choice.currentText(), "(automatic: case id)")
        found = self.output("annotated_data")
        self.assertEqual(np.sum(found.get_column("Answer") == data.Y), 55)

    def test_the_measure_outlives_a_model_that_was_tuned_again(self):
        def predicted(slope):
            data, chance = plain, 1 / (1 + np.exp(-slope * plain.X[:, 0]))
            for name, cells in (("Tree (0)", 1 - chance), ("Tree (1)", chance)):
                data = add_column(data, ContinuousVariable(name), cells, meta=True)
            return add_column(data, DiscreteVariable("Tree", ("0", "1")), chance > 0.5, meta=True)

        plain = blobs(120)
        self.measure(predicted(1))
        self.feed(predicted(3)[::-1])
        self.assert_measured()

    def test_another_table_with_the_same_ids_is_asked_about(self):
        self.measure(first := with_classes(("a", "b")))
        answers, (use, keep_aside) = self.answered(), self.widget.doubt.buttons
        self.feed(with_classes(("a", "b"), seed=1))
        self.assertEqual(self.answered(), {})
        self.assertIn("55 answers set aside, since this may be another table", self.widget.doubt.text.text())
        keep_aside.click()
        self.assertEqual((self.answered(), self.widget.doubt.text.text()), ({}, ""))
        self.feed(Table.from_numpy(first.domain, np.exp(first.X[:, ::-1]), first.Y, first.metas))
        self.assertEqual(self.answered(), {})
        use.click()
        self.assertEqual(self.answered(), answers)
        self.assert_measured()

    def test_rows_that_were_not_found_are_named(self):
        data = self.feed(with_classes(("a", "b")))
        gone, *_ = self.press(*"aaa")
        self.feed(data[np.arange(120) != gone])
        self.assertIn(f"were not found: id r{gone}.", self.widget.verdict.repairs.text())


class TestPool(AnsweringTest):
    WIDGET = OWPositiveUnlabeledPrior

    def test_answers_about_fraud_say_nothing_about_churn(self):
        plain = with_ids(blobs(200))
        data = plain.transform(Domain(plain.domain.attributes, metas=plain.domain.metas))
        for name, column in (("fraud", 0), ("churn", 1)):
            data = add_column(data, DiscreteVariable(name, ("no", "yes")), data.X[:, column] > 1, meta=True)
        self.feed(data)
        self.choose("label_column", "fraud")
        self.finish()
        self.press(*"1212")
        self.assertEqual(len(about_fraud := self.answered()), 4)
        self.choose("label_column", "churn")
        self.assertEqual(self.answered(), {})
        self.choose("label_column", "fraud")
        self.assertEqual(self.answered(), about_fraud)

    def test_two_tables_that_are_numbered_alike(self):
        data = blobs(200, apart=2)
        plain, is_known = data.transform(Domain(data.domain.attributes)), (data.Y == 1) & (np.arange(200) < 120)
        pool = with_ids(plain[~is_known])
        self.send("unlabeled", pool)
        self.feed(with_ids(plain[is_known]))
        cleared = self.widget.bar.keys[self.widget.bar.names.index("Cleared")]
        values = set(self.widget.shown.all_rows.X[self.press(*cleared * 20), 0])
        self.reopen()
        self.send("unlabeled", pool[::-1])
        self.feed(with_ids(plain[is_known]))
        found = self.output("data")
        self.assertEqual(set(found.X[np.isfinite(found.get_column("Answer")), 0]), values)
        self.assertTrue(len(values) == 20 and values <= set(pool.X[:, 0]))


class TestRaters(AnsweringTest):
    WIDGET = OWRaterConsensus

    def votes(self, n_items=60):
        """Of three raters, and never for the class 'c'."""
        columns = [DiscreteVariable(f"rater {number}", tuple("abc")) for number in range(3)]
        rng = np.random.default_rng(0)
        return Table.from_numpy(Domain(columns), (np.arange(n_items)[:, None] + (rng.random((n_items, 3)) < 0.2)) % 2)

    def test_the_output_has_the_answers_even_with_a_class_that_nobody_voted_for(self):
        self.feed(with_ids(self.votes()))
        rows = self.press("c", Qt.Key_Delete, "?")
        found = self.output("data")
        self.assertEqual([found[row]["Answer"].value for row in rows], ["c", "no class", "not sure"])
        self.assertEqual([str(found[row].get_class()) for row in rows[:2]], ["c", "?"])
        self.press(*[Qt.Key_Backspace] * 3)
        self.assertNotIn("Answer", self.output("data").domain)

    def test_rows_of_nothing_but_votes_are_asked_about_once_they_move(self):
        data = self.feed(self.votes())
        self.press(*"aaaa")
        answers = self.answered()
        self.feed(data[::-1])
        self.assertEqual((len(answers), self.answered()), (4, {}))
        self.assertIn("4 answers set aside", self.widget.doubt.text.text())
        self.feed(data)
        self.assertEqual(self.answered(), answers)

    def test_each_column_of_votes_has_its_own_answers(self):
        rng, names = np.random.default_rng(0), ("item", "rater", "label", "tone")
        cells = [[f"i{item}", f"w{rater}", *rng.choice(["a", "b"], 2)] for item in range(40) for rater in range(3)]
        self.feed(Table.from_list(Domain([], metas=[*map(StringVariable, names)]), cells))
        self.press(*"aaa")
        answers, box = self.answered(), self.widget.columns.label
        self.assertEqual(len(answers), 3)
        for name, expected in (("tone", {}), ("label", answers)):
            box.setCurrentText(name)
            box.activated.emit(box.currentIndex())
            self.assertEqual(self.answered(), expected)

    def test_the_votes_are_hidden_until_asked(self):
        self.feed(with_ids(self.votes()))
        self.assertNotIn("rater 0", self.output("batch").domain)
        self.assertNotIn("rater", repr(self.widget.desk.card))
        self.widget.blind_box.click()
        self.finish()
        self.assertIn("rater 0: ", self.widget.desk.remark.text())
