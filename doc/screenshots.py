"""Regenerate the manual's screenshots from the example workflows, in the real canvas.

python doc/screenshots.py [FOLDER [ORANGE'S OPTIONS]]

It needs a display; on a server, put xvfb-run in front. For the dark theme, add --style=fusion:breeze-dark.
"""

import os
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np
from AnyQt.QtCore import QSettings, QTimer
from AnyQt.QtGui import QImage
from AnyQt.QtTest import QTest
from Orange.canvas.__main__ import OMain
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from sklearn.datasets import load_digits

sys.path.insert(0, str(Path(__file__).parents[1]))
from orangecontrib.labelnoise import tutorials
from orangecontrib.labelnoise.tables.outputs import with_labels
from tests.canvas import Workflow
from tests.items import sentences, text_table

# Each workflow's pictures: the file name, and the title of the widget
PICTURES = {
    100: {"label-noise": "Label Noise", "naive-bayes-cccn": "Naive Bayes (CCCN)"},
    110: {"noise-curve": "One class"},
    120: {"naive-bayes-data": "Naive Bayes Data"},
    130: {"grid": "Label Issues", "overview": "Label Issues"},
    135: {"check": "Label Issues", "summary": "Label Issues", "colleagues": "Label Issues"},
    137: {"true-shares": "True Shares"},
    138: {"effects": "True Shares"},
    139: {"report-card": "Noise-Corrected Scores"},
    145: {"rater-consensus": "Rater Consensus", "models": "Rater Consensus"},
    140: {"noise-corrected-scores": "Noise-Corrected Scores"},
    150: {"positive-unlabeled-prior": "Positive-Unlabeled Prior"},
    160: {"noise-corrected-learner": "Noise-Corrected Learner"},
}
# Given before a picture is taken
ANSWERS = {"check": 35, "summary": 40, "true-shares": 100, "effects": 150, "report-card": 100}
OFFLINE = {
    "startup/check-updates": False,
    "notifications/check-notifications": False,
    "reporting/send-statistics": False,
    "reporting/permission-requested": True,
}


def answer(workflow: Workflow, count: int) -> None:
    """The true labels stand in for someone who checks."""
    for _ in range(count // 5):
        workflow.answer("Label Issues", workflow["Label Issues"].data.get_column("True label"), 5)


def show_digits(workflow: Workflow, folder: str) -> None:
    """scikit-learn's copy of the UCI digits, with a tenth of the labels flipped."""
    digits, widget = load_digits(), workflow["Label Issues"]
    paths = np.array([[f"{folder}/{row}.png"] for row in range(len(digits.target))], dtype=object)
    for (path,), pixels in zip(paths, (255 - 15 * digits.images).astype(np.uint8), strict=True):
        QImage(pixels.tobytes(), 8, 8, QImage.Format_Grayscale8).save(path)
    features = [ContinuousVariable(name) for name in digits.feature_names]
    domain = Domain(features, DiscreteVariable("digit", tuple("0123456789")), [StringVariable("image")])
    labels = (digits.target + (np.arange(len(paths)) % 10 == 7)) % 10
    widget.rule = "likely"
    widget.set_data(Table.from_numpy(domain, digits.data, labels, paths))
    widget.handleNewSignals()
    workflow.finish()
    widget.tabs.setCurrentWidget(widget.grid)
    widget.grid.tiles.highlight(widget.grid.tiles.rows.rows[:8])


def show_copies(workflow: Workflow) -> None:
    """Three texts of our own, each twice, among made-up ones."""
    widget, (texts, labels) = workflow["Label Issues"], sentences(400)
    parcel = "The parcel came two days late, and the box had been opened. Nobody answers the phone."
    own = [parcel, f"Fwd: {parcel.replace('two', '2')}", *["Works well, and was easy to set up."] * 2, *texts[:1]]
    splits = ["train"] * 300 + ["test"] * 100 + ["train", "test", "train", "train", "test"]
    data = text_table([*texts, *own], [*labels, 0, 1, 1, 1, labels[0]], split=splits)
    widget.set_data(with_labels(data, data.Y, DiscreteVariable("label", ("complaint", "praise"))))
    widget.handleNewSignals()
    workflow.finish()
    widget.tabs.setCurrentWidget(widget.overview)


def show_models(workflow: Workflow) -> None:
    """Simulated votes."""
    widget, rng = workflow["Rater Consensus"], np.random.default_rng(0)
    rates = dict.fromkeys(("rater 1", "rater 2", "rater 3", "rater 4"), 0.15) | {"large model": 0.1, "small model": 0.3}
    votes = rng.integers(2, size=(300, 1)) ^ (rng.random((300, 6)) < [*rates.values()])
    widget.set_data(
        Table.from_numpy(Domain([], [DiscreteVariable(name, ("no", "yes")) for name in rates]), votes[:, :0], votes)
    )
    widget.handleNewSignals()
    widget.models.marked.emit(["large model", "small model"])
    workflow.finish()
    widget.tabs.setCurrentWidget(widget.models)


class Photographer(OMain):
    def __init__(self, folder: Path, scratch: str) -> None:
        super().__init__()
        self.folder, self.scratch = folder, scratch

    def activate_default_config(self) -> None:
        super().activate_default_config()
        QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, self.scratch)
        settings = QSettings()
        for key, value in OFFLINE.items():
            settings.setValue(key, value)
        settings.sync()

    def show_welcome_screen(self, _parent: object) -> None:
        QTimer.singleShot(0, self.work)

    def work(self) -> None:
        try:
            # Copies, since answers leave a recovery file beside the workflow
            examples = shutil.copytree(Path(tutorials.__file__).parent, Path(self.scratch, "examples"))
            for number, pictures in PICTURES.items():
                self.photograph(next(examples.glob(f"{number}-*.ows")), pictures)
        except Exception:
            traceback.print_exc(file=sys.__stderr__)
            os._exit(1)
        os._exit(0)  # closing the window would ask whether to save

    def photograph(self, path: Path, pictures: dict[str, str]) -> None:
        self.window.load_scheme(str(path))
        workflow = Workflow(self.window.current_document().scheme())
        workflow.finish()
        for name, title in pictures.items():
            shown = workflow[title]
            shown.show()
            answer(workflow, ANSWERS.get(name, 0))
            if name == "colleagues":
                shown.controls.people.setValue(3)
                shown.controls.batch.setValue(60)
                workflow.finish()
                (shown := shown.colleagues).show()
            if name == "models":
                show_models(workflow)
            if name == "effects":
                shown.tabs.setCurrentWidget(shown.effects)
            if name == "grid":
                show_digits(workflow, self.scratch)
            if name == "overview":
                show_copies(workflow)
            QTest.qWait(700)
            shown.grab().save(str(self.folder / f"{name}.png"))


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "images"
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as empty:
        os.environ.update(dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), empty))
        Photographer(target, empty).run(["Orange", "--no-splash", *sys.argv[2:]])
