"""For each widget: the links to make in place of those that a drag makes, and the links that would mislead."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from Orange.data import Table
from orangecanvas.scheme import SchemeLink, SchemeNode

from ...tables.answers.pick_column import pick_column
from ...tables.noise_table import occurring
from ...tables.true_labels import is_partly_mended
from .canvas_links import SCORERS, TEST_AND_SCORE, Links, class_of, new_link

MENDED = (
    "The link into {sink} is switched off: scores on Mended Data are too good, as its labels were changed to suit "
    "the features. Double-click the link that leaves this widget, and send Data instead."
)
TO_TRAIN_ON_MENDED = " To train on Mended Data, give {sink} other Test Data, and choose 'Test on test data'."
IGNORED = (
    "The Data link of {sink} is switched off: it ignores the noisy Test Data, so its scores would show no noise. "
    "Double-click this widget's link, and connect Preprocessor to Preprocessor instead."
)
ON_TRAINING_ROWS = (
    "The Data link of {sink} is switched off: it would test on noisy copies of the rows that it trained on. "
    "Double-click this widget's link, and connect Preprocessor to Preprocessor instead."
)
ONLY_IN_TESTING = (
    "{sink} tests on noisy labels, but trains on clean ones. To train on noisy ones, double-click the link, and "
    "connect Preprocessor to Preprocessor instead."
)
ON_A_LEARNER = (
    "On {sink}, the Preprocessor replaces the learner's own preprocessing, without which it may fail. Double-click "
    "the link, and connect Noisy Data to Data instead. To compare learners, give the Preprocessor to Test and Score."
)
HIDDEN = (
    "The link into {sink} is switched off: it drops the rows with '?', and would score on positives alone. Give it "
    "the clean table as its Data, and this widget's Preprocessor."
)
NOT_TWO_CLASSES = (
    "The link into {sink} is switched off: it would score on the unlabeled rows or the positives alone. Double-click "
    "the link that leaves this widget, and send Two-Class Data instead."
)


@dataclass(frozen=True)
class Problem:
    message: str
    link: SchemeLink | None = None  # to switch off; None where the scores are right or absent anyway


@dataclass(frozen=True)
class LinkRules:
    instead_of: Callable[[Links, SchemeLink], list[SchemeLink]]  # empty if the dragged link is the right one
    problems: Callable[[Links, SchemeNode], Iterator[Problem]]


def _ends(link: SchemeLink) -> tuple[str, str, str]:
    return link.source_channel.id, class_of(link.sink_node), link.sink_channel.id


def _name(link: SchemeLink) -> str:
    return f"'{link.sink_node.title}'"


def _scored(
    links: Links,
    node: SchemeNode,
    output: str,
    misleads: Callable[[Table], bool],
    still_misleads: Callable[[Table], bool] = lambda _table: True,
) -> Iterator[SchemeLink]:
    """The links by which this output's labels reach a scorer. The tests are of the table as sent, and as it arrives."""
    for first in links.out_of(node, output):
        for last in links.to_scorers(first):
            sent, arrived = links.table_on(first), links.table_on(last)
            if sent is None or arrived is None:  # while a widget works, the link stays as it is
                is_wrong = last in links.switched_off
            else:
                is_wrong = (
                    links.test_once(output, sent, misleads)
                    and not _has_other_labels(arrived, sent)
                    and still_misleads(arrived)
                )
            if is_wrong:
                yield last


def _has_other_labels(arrived: Table, sent: Table) -> bool:
    """Whether a widget on the way has removed the target, or made another column the target."""
    target = arrived.domain.class_var
    return target is None or (target.name in sent.domain and sent.domain[target.name] not in sent.domain.class_vars)


def _has_one_label(data: Table) -> bool:
    return data.domain.has_discrete_class and occurring(data.domain.class_var, data.Y).sum() < 2


def _tests_learners(link: SchemeLink) -> bool:
    """Predictions is left out, since it is also how a model is applied to unlabeled rows."""
    return class_of(link.sink_node) in SCORERS - {"OWPredictions"}


# Label Issues


def _instead_of_mended_data(links: Links, link: SchemeLink) -> list[SchemeLink]:
    source, sink, signal = link.source_node, link.sink_node, link.sink_channel.id
    if link.source_channel.id != "mended_data" or class_of(sink) not in SCORERS:
        return []
    if signal == "train_data" and links.into(sink, "test_data") is not None:
        return []
    if signal == "test_data" and links.share_their_data(source, sink):
        signal = "train_data"
    return [new_link(source, "annotated_data", sink, signal)]


