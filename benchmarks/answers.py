"""How long a widget takes to update after an answer, and its memory over 500 answers.

python benchmarks/answers.py [random|rule]    Label Issues on 100,000 x 50
python benchmarks/answers.py raters           Rater Consensus on 5,000 items with 20 features and 20 raters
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

ROWS, FEATURES, ANSWERS, FIXED, REPORTED_EVERY = 100_000, 50, 500, 200, 100


def labeled(mistakes: str) -> tuple[Table, np.ndarray]:
    """With 10% flipped at random, or by a rule that overlooks a feature."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, FEATURES))
    truth = x[:, :5].sum(axis=1) > 0
    by_rule = x[:, :4].sum(axis=1) + 1.5 * rng.normal(size=ROWS) > 0.3
    labels = by_rule if mistakes == "rule" else truth ^ (rng.random(ROWS) < 0.1)
    domain = Domain([ContinuousVariable(f"x{i}") for i in range(FEATURES)], DiscreteVariable("y", ("no", "yes")))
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


def answer_rows(mistakes: str) -> None:
    is_rated, seconds = mistakes == "raters", []
    (data, truth), widget = (rated(), OWRaterConsensus()) if is_rated else (labeled(mistakes), OWLabelIssues())
    widget.show()
    widget.set_data(data)
    widget.handleNewSignals()
    widget.tabs.setCurrentWidget(widget.desk)
    wait_for(widget)
    for done in range(1, ANSWERS + 1):
        if done == FIXED + 1 and not is_rated:
            widget.goal = "measure"
            widget.desk.clear()
            widget.commit()
            wait_for(widget)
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
    print("| Mistakes | Goal | Answers | Median (s) | 95th percentile (s) | Process memory (GB) |\n|" + "---|" * 6)
    answer_rows(sys.argv[1] if sys.argv[1:] else "random")
