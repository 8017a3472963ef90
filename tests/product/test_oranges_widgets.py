"""Our learners, models and tables in the widgets of Orange and its add-ons."""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from Orange.classification import RandomForestLearner, TreeLearner
from Orange.data import StringVariable, Table
from Orange.widgets.data.owmergedata import OWMergeData
from Orange.widgets.data.owrank import OWRank
from Orange.widgets.model.owadaboost import OWAdaBoost
from Orange.widgets.model.owloadmodel import OWLoadModel
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.visualize.owtreeviewer import OWTreeGraph
from orangewidget.utils.filedialogs import RecentPath

from orangecontrib.labelnoise import (
    NaiveBayesCCCNLearner,
    NaiveBayesPULearner,
    NoiseCorrectedLearner,
    combine_positive_unlabeled,
)
from orangecontrib.labelnoise.widgets.ownoisecorrectedlearner import OWNoiseCorrectedLearner
from tests.data import add_column, blobs, with_ids


class TestInOrange(WidgetTest):
    def test_adaboost_refuses_our_learner_in_its_own_words(self):
        widget = self.create_widget(OWAdaBoost)
        self.send_signal(widget.Inputs.learner, NaiveBayesCCCNLearner(), widget=widget)
        self.assertTrue(widget.Error.no_weight_support.is_shown())

    def test_load_model_shows_its_message_for_a_newer_format(self):
        with TemporaryDirectory() as folder, patch("orangecontrib.labelnoise.learners.model.FORMAT", 99):
            (path := Path(folder, "new.pkcls")).write_bytes(pickle.dumps(NaiveBayesCCCNLearner("em")(Table("iris"))))
            widget = self.create_widget(
                OWLoadModel, stored_settings={"recent_paths": [RecentPath(str(path), None, None)]}
            )
            widget.open_file()
        self.assertTrue(widget.Error.load_error.is_shown())

    def test_the_corrected_base_reaches_tree_viewer_and_rank(self):
        ours, viewer, rank = map(self.create_widget, (OWNoiseCorrectedLearner, OWTreeGraph, OWRank))
        self.send_signal(ours.Inputs.base_learner, TreeLearner(), widget=ours)
        self.send_signal(ours.Inputs.data, Table("iris"), widget=ours)
        self.send_signal(viewer.Inputs.tree, self.get_output(ours.Outputs.base_model, ours, wait=60_000), widget=viewer)
        self.assertGreater(len(viewer.scene.nodes()), 3)
        self.send_signal(rank.Inputs.scorer, NoiseCorrectedLearner(RandomForestLearner(random_state=0)), 0, widget=rank)
        self.send_signal(rank.Inputs.data, Table("iris"), widget=rank)
        self.assertGreaterEqual(self.get_output(rank.Outputs.scores, rank, wait=60_000).X[:, -1].argmax(), 2)

    def test_two_tables_stay_two_through_merge_data(self):
        data = with_ids(blobs(2400, apart=2))
        is_kept = (data.Y == 0) | (np.arange(2400) % 10 == 0)
        pool = data[800:][is_kept[800:]]
        combined = combine_positive_unlabeled(data[:800][data.Y[:800] == 1], pool, "1")
        merge = self.create_widget(OWMergeData)
        self.send_signal(merge.Inputs.data, combined, widget=merge)
        extra = add_column(combined, StringVariable("note"), ["seen"] * len(combined), meta=True)
        self.send_signal(merge.Inputs.extra_data, extra[:, "note"], widget=merge)
        merged = self.get_output(merge.Outputs.data, merge)
        self.assertIn("note", merged.domain)
        model = NaiveBayesPULearner("1")(merged)
        self.assertAlmostEqual(model(pool, model.Probs)[:, 1].mean(), pool.Y.mean(), delta=0.02)
        self.assertIsNone(model.prior_estimate.overall_share)
