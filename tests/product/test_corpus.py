"""A Corpus of Orange3-Text stays a working one. tests/installs.py runs this where that add-on is installed."""

import pickle

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.labelnoise import (
    Audit,
    HidePositives,
    LabelNoise,
    NaiveBayesCCCNLearner,
    combine_positive_unlabeled,
    combine_raters,
    find_label_issues,
    mend_labels,
)
from orangecontrib.labelnoise.lab.simulated_raters import with_raters
from orangecontrib.labelnoise.widgets.owlabelissues import OWLabelIssues
from orangecontrib.labelnoise.widgets.owlabelnoise import OWLabelNoise
from orangecontrib.labelnoise.widgets.owpositiveunlabeledprior import OWPositiveUnlabeledPrior
from orangecontrib.labelnoise.widgets.owraterconsensus import OWRaterConsensus
from tests.widgets.base import OurWidgetTest

pytest.importorskip("orangecontrib.text")
from orangecontrib.text import Corpus, preprocess
from orangecontrib.text.vectorization import BowVectorizer
from orangecontrib.text.widgets.owbagofwords import OWTBagOfWords
from orangecontrib.text.widgets.owcorpusviewer import OWCorpusViewer
from orangecontrib.text.widgets.owwordcloud import OWWordCloud

WORDS = ["Ball", "Goal", "Team", "Match", "Coach", "Vote", "Party", "Law", "Tax", "Mayor"]


def documents(n_rows=120):
    """Preprocessed, so that its tokens are not the default ones. The first word of a text is its own."""
    rng, labels = np.random.default_rng(0), np.arange(n_rows) % 2
    texts = [" ".join([f"Doc{row}", *rng.choice(WORDS[3 * y :][:7], 8 + row % 3)]) for row, y in enumerate(labels)]
    metas = np.array([[f"Secret title {row}", text] for row, text in enumerate(texts)], dtype=object)
    domain = Domain([], DiscreteVariable("topic", ("sport", "politics")), map(StringVariable, ("name", "text")))
    corpus = Corpus.from_numpy(domain, np.empty((n_rows, 0)), labels, metas, text_features=[domain["text"]])
    corpus.attributes["language"] = "sl"
    corpus.set_title_variable("name")
    corpus = preprocess.PreprocessorList([preprocess.WhitespaceTokenizer(), preprocess.NGrams((1, 2))])(corpus)
    corpus.pos_tags = np.array([["NN"] * len(tokens) for tokens in corpus.tokens], dtype=object)
    return corpus


def counted(corpus):
    """As after Bag of Words, which also turns the tokens into n-grams."""
    tokens, with_words = corpus.tokens, BowVectorizer().transform(corpus)
    with_words.store_tokens(tokens)
    return with_words


def by_document(corpus):
    about = zip(corpus.titles, corpus.tokens.tolist(), corpus.pos_tags.tolist(), corpus.ngrams, strict=True)
    return dict(zip(corpus.documents, about, strict=True))