def _is_not_measured_anew(data: Table) -> bool:
    """Mended Data has no record of picks, so one that arrives is from a second Label Issues."""
    return pick_column(data.domain) is None


def _scores_on_mended_data(links: Links, node: SchemeNode) -> Iterator[Problem]:
    for link in _scored(links, node, "mended_data", is_partly_mended, _is_not_measured_anew):
        if link.sink_channel.id != "train_data":
            yield Problem(MENDED.format(sink=_name(link)), link)
        elif not links.uses_test_data(link.sink_node):
            yield Problem((MENDED + TO_TRAIN_ON_MENDED).format(sink=_name(link)), link)


LABEL_ISSUES_LINKS = LinkRules(_instead_of_mended_data, _scores_on_mended_data)


# Label Noise


def _trains_on_noise(links: Links, test_and_score: SchemeNode) -> bool:
    inputs = filter(None, (links.into(test_and_score, signal) for signal in ("train_data", "preprocessor")))
    senders = (node for link in inputs for node in (link.source_node, *links.scheme.upstream_nodes(link.source_node)))
    return "OWLabelNoise" in map(class_of, senders)


def _instead_of_noisy_data(links: Links, link: SchemeLink) -> list[SchemeLink]:
    source, sink = link.source_node, link.sink_node
    if _ends(link) == ("data", TEST_AND_SCORE, "test_data"):
        has_a_test_table = links.uses_test_data(sink) and not links.share_their_data(source, sink)
        if not has_a_test_table and not _trains_on_noise(links, sink):
            return [new_link(source, "preprocessor", sink, "preprocessor")]
    if _ends(link) == ("data", TEST_AND_SCORE, "train_data"):
        clean, sent = links.into(source, "data"), links.table_on(link)
        if clean is not None and sent is not None and _has_one_label(sent):
            return [
                new_link(clean.source_node, clean.source_channel.id, sink, "train_data"),
                new_link(source, "preprocessor", sink, "preprocessor"),
            ]
    return []


def _misplaced_noise(links: Links, node: SchemeNode) -> Iterator[Problem]:
    for link in _scored(links, node, "data", _has_one_label, _has_one_label):
        if _tests_learners(link):
            yield Problem(HIDDEN.format(sink=_name(link)), link)
    for first in links.out_of(node, "data"):
        for link in links.to_scorers(first):
            sink = link.sink_node
            if link.sink_channel.id != "test_data" or not link.enabled or _trains_on_noise(links, sink):
                continue
            if (training := links.into(sink, "train_data")) is None:
                continue
            if not links.uses_test_data(sink):
                yield Problem(IGNORED.format(sink=_name(link)), training)
            elif links.share_their_data(node, sink):
                yield Problem(ON_TRAINING_ROWS.format(sink=_name(link)), training)
            else:  # noise in a test table of its own is an experiment that one may well mean
                yield Problem(ONLY_IN_TESTING.format(sink=_name(link)))
    for link in links.out_of(node, "preprocessor"):
        if link.enabled and class_of(link.sink_node) in ("OWNaiveBayes", "OWLogisticRegression"):
            yield Problem(ON_A_LEARNER.format(sink=_name(link)))


LABEL_NOISE_LINKS = LinkRules(_instead_of_noisy_data, _misplaced_noise)


# Positive-Unlabeled Prior


def _instead_of_candidates(links: Links, link: SchemeLink) -> list[SchemeLink]:
    source, sink, signal = link.source_node, link.sink_node, link.sink_channel.id
    if link.source_channel.id != "candidates":
        return []
    two_classes = new_link(source, "two_class_data", sink, signal)
    if _ends(link) == ("candidates", TEST_AND_SCORE, "train_data"):
        return [two_classes, new_link(source, "learner", sink, "learner")]
    is_a_learner = "model" in (channel.id for channel in sink.output_channels()) and signal == "data"
    return [two_classes] if is_a_learner or _tests_learners(link) else []


def _scores_on_one_kind_of_row(links: Links, node: SchemeNode) -> Iterator[Problem]:
    on_candidates = _scored(links, node, "candidates", lambda _table: True)
    for link in (*on_candidates, *_scored(links, node, "data", _has_one_label, _has_one_label)):
        if _tests_learners(link):
            yield Problem(NOT_TWO_CLASSES.format(sink=_name(link)), link)


PRIOR_LINKS = LinkRules(_instead_of_candidates, _scores_on_one_kind_of_row)
