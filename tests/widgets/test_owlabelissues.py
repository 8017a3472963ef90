import gc
import weakref

import numpy as np
from AnyQt.QtCore import Qt
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.audit.withheld_scores import label_checksum
from orangecontrib.labelnoise.core.stack.scores import Kind
from orangecontrib.labelnoise.tables.answers.row_keys import row_keys
from orangecontrib.labelnoise.widgets.owlabelissues import OWLabelIssues
from tests.data import (
    add_column,
    blobs,
    by_a_model,
    checked,
    flipped,
    holds,
    human_labels,
    independent,
    relabel,
    with_ids,
)
from tests.widgets.base import Contract, OurWidgetTest, results_for


class TestLabelIssues(OurWidgetTest, Contract):
    results = ("annotated_data", "mended_data", "selected_data", "noise")

    def setUp(self):
        self.widget = self.create_widget(OWLabelIssues)
        self.clean = independent(1000)
        self.noisy = flipped(self.clean, (0.1, 0.2))

    def test_likely_errors_are_selected_and_mended_once_spot_checks_confirm_them(self):
        self.widget.blind_box.click()
        self.feed(self.noisy)
        selected = self.output("selected_data")
        self.assertEqual(len(selected), self.output("annotated_data").get_column("Selected").sum())
        self.assertIn(
            f"{len(selected)} rows selected. Suggestions are applied once", self.widget.summary.details.text()
        )
        np.testing.assert_array_equal(self.output("mended_data").Y, self.noisy.Y)
        remarks = []
        for _ in range(20):
            self.wait_until_finished()
            remarks.append(self.widget.desk.card.remark)
            self.answer(int(self.clean.Y[self.next_row()]))
        mended = self.output("mended_data")
        changed = mended.get_column("Changed by") == 1
        self.assertGreater(sum("A spot check" in remark for remark in remarks), 5)
        self.assertIn(
            f"spot checks agreed, which released {changed.sum()} suggestions", self.widget.summary.details.text()
        )
        np.testing.assert_array_equal(self.widget.table.rows.ticks, changed)
        np.testing.assert_array_equal(mended.get_column("Old label"), self.noisy.Y)
        self.assertLess(np.mean(mended.Y != self.clean.Y), np.mean(self.noisy.Y != self.clean.Y) / 2)
        self.choose("remedy", "remove")
        np.testing.assert_array_equal(self.output("mended_data").ids, self.noisy.ids[~changed])

    def test_a_script_that_gives_the_same_answers_gets_the_same_tables(self):
        self.choose("goal", "fix")
        self.feed(self.noisy)
        audit = Audit(self.noisy)
        for _ in range(12):
            (row,) = audit.next_rows(1, "fix")
            self.wait_until_finished()
            self.widget.desk.open(int(row))
            self.answer(int(self.clean.Y[row]))
            audit.answer(row, self.clean[row].get_class().value)
        np.testing.assert_array_equal(self.output("mended_data").Y, audit.mended().Y)
        for name in ("P(wrong)", "How picked"):
            np.testing.assert_array_equal(self.output("annotated_data").get_column(name), audit.issues.get_column(name))

    def test_a_stored_threshold_still_mends_without_answers(self):
        stored = {"rule": "above", "threshold": 0.8, "picked": {}, "__version__": 5}
        self.widget = self.create_widget(OWLabelIssues, stored_settings=stored)
        self.feed(self.noisy)
        np.testing.assert_array_equal(self.output("mended_data").Y, Audit(self.noisy).mended(0.8).Y)
        self.assertGreater(np.sum(self.output("mended_data").Y != self.noisy.Y), 50)

    def test_without_evidence_nothing_is_selected(self):
        for name in ("heart_disease", "titanic"):
            self.feed(data := Table(name))
            self.assertIsNone(self.output("selected_data"))
            self.assertEqual(self.widget.table.model().rowCount(), len(data))

    def test_the_top_and_a_threshold(self):
        self.feed(self.noisy)
        self.choose("rule", "top")
        everything = self.output("annotated_data")
        np.testing.assert_array_equal(
            self.output("selected_data").get_column("Suspicion"), np.sort(everything.get_column("Suspicion"))[:-21:-1]
        )
        self.choose("rule", "above")
        self.widget.controls.threshold.setValue(90)
        self.assertEqual(len(self.output("selected_data")), (everything.get_column("P(wrong)") > 0.9).sum())

    def test_a_row_picked_by_hand_survives_sorting_and_saving(self):
        self.feed(self.noisy)
        self.wait_until_finished()
        self.widget.table.sortByColumn(0, Qt.DescendingOrder)
        self.choose("rule", "by hand")
        self.wait_until_finished()
        self.tick(2)
        self.widget.table.sortByColumn(0, Qt.AscendingOrder)
        self.assertEqual(self.widget.table.model().index(997, 0).data(Qt.CheckStateRole), Qt.Checked)
        self.reopen()
        self.feed(self.noisy)
        self.assertEqual(self.output("selected_data").ids.tolist(), [self.noisy.ids[997]])
        self.feed(blobs(200))
        self.assertIsNone(self.output("selected_data"))

    def test_a_pick_follows_its_row_when_others_are_dropped(self):
        data = flipped(blobs(200), (0.1, 0.1))
        data = relabel(data, np.where(np.arange(200) < 20, np.nan, data.Y))
        self.widget = self.create_widget(
            OWLabelIssues,
            stored_settings={
                "rule": "by hand",
                "picked": {"labels": label_checksum(data.Y), "rows": [50]},
                "__version__": 1,
            },
        )
        for given in (data, data[20:], data[::-1]):
            self.feed(given)
            self.assertEqual(self.output("selected_data").ids.tolist(), [data.ids[50]])

    def test_one_key_answers_and_the_next_row_follows_at_once(self):
        self.choose("goal", "fix")
        self.feed(data := with_ids(self.noisy))
        self.wait_until_finished()
        order = self.widget.shown.batch.queue
        rows = self.press(Qt.Key_Return, "0", "?", "1", Qt.Key_Backspace)
        self.assertEqual((rows, self.widget.desk.row), (order[:5].tolist(), order[3]))
        answers = self.output("annotated_data").get_column("Answer")
        self.assertEqual((answers[rows[:3]].tolist(), np.isfinite(answers).sum()), ([data.Y[rows[0]], 0, 2], 3))
        self.assertIn(f"id r{order[3]} is labeled", self.widget.desk.title.text())
        for remedy in ("relabel", "remove", "keep"):
            self.choose("remedy", remedy)
            mended = self.output("mended_data")
            self.assertEqual(mended.Y[mended.get_column("id") == f"r{rows[1]}"].tolist(), [0])

    def test_answers_outlive_every_change_and_are_no_defaults(self):
        self.feed(data := with_ids(self.noisy)[:300])
        self.wait_until_finished()
        rows = self.press(*"1111")
        self.feed(None)
        self.assertIn("4 answers kept", self.widget.tally.text())
        self.widget.saveSettings()
        self.assertEqual(self.create_widget(OWLabelIssues, reset_default_settings=False).answers, {})
        self.reopen()
        self.feed(data[np.delete(np.arange(300), rows[0])[::-1]])
        found = self.output("annotated_data")
        self.assertEqual(set(found.get_column("id")[found.get_column("Answer") == 1]), {f"r{row}" for row in rows[1:]})
        self.assertIn("3 answers, 1 kept for rows that are absent", self.widget.tally.text())

    def test_measuring_hides_the_suggestion_and_ends_in_a_report(self):
        data, truth = human_labels(300)
        self.feed(data := with_ids(data))
        self.choose("goal", "measure")
        self.wait_until_finished()
        self.assertEqual((self.widget.desk.card.remark, self.widget.desk.card.grid[0]), ("", ["", "This row"]))
        self.assertIn("measure takes about 50 more answers", self.widget.tally.text())
        for _ in range(100):
            self.answer(int(truth[self.next_row()]))
        mended = self.output("mended_data")
        self.assertEqual(set(self.output("noise").get_column("Basis")), {"checked"})
        self.assertTrue(holds(self.widget.shown.status.n_left[1:], np.sum(truth != mended.Y)))
        self.widget.create_report_html()
        for words in (" confirmed, ", " corrected, ", "It still has about", "of the true "):
            self.assertIn(words, self.widget.report_html)
        self.feed(relabel(data, mended.Y))
        self.assertEqual(set(self.output("noise").get_column("Basis")), {"none"})
        self.assertIn("Labels have changed since the random rows were drawn", self.widget.verdict.notes.text())

    def test_a_colleagues_answers_stay_and_conflicts_are_shown(self):
        self.feed(self.noisy)
        batch = self.output("batch")[:3].copy()
        (row,) = self.press("0")
        with batch.unlocked():
            batch.metas[:, -2] = ["1", "0", "NOT SURE"]
        self.send("answers", batch)
        self.wait_until_finished()
        self.assertIn("Conflicting answers in 1 row", self.widget.verdict.notes.text())
        self.assertEqual(self.press("1"), [row])
        self.send("answers", None)
        answers = self.output("annotated_data").get_column("Answer")
        self.assertEqual((sorted(answers[np.isfinite(answers)]), self.widget.verdict.notes.text()), ([0, 1, 2], ""))

    def test_results_of_test_and_score_need_no_data(self):
        self.noisy = flipped(clean := blobs(400, apart=1.5), (0.1, 0.1))
        self.send("results", results_for(self.noisy))
        found = self.output("annotated_data")
        self.assertGreater(average_precision_score(self.noisy.Y != clean.Y, found.get_column("Suspicion")), 0.8)
        self.assertTrue(self.widget.shown.audit.evidence.found.scores.models_of(Kind.EXTERNAL))

    def answer_truly(self, truth, count):
        for _ in range(count):
            self.answer(int(truth[self.next_row()]))
        self.wait_until_finished(timeout=60_000)

    def aim_at(self, goal):
        self.choose("goal", goal)
        self.wait_until_finished(timeout=60_000)

    def test_roles_are_guessed_shown_and_can_be_changed(self):
        data, _ = by_a_model(300)
        sure = data.get_column("confidence").astype(float)
        for name, cells in (("p_no", np.abs(data.Y - sure)), ("p_yes", 1 - np.abs(data.Y - sure))):
            data = add_column(data, ContinuousVariable(name), cells)
        stray = DiscreteVariable("y", ("no", "yes", "yse"))
        domain = Domain(data.domain.attributes, stray, data.domain.metas)
        self.feed(data := Table.from_numpy(domain, data.X, np.r_[2, data.Y[1:]], data.metas))
        self.assertEqual(self.output("annotated_data").get_column("Suspicion").argmax(), 0)
        self.assertEqual(
            [text for _, text in self.widget.roles.in_words()], ["text", "confidence", "(none)", "(none)", "p_…"]
        )
        features = self.widget.shown.audit.evidence.training.encoder.features
        self.assertEqual({var.name[:5] for var in features}, {"“word"})
        self.choose("text", "")
        self.reopen()
        self.feed(data)
        self.assertEqual(
            [text for _, text in self.widget.roles.in_words()], ["(none)", "confidence", "(none)", "(none)", "p_…"]
        )

    def test_labels_alone_can_be_measured(self):
        data, truth = human_labels(300)
        self.feed(data.transform(Domain([], data.domain.class_var)))
        self.aim_at("measure")
        self.answer_truly(truth, 60)
        self.assertIn("by checking 60 rows", self.widget.summary.figure.text())

    def test_without_answers_nothing_on_the_screen_clears_the_labels(self):
        self.feed(by_a_model(500)[0])
        self.wait_until_finished(timeout=60_000)
        self.widget.create_report_html()
        self.assertRegex(self.widget.summary.details.text(), r"About \d+ of the [\d,]+ labels do not fit")
        self.assertEqual("The table's rows: 500 unchecked.", self.widget.summary.table.text())
        for words in ("no wrong", "no label is", "reveal"):
            self.assertNotIn(words, (self.widget.report_html + self.widget.verdict.line.text()).lower())

    def test_the_record_is_saved_and_sent_and_outlives_undo_and_added_rows(self):
        self.choose("goal", "fix")
        data, truth = human_labels(600)
        self.feed((data := with_ids(data))[:540])
        self.wait_until_finished(timeout=60_000)
        self.answer_truly(truth, 10)
        self.widget.workspace.open_row(by_hand := int(self.widget.shown.batch.queue[200]))
        self.answer_truly(truth, 1)
        self.aim_at("measure")
        self.answer_truly(truth, 61)
        self.press(Qt.Key_Backspace)
        picks, verdict = self.output("annotated_data").get_column("How picked"), self.widget.summary.figure.text()
        self.assertEqual(sum(pick.startswith("fix after draw 0;") for pick in picks), 10)
        self.assertTrue(picks[by_hand].startswith("hand after draw 0;") and "by checking 60 rows" in verdict)
        self.assertEqual(Audit(self.output("annotated_data")).status().figure, verdict)
        self.assertNotIn("How picked", self.output("mended_data").domain)

        self.reopen()
        self.feed(data[:540][::-1])
        np.testing.assert_array_equal(self.output("annotated_data").get_column("How picked"), picks[::-1])
        self.feed(data)
        self.wait_until_finished(timeout=60_000)
        self.assertIn("No answer stands for 10% of the rows", self.widget.verdict.notes.text())
        self.assertGreaterEqual(self.widget.shown.batch.queue[:6].min(), 540)
        self.answer_truly(truth, 10)
        self.assertEqual(self.widget.verdict.notes.text(), "")
        self.assertIn("by checking 70 rows", self.widget.summary.figure.text())

    def test_a_sheet_of_drawn_rows_measures_though_rows_were_fixed_meanwhile(self):
        data, truth = human_labels(400)
        self.feed(data := with_ids(data))
        self.widget.controls.batch.setValue(100)
        self.aim_at("measure")
        sheet = self.output("batch")[::-1].copy()
        self.aim_at("fix")
        self.answer_truly(truth, 20)
        self.reopen()
        self.feed(data)
        with sheet.unlocked():
            sheet.metas[:, -2] = [f"{truth[data.ids == row][0]:.0f}" for row in sheet.ids]
        self.send("answers", sheet)
        self.wait_until_finished(timeout=60_000)
        self.assertIn("by checking 100 rows", self.widget.summary.figure.text())

    def test_answers_of_format_2_stay_and_measure_once_their_picks_are_known(self):
        data, truth = human_labels(400)
        scheme = {"target": "y", "id": False, "columns": [var.name for var in data.domain.variables]}
        keys = row_keys(data, scheme["columns"], scheme["columns"], by_id=False)[:100].tolist()
        entries = [(0, key, f"{true:.0f}", None, "own") for key, true in zip(keys, truth, strict=False)]
        stored = {"answers": {"schemes": [scheme], "entries": entries}, "picked": {}, "__version__": 2}
        self.widget = self.create_widget(OWLabelIssues, stored_settings=stored)
        self.feed(data)
        self.aim_at("measure")
        self.assertEqual((self.widget.text, self.widget.confidence), ("", ""))
        np.testing.assert_array_equal(self.output("mended_data").Y[:100], truth[:100])
        self.assertIsNone(self.widget.shown.status.share)
        self.assertIn("How were the rows of 100 answers picked?", self.widget.how_picked.text.text())
        self.widget.how_picked.buttons[0].click()
        self.reopen()
        self.feed(data)
        self.assertEqual(Audit(self.output("annotated_data")).noise.basis, "checked")
        self.assertIn("by checking 100 rows", self.widget.summary.figure.text())
        self.assertTrue(self.widget.how_picked.isHidden())

    def test_a_column_of_answers_measures_with_its_column_of_probabilities(self):
        chance = np.where(self.noisy.Y, 0.3, 0.05)
        rows = np.flatnonzero(np.random.default_rng(0).random(1000) < chance)
        self.feed(data := add_column(checked(self.noisy, self.clean.Y, rows), ContinuousVariable("chance"), chance))
        self.choose("verified", "checked")
        self.assertNotIn("checked", self.output("noise").get_column("Basis"))
        self.choose("sampled", "chance")
        wanted = Audit(data, verified="checked", sampled="chance").noise
        np.testing.assert_allclose(self.output("noise").get_column("Noise rate").astype(float), wanted.rates)
        self.assertIn(f"by checking {len(rows)} rows", self.widget.summary.figure.text())
        self.choose("verified", "")
        self.assertEqual(self.widget.sampled, "")

    def test_a_row_without_a_label_is_drawn_and_shown(self):
        self.feed(relabel(self.noisy, np.where(np.arange(1000) % 2, np.nan, self.noisy.Y)))
        self.aim_at("measure")
        while not self.widget.desk.row % 2:
            self.answer(0)
        row = self.widget.desk.row
        self.assertEqual(self.widget.desk.card.grid[0], ["", "This row"])
        self.answer(1)
        self.assertEqual(self.output("mended_data").Y[row], 1)

    def test_roles_are_guessed_in_new_widgets_after_an_upgrade(self):
        defaults = {"top": 30, "remedy": "keep"}
        OWLabelIssues.migrate_settings(defaults, 2)
        self.assertEqual(defaults, {"top": 30, "remedy": "keep"})

    def test_answers_leave_no_earlier_audit_alive(self):
        self.feed(self.noisy)
        self.aim_at("measure")
        audits = []
        gc.disable()  # a cycle would keep large arrays until the collector happens to run
        self.addCleanup(gc.enable)
        for _ in range(6):
            self.answer_truly(self.clean.Y, 2)
            audits.append(weakref.ref(self.widget.shown.audit))
        self.assertEqual([audit() is not None for audit in audits], [False] * 5 + [True])


