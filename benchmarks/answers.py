"""How long a widget takes to update after an answer, and its memory over 500 answers.

python benchmarks/answers.py [random|rule]    Label Issues on 100,000 x 50
python benchmarks/answers.py raters           Rater Consensus on 5,000 items with 20 features and 20 raters
python benchmarks/answers.py bulk             One answer for 250,000 highlighted rows, of 300,000 x 10
"""

import os
import sys
import time
import warnings

import numpy as np
import psutil
from AnyQt.QtCore import QEventLoop
from AnyQt.QtWidgets import QApplication
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.labelnoise.widgets.owlabelissues import OWLabelIssues
from orangecontrib.labelnoise.widgets.owraterconsensus import OWRaterConsensus

ROWS, FEATURES, ANSWERS, REPORTED_EVERY = 100_000, 50, 500, 100
# The goal from this answer on
GOALS = {301: "fix", 401: "measure"}
BULK_ROWS, BULK_FEATURES, HIGHLIGHTED = 300_000, 10, 250_000


def labeled(mistakes: str, n_rows: int = ROWS, n_features: int = FEATURES) -> tuple[Table, np.ndarray]:
    """With 10% flipped at random, or by a rule that overlooks a feature."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, n_features))
    truth = x[:, :5].sum(axis=1) > 0
    by_rule = x[:, :4].sum(axis=1) + 1.5 * rng.normal(size=n_rows) > 0.3
    labels = by_rule if mistakes == "rule" else truth ^ (rng.random(n_rows) < 0.1)
    domain = Domain([ContinuousVariable(f"x{i}") for i in range(n_features)], DiscreteVariable("y", ("no", "yes")))
    return Table.from_numpy(domain, x, labels * 1.0), truth


def rated(n_items: int = 5000, n_features: int = 20, n_raters: int = 20) -> tuple[Table, np.ndarray]:
    rng = np.random.default_rng(0)
    truth = (x := rng.normal(size=(n_items, n_features)))[:, :5].sum(axis=1) > 0
    votes = truth[:, None] ^ (rng.random((n_items, n_raters)) < rng.uniform(0.05, 0.35, n_raters))
    raters = [DiscreteVariable(f"rater {i}", ("no", "yes")) for i in range(n_raters)]
    domain = Domain([ContinuousVariable(f"x{i}") for i in range(n_features)], raters)
    return Table.from_numpy(domain, x, votes * 1.0), truth


def wait_for(widget: OWLabelIssues | OWRaterConsensus) -> None:
    while widget.task is not None:
        QApplication.processEvents(QEventLoop.WaitForMoreEvents)


def answer_in_bulk() -> None:
    """The seconds for which the GUI thread works: on the key, and at most on any one event until the outputs follow."""
    widget = OWLabelIssues()
    widget.show()
    widget.set_data(labeled("random", BULK_ROWS, BULK_FEATURES)[0])
    widget.handleNewSignals()
    wait_for(widget)
    widget.table.highlight(widget.table.rows.rows[:HIGHLIGHTED])
    print("| Rows | On the key (s) | On any later event (s) | Until the outputs follow (s) |\n|" + "---|" * 4)
    for page in (widget.table.parent(), widget.desk):
        widget.tabs.setCurrentWidget(page)
        count, start, used = len(page.at_hand), time.perf_counter(), [time.thread_time()]
        widget.answer(0)
        used.append(time.thread_time())
        widget.settingsHandler.pack_data(widget)  # as the canvas does next, for its recovery file
        used.append(time.thread_time())
        while widget.task is not None:
            QApplication.processEvents(QEventLoop.WaitForMoreEvents)
            used.append(time.thread_time())
        on_the_key, *later = np.diff(used)
        print(f"| {count:,} | {on_the_key:.2f} | {max(later):.2f} | {time.perf_counter() - start:.1f} |")
    widget.onDeleteWidget()


def answer_rows(mistakes: str) -> None:
    print("| Mistakes | Goal | Answers | Median (s) | 95th percentile (s) | Process memory (GB) |\n|" + "---|" * 6)
    is_rated, seconds = mistakes == "raters", []
    (data, truth), widget = (rated(), OWRaterConsensus()) if is_rated else (labeled(mistakes), OWLabelIssues())
    widget.show()
    widget.set_data(data)
    widget.handleNewSignals()
    wait_for(widget)
    for done in range(1, ANSWERS + 1):
        if done in GOALS:
            widget.goal = GOALS[done]
            widget.desk.clear()
            widget.commit()
            wait_for(widget)
        widget.tabs.setCurrentWidget(widget.desk)
        start = time.perf_counter()
        widget.answer(int(truth[widget.desk.row]))
        wait_for(widget)
        seconds.append(time.perf_counter() - start)
        if done % REPORTED_EVERY == 0:
            median, slow = np.quantile(seconds[-REPORTED_EVERY:], [0.5, 0.95])
            memory = psutil.Process().memory_info().rss / 1e9
            print(f"| {mistakes} | {widget.goal} | {done} | {median:.2f} | {slow:.2f} | {memory:.2f} |", flush=True)
    widget.onDeleteWidget()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication(["answers"])
    if sys.argv[1:] == ["bulk"]:
        answer_in_bulk()
    else:
        answer_rows(sys.argv[1] if sys.argv[1:] else "random")
