"""The widget Naive Bayes Data."""

from typing import Any

import numpy as np
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Output

from ..lab.generated_data import Generated, naive_bayes_data
from ..progress import Progress
from . import icon
from .parts.background import BackgroundWidget
from .parts.controls import bound_percent, bound_spin, form_box, seed_spin, text_label

SIZES = {
    "rows": ("Training rows", 10, 10**7, 100),
    "test_rows": ("Test rows", 10, 10**7, 1000),
    "features": ("Features", 1, 10_000, 1),
    "values": ("Values per feature", 2, 100, 1),
    "classes": ("Classes", 2, 200, 1),
}


class OWNaiveBayesData(BackgroundWidget):
    name = "Naive Bayes Data"
    description = "Draw data from a random naive Bayes distribution, with the best possible model for it."
    icon = icon("NaiveBayesData")
    priority = 80
    keywords = "naive bayes data, generate, synthetic, artificial, random"
    want_main_area = False
    resizing_enabled = False

    class Outputs:
        data = Output("Data", Table, default=True)
        test_data = Output("Test Data", Table)
        model = Output("True Model", Model, dynamic=False)

    settings_version = 1
    rows: int = Setting(1000)
    test_rows: int = Setting(10_000)
    features: int = Setting(10)
    values: int = Setting(2)
    classes: int = Setting(2)
    share_is_fixed: bool = Setting(False)
    class_share: float = Setting(0.5)
    separation: float = Setting(1.0)
    dependence: float = Setting(0.0)
    seed: int = Setting(0)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        changed = self.commit.deferred
        form = form_box(self.controlArea, "Size")
        for setting, (text, low, high, step) in SIZES.items():
            form.addRow(f"{text}:", bound_spin(self, setting, low, high, changed, step))
        form = form_box(self.controlArea, "Distribution")
        fixed = gui.checkBox(
            None,
            self,
            "share_is_fixed",
            "Share of class 0:",
            callback=changed,
            tooltip="If this is not ticked, the share is random.",
        )
        form.addRow(fixed, bound_percent(self, "class_share", changed, highest=0.999))
        form.addRow("Separation:", bound_percent(self, "separation", changed, highest=5))
        form.addRow("Dependence:", bound_percent(self, "dependence", changed))
        form.addRow("Seed:", seed_spin(self, changed))
        self.controls.separation.setToolTip(
            "How much the classes differ. At 0 the features say nothing about the class; the paper uses 100%."
        )
        self.controls.dependence.setToolTip(
            "Above 0, neighbouring features tend to agree, which breaks the naive Bayes assumption."
        )
        self.summary = text_label(bold=True)
        self.controlArea.layout().addWidget(self.summary)
        gui.auto_apply(self.buttonsArea, self)
        self.commit.now()

    def _arguments(self) -> dict[str, Any]:
        arguments = {name: getattr(self, name) for name in (*SIZES, "separation", "dependence", "seed")}
        return arguments | {"class_share": self.class_share if self.share_is_fixed else None}

    @gui.deferred
    def commit(self) -> None:
        self.clear_results()
        self.summary.setText(" ")
        self.controls.class_share.setEnabled(self.share_is_fixed)
        arguments = self._arguments()

        def job(_progress: Progress) -> tuple[Generated, float]:
            generated = naive_bayes_data(**arguments)
            return generated, float(np.mean(generated.model(generated.test) == generated.test.Y))

        self.run(job)

    def show_result(self, result: tuple[Generated, float]) -> None:
        generated, accuracy = result
        self.summary.setText(f"Best possible accuracy: {accuracy:.3f}")
        self.Outputs.data.send(generated.train)
        self.Outputs.test_data.send(generated.test)
        self.Outputs.model.send(generated.model)

    def send_nothing(self) -> None:
        for output in (self.Outputs.data, self.Outputs.test_data, self.Outputs.model):
            output.send(None)

    def send_report(self) -> None:
        named = ((name.replace("_", " ").capitalize(), value) for name, value in self._arguments().items())
        self.report_text("Settings", [(name, "random" if value is None else value) for name, value in named])
        self.report_text("On the test rows", [("True model", self.summary.text())])