class TestTags(OurWidgetTest):
    def test_one_tag_is_checked_at_a_time(self):
        self.widget, rng, iris = self.create_widget(OWLabelIssues), np.random.default_rng(0), Table("iris")
        has = {"long": iris.X[:, 2] > 2.5, "wide": iris.X[:, 3] > 1.7, "any": np.ones(150, dtype=bool)}
        lists = ["; ".join(rng.permutation([tag for tag in has if has[tag][row]])) for row in range(150)]
        values, labels = np.unique(lists, return_inverse=True)
        self.send(
            "data",
            Table.from_numpy(Domain(iris.domain.attributes, DiscreteVariable("tags", values.tolist())), iris.X, labels),
        )
        for tag in ("long", "wide"):
            self.choose("tag", tag)
            mended = self.output("mended_data")
            self.assertEqual((mended.domain.class_var.name, mended.Y.tolist()), (f"tags: {tag}", has[tag].tolist()))
            self.assertTrue(self.widget.tally.text().startswith("No answers yet"))
            self.assertIn("tags", self.widget.shown.audit.items.influencing)
            self.answer(int(has[tag][self.next_row()]))
        self.choose("tag", "long")
        self.wait_until_finished(timeout=60_000)
        self.assertTrue(self.widget.tally.text().startswith("1 answer, 1 kept for another question."))
