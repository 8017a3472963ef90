from copy import deepcopy

import numpy as np
import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.data import Domain, Table, table_from_frame

from orangecontrib.labelnoise import combine_raters
from orangecontrib.labelnoise.lab.simulated_raters import with_raters
from orangecontrib.labelnoise.tables.answers.answer_column import answer_variable
from orangecontrib.labelnoise.widgets.owraterconsensus import OWRaterConsensus
from orangecontrib.labelnoise.widgets.owtrueshares import OWTrueShares
from tests.audit.consensus.test_alternative_test import MODELS, panel
from tests.audit.consensus.test_real_exports import grades, long, wide, zooniverse
from tests.data import add_column, holds
from tests.exports import TOOLS, labels, read, tagged, two_questions, votes
from tests.widgets.base import Contract, OurWidgetTest


class TestRaterConsensus(OurWidgetTest, Contract):
    results = ("data", "raters", "noise", "agreement")

    def setUp(self):
        self.widget = self.create_widget(OWRaterConsensus)

    def feed(self, data):
        is_rated = data is not None and data.domain.has_discrete_class
        self.send("data", with_raters(data, 0.2, 3, 0.2, exact=True, seed=0).data if is_rated else data)

    def test_the_answers_of_label_issues_count_once_they_are_chosen(self):
        rated = with_raters(Table("iris"), 0.2, 3, 0.2, exact=True, seed=0).data
        column = answer_variable("iris", Table("iris").domain.class_var.values)
        column.attributes["answers_for"] = rated.domain.class_vars[0].name
        self.send("data", add_column(rated, column, np.r_[0, np.full(149, np.nan)], meta=True))
        self.wait_until_finished()
        self.assertEqual(self.widget.verified_choice.currentText(), "(none)")
        self.choose("verified", "Answer")
        self.wait_until_finished()
        self.assertTrue(self.widget.tally.text().startswith("1 answer."))

    def test_a_failure_leaves_no_stale_output(self):
        self.feed(Table("iris"))
        self.assertIsNotNone(self.output("data"))
        self.feed(Table("iris").transform(Domain(Table("iris").domain.attributes)))
        self.assertEqual([self.output(name) for name in self.results], [None] * 4)
        self.assertIn("Tick the columns", " ".join(map(str, self.widget.Error.active)))
        self.assertNotIn("Connect", self.widget.verdict.line.text())

    def test_the_worst_rater_comes_first_and_another_can_be_chosen(self):
        self.feed(Table("heart_disease"))
        self.assertEqual(list(self.output("raters").get_column("Rater")), ["Rater 3", "Rater 2", "Rater 1"])
        self.assertGreater(self.output("noise").get_column("Noise rate").min(), 0.25)
        self.widget.raters.table.selectRow(2)
        rates = self.output("noise").get_column("Noise rate")
        self.assertIn(f"Sensitivity: {1 - rates[1]:.0%}", self.widget.raters.caption.text())
        self.assertLess(rates.max(), 0.12)

    def test_disputed_items_are_selected_and_settled(self):
        self.feed(Table("heart_disease"))
        self.wait_until_finished(timeout=60_000)
        self.tick(1)
        self.assertEqual(
            self.output("selected_data").ids.tolist(), [self.output("data").ids[self.widget.shown.batch.queue[1]]]
        )
        item = self.widget.shown.batch.queue[10]
        answer = int(self.output("data").Y[item] != 1)
        self.widget.workspace.open_row(item)
        self.answer(answer)
        self.reopen()
        self.feed(Table("heart_disease"))
        self.assertEqual((self.output("data").Y[item], self.output("data").get_column("Confidence")[item]), (answer, 1))
        self.assertNotIn(item, self.widget.shown.batch.queue)

    def test_the_columns_can_be_changed(self):
        self.feed(Table("heart_disease"))
        self.wait_until_finished(timeout=60_000)
        self.widget.columns.raters.item(0).setCheckState(Qt.Unchecked)
        self.reopen()
        self.feed(Table("heart_disease"))
        self.assertEqual(set(self.output("raters").get_column("Rater")), {"Rater 2", "Rater 3"})

    def test_each_tools_export_needs_no_control(self):
        frame, truth = votes(wrong=0.1)
        for tool, roles in TOOLS.items():
            self.send("data", read(tool(frame)))
            self.assertGreater(np.mean(labels(self.output("data")) == truth), 0.95)
            form = self.widget.columns.form
            self.assertEqual((form.item, form.rater, form.label), roles)
            self.assertTrue(self.widget.verdict.line.text().startswith("1,200 votes by 3 raters on 400 items."))
            self.assertFalse(self.widget.Warning.active)

    def test_gold_answers_are_offered_and_features_can_be_chosen(self):
        frame, truth = votes(classes=(1, 2, 3))
        self.send("data", read(frame.assign(size=frame["item"] % 7, gold=truth[frame["item"] - 100])))
        self.assertLess(np.mean(labels(self.output("data")) == truth.astype(str)), 0.9)
        self.assertIn("'gold'", self.widget.gold.text.text())
        self.assertEqual(self.widget.feature_list.names, ["size", "gold"])
        model = self.widget.feature_list.table.model()
        model.setData(model.index(0, 0), None, Qt.CheckStateRole)
        self.assertFalse(self.output("data").domain.attributes)
        self.widget.gold.buttons[0].click()
        data = self.widget.data
        self.reopen()
        self.send("data", data)
        self.assertEqual(labels(self.output("data")).tolist(), truth.astype(str).tolist())
        self.assertFalse(self.output("data").domain.attributes or self.widget.gold.text.text())

    def test_the_scale_reaches_the_agreement(self):
        self.send("data", data := read(votes(classes=(1, 2, 3, 4))[0]))
        self.choose("scale", "ordinal")
        expected = combine_raters(data, item="item", rater="rater", label="vote", scale="ordinal")
        np.testing.assert_array_equal(self.output("agreement").X, expected.agreements.X)
        self.widget.agreement.sentence.buttons[0].click()
        self.assertIn(f"alpha was {expected.agreement:.2f} (95% CI", QApplication.clipboard().text())
        self.assertEqual(
            [len(one.rows.rows) for one in (self.widget.agreement.classes, self.widget.agreement.pairs)], [4, 3]
        )

    def test_each_question_keeps_its_own_answers(self):
        for frame, truth in two_questions(), tagged():
            self.widget = self.create_widget(OWRaterConsensus)
            self.send("data", data := read(frame))
            before, expected = self.output("data"), self.output("data").Y.copy()
            self.assertEqual([var.name for var in before.domain.class_vars], list(truth))
            for place, name in enumerate(truth):
                self.choose("question", name)
                self.wait_until_finished(timeout=60_000)
                self.widget.workspace.open_row(place)
                expected[place, place] = 1 - expected[place, place]
                self.answer(int(expected[place, place]))
                self.look_at_everything()
            self.reopen()
            self.send("data", data)
            np.testing.assert_array_equal(self.output("data").Y, expected)
            self.assertEqual(len(self.output("agreement")), 4 * len(truth))

    def say(self, control, text):
        box = getattr(self.widget.columns, control)
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())
        self.wait_until_finished(timeout=60_000)

    def test_tags_and_questions_count_as_one_only_if_the_user_says_so_or_old_answers_are_about_that(self):
        for (frame, _), control, refused, reason, taken in (
            (tagged(n_items=60), "tags", "A vote is one class", "look like lists of tags", "Do not look for tags"),
            (two_questions(), "question", "(there is only one)", "several questions", "(do not look for one)"),
        ):
            self.widget = self.create_widget(OWRaterConsensus)
            self.send("data", data := read(frame))
            self.wait_until_finished(timeout=60_000)
            self.say(control, refused)
            self.assertIsNone(self.output("data"))
            self.assertIn(reason, self.widget.verdict.notes.text())
            self.say(control, taken)
            self.answer(0)
            now, columns = self.settings(), {"form": "long", "item": "item", "rater": "rater", "label": "vote"}
            for earlier in (
                {},
                {"__version__": 4, "chosen": {}},
                {"__version__": 5, "chosen": columns, "as_one_question": False},
                {"__version__": 6, "chosen": {}, "as_one_question": True},
            ):
                self.widget = self.create_widget(OWRaterConsensus, stored_settings=deepcopy(now | earlier))
                self.reopen()
                self.send("data", data)
                self.assertEqual(np.sum(self.output("data").get_column("Answer") == 0), 1)
                self.assertEqual(getattr(self.widget.columns, control).currentText(), taken)
                self.assertNotIn("as_one_question", self.settings())

    def test_the_raters_go_out_as_scripts_get_them(self):
        self.send("data", data := read(votes()[0]))
        sent, expected = self.output("raters"), combine_raters(data).rater_table
        self.assertEqual([var.name for var in sent.domain.metas[:2]], ["Rater", "Error rate"])
        self.assertEqual((sent.domain, sent.metas.tolist()), (expected.domain, expected.metas.tolist()))

    def test_a_consensus_is_measured_at_the_desk_and_by_a_sheet_and_stays_so(self):
        frame, truth = tagged(n_items=150)
        self.send("data", data := read(frame))
        self.wait_until_finished(timeout=60_000)
        self.choose("question", "sport")
        self.choose("goal", "measure")
        before = labels(self.output("data"), "sport")
        self.assertIn("measure takes about 50 more answers", self.widget.tally.text())
        self.widget.controls.batch.setValue(40)
        self.wait_until_finished(timeout=60_000)
        self.assertNotRegex(repr(self.widget.desk.card), "r0|consensus")
        for _ in range(20):
            self.answer(int(truth["sport"][self.next_row()] == "yes"))
        sheet = self.output("batch")[:40].copy()
        with sheet.unlocked():
            sheet.set_column("Answer", truth["sport"][sheet.get_column("item").astype(int) - 100])
        self.reopen()
        self.send("data", data)
        self.send("answers", sheet, 0)
        self.wait_until_finished(timeout=60_000)
        self.assertIn("by checking 60 rows", measured := self.widget.summary.figure.text())

        self.choose("question", "money")
        self.wait_until_finished(timeout=60_000)
        self.assertIn("measure takes about 50 more answers", self.widget.tally.text())
        self.choose("goal", "fix")
        self.reopen()
        self.send("data", data)
        self.wait_until_finished(timeout=60_000)
        self.choose("question", "sport")
        audit = self.output("audit")
        self.assertEqual(self.widget.summary.figure.text(), measured)
        self.assertTrue(holds(audit.noise.overall_interval, np.mean(before != truth["sport"])))
        self.widget.create_report_html()
        self.assertEqual(self.widget.report_html.count("by checking 60 rows"), 1)

        self.widget = self.create_widget(OWTrueShares)
        self.send("audit", audit)
        yes = self.output("shares")[1]
        self.assertIn("Measured by 60 answers", self.widget.verdict.line.text())
        self.assertTrue(yes["Low"] <= np.mean(truth["sport"] == "yes") <= yes["High"])

    def test_a_consensus_with_one_class_says_why_it_is_not_measured(self):
        frame = votes(n_items=60)[0]
        self.send("data", read(frame.assign(vote=np.where(frame.index % 30, "ok", "odd"))))
        self.choose("goal", "measure")
        self.assertIsNone(self.output("audit"))
        self.assertIn("measuring needs two classes", self.widget.verdict.notes.text())
        self.choose("goal", "fix")
        self.assertEqual(set(labels(self.output("data"))), {"ok"})

    def test_two_raters_get_one_caution_one_line_of_repairs_and_no_figure(self):
        frame = votes(n_raters=2, each=2)[0]
        self.send("data", read(frame.assign(vote=frame.vote.mask(frame.index == 0, frame.vote.str.upper()))))
        self.assertTrue(np.isnan(self.output("raters").get_column("Error rate").astype(float)).all())
        verdict = self.widget.verdict
        self.assertEqual(verdict.notes.text().count("⚠"), 1)
        self.assertRegex(verdict.repairs.text(), "^Counted as one class.* items with a tie.$")
        self.assertNotIn("%", str(self.widget.raters.table.rows.grid(5)[1:]) + self.widget.raters.caption.text())

    def test_a_workflow_remembers_the_chosen_rater_without_the_name(self):
        frame = votes()[0]
        data = read(frame.assign(rater=frame.rater.map({"r0": "Amara", "r1": "Bertil", "r2": "Chidi"})))
        self.widget = self.create_widget(OWRaterConsensus, stored_settings={"shown_rater": "Chidi", "__version__": 5})
        self.assertNotIn("Chidi", repr(self.settings()))
        self.send("data", data)
        self.wait_until_finished(timeout=60_000)
        self.assertIn("The votes of Chidi", self.widget.raters.caption.text())
        self.widget.raters.table.selectRow(self.widget.raters.names.index("Bertil"))
        self.tick(1)
        self.assertNotRegex(repr(self.settings()), "Amara|Bertil|Chidi")
        self.reopen()
        self.send("data", data)
        self.wait_until_finished(timeout=60_000)
        self.assertIn("The votes of Bertil", self.widget.raters.caption.text())

    def test_a_sheet_names_its_question_and_answers_no_other(self):
        self.send("data", read(tagged()[0]))
        sheet, before = self.output("batch").copy(), self.output("data").Y
        self.assertEqual(set(sheet.get_column("Asked about")), {"money"})
        with sheet.unlocked():
            sheet.set_column("Answer", "yes")
        self.choose("question", "sport")
        self.send("answers", sheet, 0)
        np.testing.assert_array_equal(self.output("data").Y, before)
        self.assertIn("It asks about vote: money", self.widget.verdict.notes.text())
        self.choose("question", "money")
        self.assertGreater(self.output("data").Y[:, 0].sum(), before[:, 0].sum() + 5)

    def test_models_are_marked_tested_and_remembered_without_their_names(self):
        self.send("data", data := read(panel()))
        self.assertIsNone(self.output("models"))
        self.widget.models.marked.emit(list(MODELS))
        self.widget.controls.epsilon.setValue(0.2)
        expected = combine_raters(data).alternative_test(list(MODELS), 0.2)
        np.testing.assert_array_equal(self.output("models").X, expected.table.X)
        self.assertNotIn("like them", str(self.widget.settingsHandler.pack_data(self.widget)))
        self.reopen()
        self.send("data", data)
        self.wait_until_finished()
        self.assertEqual(self.widget.models.verdict.text(), expected.verdict)
        self.send("data", None)
        self.assertIsNone(self.output("models"))

    def test_the_order_of_grades_is_proposed_and_can_be_set(self):
        self.send("data", read(grades(n_grades=4).astype(float).replace({1: "egg", 2: "larva", 3: "pupa", 4: "adult"})))
        self.choose("scale", "ordinal")
        self.assertIsNone(self.output("agreement"))
        self.assertEqual(self.widget.order_edit.text(), "adult < pupa < larva < egg")
        self.widget.order_edit.setText("egg < larva < pupa < adult")
        QTest.keyClick(self.widget.order_edit, Qt.Key_Return)
        self.assertEqual(self.output("data").domain.class_var.values, ("egg", "larva", "pupa", "adult"))

    def test_the_columns_of_an_unpacked_export_are_offered_and_remembered(self):
        frame = long()
        self.send("data", data := table_from_frame(zooniverse(frame, T1=long(1).vote)))
        self.wait_until_finished()
        self.assertEqual(
            (self.widget.columns.form.question, len(self.output("data").domain.class_vars)), ("question", 2)
        )
        self.widget.columns.edited.emit()
        self.reopen()
        self.send("data", data)
        self.assertEqual(len(self.output("data").domain.class_vars), 2)
        self.assertEqual(self.widget.columns.form.question, "question")

    def test_counts_and_questions_in_names_are_guessed(self):
        frame = long(n_raters=5, each=5)
        self.send("data", read(pd.crosstab(frame["item"], frame.vote)))
        self.assertEqual((len(self.output("data")), self.widget.columns.form.form), (120, "counts"))
        self.send("data", read(wide(long()).add_prefix("tone_").join(wide(long(1)).add_prefix("topic_"))))
        self.assertEqual([var.name for var in self.output("data").domain.class_vars], ["tone", "topic"])
        self.widget.columns.edited.emit()
        self.assertEqual(len(self.output("data").domain.class_vars), 2)
