import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.labelnoise import estimate_prior
from orangecontrib.labelnoise.widgets.owpositiveunlabeledprior import OWPositiveUnlabeledPrior
from tests.data import add_column, blobs, checked, flipped, holds, relabel, with_class, with_ids
from tests.widgets.base import Contract, OurWidgetTest


class TestPrior(OurWidgetTest, Contract):
    results = ("candidates", "data", "two_class_data", "estimate", "model")

    def setUp(self):
        self.widget = self.create_widget(OWPositiveUnlabeledPrior)
        self.heart = Table("heart_disease")
        self.marked = flipped(self.heart, (0, 0.5)).Y == 1
        self.data = with_class(self.heart, ("sick",), np.where(self.marked, 0, np.nan))
        self.share = estimate_prior(self.data, "sick").unlabeled_share

    def shown_share(self):
        return np.nanmax(self.output("estimate").get_column("Unlabeled share"))

    def test_a_column_of_answers_measures_once_it_is_said_to_be_random(self):
        clean = blobs(600)
        partly = relabel(clean, clean.Y * (clean.X[:, 0] > 1))
        self.feed(checked(partly, clean.Y, np.arange(0, 600, 4)))
        self.choose("verified", "checked")
        self.assertNotIn("checked", self.output("estimate").get_column("Basis"))
        self.widget.how_picked.buttons[0].click()
        self.assertEqual(set(self.output("estimate").get_column("Basis")), {"checked"})
        self.assertTrue(holds(self.widget.shown.prior.unlabeled_interval, clean.Y[partly.Y == 0].mean()))

    def test_the_outputs(self):
        self.feed(self.data)
        chances, pool = (self.output(name).get_column("P(positive)") for name in ("data", "candidates"))
        self.assertTrue((chances[self.marked] == 1).all() and chances.min() >= 0)
        np.testing.assert_array_equal(pool, np.sort(chances[~self.marked])[::-1])
        self.assertAlmostEqual(pool.mean(), self.share, delta=0.05)
        self.assertEqual(self.shown_share(), self.share)
        np.testing.assert_array_equal(self.output("two_class_data").Y, ~self.marked)
        self.assertEqual(
            self.output("learner")(self.output("two_class_data")).prior_estimate.unlabeled_share, self.share
        )

    def test_any_column_can_be_the_label(self):
        self.feed(add_column(self.heart, DiscreteVariable("known", ("no", "yes")), self.marked))
        self.choose("label_column", "known")
        self.assertEqual(self.shown_share(), self.share)
        self.assertEqual(self.output("two_class_data").domain.attributes, self.heart.domain.attributes)

    def test_two_tables_without_a_class(self):
        plain = add_column(
            self.heart.transform(Domain(self.heart.domain.attributes)),
            StringVariable("name"),
            [f"p{i}" for i in range(303)],
            meta=True,
        )
        self.feed(plain[self.marked])
        self.send("unlabeled", plain[~self.marked])
        self.assertEqual(self.shown_share(), self.share)
        self.assertEqual(set(self.output("candidates").get_column("name")), set(plain[~self.marked].get_column("name")))
        self.assertNotIn("all rows", self.widget.summary.details.text())

    def test_a_typed_share(self):
        self.feed(self.data)
        self.widget.controls.share_is_known.click()
        self.widget.controls.known_share.setValue(25)
        self.reopen()
        self.feed(self.data)
        self.assertAlmostEqual(self.shown_share(), 0.25)

    def test_where_nothing_can_be_estimated_no_positives_are_drawn_or_counted(self):
        for data, is_estimated in ((self.data, True), (relabel(self.data, np.roll(self.data.Y, 100)), False)):
            self.feed(data)
            self.wait_until_finished()
            legend = [label.text for _, label in self.widget.plot.key.items]
            self.assertEqual("Estimated positives among them" in legend, is_estimated)
            self.assertEqual("should hold about" in self.widget.hits.text(), is_estimated)

    def test_hits_that_move_to_the_confirmed_file_still_count(self):
        data = with_ids(blobs(600, apart=1.2))
        plain = data.transform(Domain(data.domain.attributes, metas=data.domain.metas))
        confirmed = np.isin(np.arange(600), np.argsort(-data.X.sum(axis=1) * data.Y)[:60])
        self.send("data", plain[confirmed])
        self.send("unlabeled", plain[~confirmed])
        self.widget.controls.batch.setValue(120)
        self.choose("goal", "measure")
        self.wait_until_finished()
        ids, truth, hits = (
            self.widget.shown.all_rows.get_column("id"),
            dict(zip(data.get_column("id"), data.Y, strict=True)),
            [],
        )
        for _ in range(120):
            name = ids[self.next_row()]
            hits += [name] * int(truth[name])
            self.answer(self.widget.bar.names.index("Hit" if truth[name] else "Cleared"))
        self.assertEqual(len(self.output("candidates")), 540 - 120)
        first, moved = self.widget.shown.prior, confirmed | np.isin(data.get_column("id"), hits)
        self.assertTrue(first.basis == "checked" and holds(first.unlabeled_interval, data.Y[~confirmed].mean()))
        self.assertRegex(self.widget.hits.text(), r"The top 120 rows should hold about \d+ positives\.")
        for pool in (~moved, ~confirmed):
            self.send("data", plain[moved])
            self.send("unlabeled", plain[pool])
            self.wait_until_finished()
            self.assertAlmostEqual(self.widget.shown.prior.unlabeled_share, first.unlabeled_share, delta=0.03)
