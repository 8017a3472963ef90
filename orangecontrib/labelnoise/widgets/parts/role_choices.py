"""The columns that play a role in Label Issues. Each is guessed until the user chooses."""

from collections.abc import Callable, Iterable
from typing import Any

from AnyQt.QtWidgets import QFormLayout
from Orange.data import Table

from ...tables.answers.answer_column import marked_answers
from ...tables.answers.roles import text_columns
from ...tables.answers.row_keys import PASSING
from ...tables.dataset import guess_roles
from ...tables.labellers import guess_labellers, possible_labellers
from ...tables.predictions.probabilities import probability_families
from .controls import MOST_OFFERED, Choice, class_values, same, show_row
from .tick_list import TickList

# The setting's value while the guess stands; no column's name can clash with it. The empty value means none.
AUTOMATIC = " automatic "
ROLES = {
    "text": ("Text:", "A column whose words are used as features."),
    "confidence": (
        "Confidence:",
        "A column that says how sure the person or model was of each label. Higher means surer.",
    ),
    "image": ("Pictures:", "A column of paths. The pixels are used as features, unless the table has an embedding."),
    "split": ("Split:", "A column that says which rows are for training, and which for testing."),
    "probabilities": (
        "Probabilities:",
        "A model's probabilities, a column for each class. It must not have been trained on these rows.",
    ),
}


class RoleChoices:
    def __init__(self, widget: Any, form: QFormLayout, changed: Callable[[], object]) -> None:
        self.choices = {setting: Choice(widget, setting, changed) for setting in ROLES}
        self.families: dict[str, list[str]] = {}
        for setting, (title, hint) in ROLES.items():
            self.choices[setting].setToolTip(hint)
            form.addRow(title, self.choices[setting])
        self.form, self.labellers = form, TickList(widget, "labellers", changed, 80)
        self.labellers.setToolTip("Other models, prompts or people that have labeled the same rows.")
        form.addRow("Other labellers:", self.labellers)

    def offer_from(self, data: Table | None) -> None:
        names = [var.name for var in possible_labellers(data)] if class_values(data) else []
        self.labellers.offer(names, guess_labellers(data, [marked_answers(data.domain)]) if data and names else [])
        show_row(self.form, self.labellers, bool(names))
        if data is None or not class_values(data):
            self.families = {}
            for setting in ROLES:
                self._offer(setting, [], "")
            return
        domain, self.families = data.domain, probability_families(data)
        guesses = guess_roles(data, ROLES)
        columns = domain.metas + domain.attributes[:MOST_OFFERED]
        others = (var.name for var in columns if not PASSING.fullmatch(var.name))
        self._offer("text", (var.name for var in text_columns(domain)), guesses["text"])
        self._offer("confidence", dict.fromkeys(filter(None, [guesses["confidence"], *others])), guesses["confidence"])
        for role in ("image", "split"):
            words = (var.name for var in columns if not var.is_continuous and not PASSING.fullmatch(var.name))
            self._offer(role, dict.fromkeys(filter(None, [guesses[role], *words])), guesses[role])
        self._offer("probabilities", self.families, guesses["probabilities"])

    def _offer(self, setting: str, names: Iterable[str], guess: str) -> None:
        self.choices[setting].offer([("", "(none)"), *same(names)], guess)

    def key(self, setting: str) -> str:
        return self.choices[setting].key

    @property
    def probability_names(self) -> list[str]:
        return self.families.get(self.key("probabilities"), [])

    def in_words(self) -> list[tuple[str, str]]:
        return [(title.rstrip(":"), self.choices[setting].currentText()) for setting, (title, _) in ROLES.items()]