class TestCorpus(OurWidgetTest):
    def setUp(self):
        self.corpus = counted(documents())
        self.expected = by_document(self.corpus)
        self.readers = [self.create_widget(kind) for kind in (OWCorpusViewer, OWWordCloud, OWTBagOfWords)]
        self.readers[1].webview.evalJS = lambda code: None  # drawing the cloud takes seconds

    def tearDown(self):
        self.assertEqual(by_document(self.corpus), self.expected)
        super().tearDown()

    def assert_works(self, corpus):
        self.assertIsInstance(corpus, Corpus)
        self.assertEqual((corpus.language, [var.name for var in corpus.text_features]), ("sl", ["text"]))
        self.assertEqual(by_document(corpus), {text: self.expected[text] for text in corpus.documents})
        viewer, cloud, bag = self.readers
        for reader in self.readers:
            self.send_signal(reader.Inputs.corpus, corpus, widget=reader)
        self.assertEqual(viewer.doc_list.model().rowCount(), len(corpus))
        self.wait_until_finished(cloud)
        self.assertTrue(len(self.get_output(cloud.Outputs.word_counts, cloud)))
        again = self.get_output(bag.Outputs.corpus, bag)
        self.assertTrue(again.get_column(f"{corpus.tokens[0][0]}_NN")[0])
        # The new words are computed for other documents by the same preprocessing.
        new = Corpus.from_numpy(Domain([], metas=[corpus.domain["text"]]), np.empty((1, 0)), metas=[["Ball Ball"]])
        self.assertEqual(list(corpus.used_preprocessor(new).ngrams), [["Ball", "Ball", "Ball Ball"]])

    def assert_outputs_work(self, *names):
        for name in names:
            with self.subTest(name):
                self.assert_works(self.output(name))

    def assert_a_sheet_works(self):
        """It has the text, and no trace of the titles."""
        batch = self.output("batch")
        self.assertEqual([list(ngrams) for ngrams in batch.ngrams], [self.expected[one][3] for one in batch.documents])
        self.assertEqual((batch.titles[0], "name" in batch.domain), ("Document 1", False))
        self.send_signal(self.readers[0].Inputs.corpus, batch, widget=self.readers[0])
        self.assertEqual(self.readers[0].doc_list.model().rowCount(), len(batch))

    def test_functions(self):
        noisy = LabelNoise(0.2)(self.corpus)[::-1]
        audit = Audit(noisy)
        audit.answer([3, 5], ["sport", "no class"])
        rated = with_raters(self.corpus, 0.2, 3, 0.1, exact=True, seed=0).data
        outputs = [noisy, find_label_issues(noisy), mend_labels(noisy, threshold=0.5), audit.data, audit.issues]
        outputs += [audit.mended(0.5, remove=True), HidePositives("sport", 0.5)(self.corpus)]
        outputs += [find_label_issues(documents())]  # by the words of its text
        outputs += [combine_raters(rated, [var.name for var in rated.domain.class_vars]).table]
        for corpus in outputs:
            self.assert_works(corpus)

    def test_label_noise_into_label_issues(self):
        self.widget = self.create_widget(OWLabelNoise)
        self.send("data", self.corpus)
        self.assert_works(noisy := self.output("data"))
        self.widget = self.create_widget(OWLabelIssues, stored_settings={"rule": "top", "remedy": "remove"})
        self.send("data", noisy)
        self.assert_outputs_work("selected_data", "annotated_data", "mended_data")
        self.assertLess(len(self.output("mended_data")), len(noisy))
        self.assertGreater(np.mean(self.output("selected_data").get_column("Flipped")), 0.7)
        self.assert_a_sheet_works()

    def test_a_text_that_is_not_sent_out_leaves_no_tokens(self):
        sheet = Audit(self.corpus).sheet(np.arange(3), ["topic"])
        self.assertEqual((sheet.text_features, sheet.has_tokens(), sheet.pos_tags), ([], False, None))

    def test_rater_consensus(self):
        self.widget = self.create_widget(OWRaterConsensus)
        self.send("data", with_raters(self.corpus, 0.2, 3, 0.1, exact=True, seed=0).data)
        self.assert_outputs_work("data")
        self.assert_a_sheet_works()

    def test_one_table_of_positives_and_unlabeled_rows(self):
        self.widget = self.create_widget(OWPositiveUnlabeledPrior)
        self.send("data", HidePositives("sport", 0.5, as_unknown=True)(self.corpus))
        self.assert_outputs_work("candidates", "data", "two_class_data")
        self.assert_a_sheet_works()

    def test_two_tables(self):
        is_known = np.arange(len(self.corpus)) % 4 == 0
        positives, pool = self.corpus[is_known], self.corpus[~is_known].transform(without_class(self.corpus))
        self.assert_works(combine_positive_unlabeled(positives, pool, "sport"))
        self.widget = self.create_widget(OWPositiveUnlabeledPrior)
        self.send("data", positives)
        self.send("unlabeled", pool)
        self.assert_outputs_work("candidates", "data", "two_class_data")
        self.assertCountEqual(self.output("candidates").documents, pool.documents)
        self.assert_a_sheet_works()

    def test_a_corpus_beside_a_plain_table(self):
        first, second = self.corpus[:30], self.corpus[30:]
        for positives, pool in (as_table(first), second), (first, as_table(second)):
            both = combine_positive_unlabeled(positives, pool, "sport")
            self.assertEqual((both.language, both.documents), ("sl", self.corpus.documents))
            self.assertEqual(list(both.ngrams), list(self.corpus.ngrams))

    def test_two_bags_of_words_are_refused_with_the_remedy(self):
        with self.assertRaisesRegex(ValueError, "computed apart.*Select Rows"):
            combine_positive_unlabeled(counted(documents()[:30]), counted(documents()[30:]), "sport")

    def test_a_saved_model_reads_new_documents(self):
        raw = documents()
        raw.pos_tags = None
        model = NaiveBayesCCCNLearner()(BowVectorizer().transform(raw[:80]))
        loaded = pickle.loads(saved := pickle.dumps(model))
        self.assertNotIn(b"Secret", saved)
        self.assertGreater(np.mean(loaded(raw[80:]) == raw[80:].Y), 0.9)


def without_class(corpus):
    return Domain(corpus.domain.attributes, None, corpus.domain.metas)


def as_table(corpus):
    return Table.from_numpy(corpus.domain, corpus.X, corpus.Y, corpus.metas)
