"""The widget Label Issues."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from AnyQt.QtCore import QSize
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, MultiInput, Output

from ..audit.audit import Audit
from ..audit.selection import (
    ABOVE,
    BY_HAND,
    KEEP,
    LIKELY,
    RELABEL,
    REMOVE,
    TOP,
    Selection,
)
from ..tables.label_column import guess_label, label_candidates, with_label
from ..tables.phrases import listed
from ..tables.splits import with_split_apart
from ..tables.tags import tag_column, tags_in, with_tag_as_target
from . import icon
from .parts.audits.answering import AnsweringWidget, Opener, Viewer
from .parts.audits.checking_widget import GOAL_NAMES, CheckingWidget, keep_single_goal
from .parts.audits.issues_view import IssuesView, open_table
from .parts.audits.overview_page import OverviewPage
from .parts.audits.picture_folder import PictureFolder
from .parts.audits.saving import save_folder
from .parts.audits.view import report_html
from .parts.controls import NONE, Choice, bound_percent, bound_spin, form_box, same, show_row
from .parts.desk.answer_bar import Button
from .parts.desk.grid_page import GridPage
from .parts.desk.list_page import ListPage
from .parts.plots.noise_view import NoiseView
from .parts.recovery import mark_unsaved
from .parts.role_choices import AUTOMATIC, ROLES, RoleChoices
from .parts.wiring import LABEL_ISSUES_LINKS, LinkWatcher

RULE_NAMES = {
    LIKELY: "Likely errors, once confirmed",
    TOP: "The most suspect rows",
    ABOVE: "Above a probability",
    BY_HAND: "The rows that I tick",
}
REMEDY_NAMES = {RELABEL: "Give them the suggested label", REMOVE: "Remove them", KEEP: "Leave them as they are"}
REPORTED_ROWS = 10


class OWLabelIssues(CheckingWidget):
    name = "Label Issues"
    description = "Find the rows whose labels are likely to be wrong, check them, and measure how many are."
    icon = icon("LabelIssues")
    priority = 10
    keywords = (
        "label issues, mislabeled, wrong labels, re-check, duplicates, leaks, images, review, clean, relabel, measure"
    )

    class Inputs:
        data = Input("Data", Table, default=True)
        learner = Input("Learner", Learner)
        noise = Input("Noise", Table, explicit=True)
        results = Input("Evaluation Results", Results, default=True)
        test = Input("Test Data", Table, explicit=True)
        answers = MultiInput("Answers", Table)

    class Outputs:
        noise = Output("Noise", Table)  # first, for a drag to an input Noise
        selected_data = Output("Selected Data", Table)
        annotated_data = Output("Data", Table)
        mended_data = Output("Mended Data", Table, default=True)
        batch = Output("Rows to Check", Table)
        answers = Output("Answers", Table)
        audit = Output("Audit", Audit, dynamic=False)

    WAITING, WORKING = "Connect data, or open a folder of pictures, to see which rows to re-check.", "Searching…"
    TABLES = ("data", "noise")

    settings_version = 7
    rule: str = Setting(LIKELY, schema_only=True)
    top: int = Setting(20)
    threshold: float = Setting(0.5)
    picked: dict[str, Any] = Setting({}, schema_only=True)
    remedy: str = Setting(RELABEL)
    keep_sparse: bool = Setting(False, schema_only=True)
    groups: str = Setting("", schema_only=True)
    target: str = Setting("", schema_only=True)  # guessed, if empty
    tag: str = Setting("", schema_only=True)  # the first, if empty
    text: str = Setting(AUTOMATIC, schema_only=True)
    confidence: str = Setting(AUTOMATIC, schema_only=True)
    image: str = Setting(AUTOMATIC, schema_only=True)
    split: str = Setting(AUTOMATIC, schema_only=True)
    folder: str = Setting("", schema_only=True)  # of pictures, for when no data is connected
    drop: list[str] = Setting([], schema_only=True)  # findings of the overview
    probabilities: str = Setting(AUTOMATIC, schema_only=True)
    labellers: list[str] | None = Setting(None, schema_only=True)  # guessed, if None

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        if "picked" not in settings:  # the defaults for new widgets, not a workflow's
            return
        if (version or 0) < 3:  # no role was guessed, and old answers must keep the ranking that they were picked by
            settings.update({role: settings.get(role, "") for role in ROLES})
        if (version or 0) < 4:  # whatever follows Mended Data has had a sparse table
            settings.setdefault("keep_sparse", True)
        if (version or 0) < 5 and settings.get("answers"):  # they are about whole lists of tags
            settings.setdefault("tag", NONE)
        if (version or 0) < 7:
            keep_single_goal(settings)
            settings.setdefault("labellers", [])
            if settings.get("answers"):  # other features would give the rows other turns as spot checks
                settings.update(image="", split="")

    def __init__(self) -> None:
        super().__init__()
        self.targeted: Table | None = None  # with the chosen target
        self.rows: Table | None = None  # and with the chosen tag in its place
        self._refusal = ""  # why the chosen column cannot be the target
        self.learner: Learner | None = None
        self.results: Results | None = None
        self.test: Table | None = None
        self.first_form = form = form_box(self.controlArea, "Check the labels")
        self.source = PictureFolder(self, form, self._workflow_folder, self._folder_changed)
        form.addRow("Label:", Choice(self, "target", self._target_changed))
        self.controls.target.setToolTip("The column whose labels may be wrong.")
        form.addRow("Tag:", Choice(self, "tag", self._tag_changed))
        self.controls.tag.setToolTip("The labels are lists of tags. Each tag is checked by itself, as a yes or a no.")
        self.add_checking_controls(form, GOAL_NAMES)
        self.folder_button = Button("Save Pictures…", self._ask_for_new_folder)
        self.folder_button.setToolTip("Copy them into a new folder, with a subfolder for each mended label.")
        form.insertRow(form.rowCount() - 1, self.folder_button)
        self.form = form_box(self.options.body, "Mend the rows that you have not checked")
        self.form.addRow(Choice(self, "rule", self.commit, RULE_NAMES.items()))
        self.form.addRow("Number of rows:", bound_spin(self, "top", 1, 10**8, self.commit, step=10))
        self.form.addRow("P(wrong) above:", bound_percent(self, "threshold", self.commit))
        self.form.addRow(Choice(self, "remedy", self.commit, REMEDY_NAMES.items()))
        hint = "A sparse table is quicker for learners, but Save Data cannot write it as CSV or Excel."
        self.form.addRow(
            gui.checkBox(None, self, "keep_sparse", "Keep Mended Data sparse", callback=self.commit, tooltip=hint)
        )
        form = form_box(self.options.body, "Columns")
        self.roles = RoleChoices(self, form, self.refit)
        self.add_fitting_rows(form)
        gui.rubber(self.controlArea)

        suspects = ListPage(self.workspace.pictures, "Ticked rows are mended. Double-click a row to see it in full.")
        self.table, self.grid, self.view = suspects.table, GridPage(self.workspace.pictures), NoiseView()
        self.table.ticked.connect(self._picked)
        self.table.opened.connect(self.workspace.open_row)
        self.grid.opened.connect(self.workspace.open_row)
        self.overview = OverviewPage(self.workspace.pictures)
        self.overview.toggled.connect(self._toggle_drop)
        self.overview.table.opened.connect(self.workspace.open_row)
        lists = ("Overview", self.overview), ("Suspects", suspects), ("Grid", self.grid)
        self.workspace.add_pages(("Check", self.desk), *lists, ("Summary", self.summary))
        self.summary.layout().addWidget(self.view, stretch=1)
        self.tabs.setTabVisible(self.tabs.indexOf(self.grid), False)
        LinkWatcher(self, LABEL_ISSUES_LINKS)
        self.handleNewSignals()

    def sizeHint(self) -> QSize:
        return QSize(1120, 620)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.received["data"] = data

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner, self.shown = learner, None

    @Inputs.noise
    def set_noise(self, table: Table | None) -> None:
        self.received["noise"] = table

    @Inputs.results
    def set_results(self, results: Results | None) -> None:
        self.results, self.shown = results, None

    @Inputs.test
    def set_test(self, test: Table | None) -> None:
        self.test, self.shown = test, None

    set_answers = Inputs.answers(AnsweringWidget.set_answers)
    insert_answers = Inputs.answers.insert(AnsweringWidget.insert_answers)
    remove_answers = Inputs.answers.remove(AnsweringWidget.remove_answers)

    @property
    def _given(self) -> Table | None:
        """Test and Score's results bring their table along."""
        tables = self.data, getattr(self.results, "data", None), self.source.table
        return next((table for table in tables if table is not None), None)

    def _folder_changed(self) -> None:
        if self.data is None and self.results is None:
            self.shown = None
            self.handleNewSignals()

    def where_paths_start(self) -> str:
        is_from_folder = self.source.table is not None and self._given is self.source.table
        return self.folder if is_from_folder else super().where_paths_start()

    def offer_columns(self) -> None:
        data = self._given
        self.source.set_offered(data is None or data is self.source.table)
        columns = [] if data is None or not len(data) else label_candidates(data)
        guess = guess_label(data, columns) if columns else ""
        # The file may have changed so that the column which was chosen no longer looks like classes.
        chosen = [self.target] * (data is not None and self.target in data.domain)
        names = same(dict.fromkeys([*(var.name for var in columns), *chosen]))
        self.controls.target.offer([*[("", "(choose one)")] * (bool(names) and not guess), *names], guess)
        self._target_changed()

    def _target_changed(self) -> None:
        data, self._refusal = self._given, ""
        if data is not None and (name := self.controls.target.key):
            try:
                data = with_label(data, name)
                data = with_split_apart(data) if data.domain.class_var.is_discrete else data
            except ValueError as error:
                self._refusal = str(error)
        self.targeted = data
        self.workspace.focus_page()
        column = None if data is None or not len(data) else tag_column(data)
        self.controls.tag.offer(
            [] if column is None else [*same(tags_in(data, column)), (NONE, "(each list as one class)")]
        )
        show_row(self.first_form, self.controls.tag, column is not None)
        self._tag_changed()

    def _tag_changed(self) -> None:
        tag = self.controls.tag.key
        self.rows = data = self.targeted if tag in ("", NONE) else with_tag_as_target(self.targeted, tag)
        self.controls.keep_sparse.setVisible(data is not None and sp.issparse(data.X))
        self.roles.offer_from(data)
        self.verified_choice.offer_from(data)
        self.sampled_choice.offer_from(data)
        self.groups_choice.offer_from(data)
        self.offer_ids(data)
        self.refit()

    def _picked(self, rows: np.ndarray) -> None:
        self.rule = BY_HAND
        self.keep_ticks(rows)
        self.commit()

    def _toggle_drop(self, kind: str) -> None:
        self.drop = sorted({*self.drop} ^ {kind})
        mark_unsaved(self)
        self.commit()

    def _ask_for_new_folder(self) -> None:
        if path := self.saving.ask_where_to_save(
            "Save Pictures", f"{self.table_name()} mended", {"New folder (*)": ""}
        ):
            self.save_folder(path)

    def save_folder(self, path: Path) -> None:
        self.with_current_view(lambda view: self.saving.start(path, "Copying…", partial(save_folder, path, view)))

    def steps(self) -> tuple[Opener, Viewer] | None:
        show_row(self.form, self.controls.top, self.rule == TOP)
        show_row(self.form, self.controls.threshold, self.rule == ABOVE)
        if (data := self.rows) is None:
            return None
        opener = partial(
            open_table,
            data,
            refusal=self._refusal,
            groups=self.groups_choice.argument,
            confidence=self.roles.key("confidence"),
            text=self.roles.key("text"),
            image=self.roles.key("image"),
            folder=self.workspace.pictures.folder,
            split=self.roles.key("split"),
            test=self.test,
            labellers=[name for name in self.roles.labellers.ticked if name != self.verified_choice.key],
            verified=self.verified_choice.argument,
            sampled=self.sampled_choice.argument,
            probabilities=self.roles.probability_names or "",
            results=self.results,
            learner=self.learner,
            noise=self.tables["noise"],
            row_id=self.id_choice.argument,
            seed=self.seed,
        )
        selection = Selection(self.rule, self.top, self.threshold, self.ticks, self.remedy, tuple(self.drop))
        return opener, partial(IssuesView.of, selection=selection, margin=self.margin, keep_sparse=self.keep_sparse)

    def show_view(self, view: IssuesView, *, is_new: bool) -> None:
        audit = view.audit
        if is_new:
            self.table.show_rows(view.columns(), audit.ranking.suspects, view.searches)
            self.grid.show_suspects(view.suspects())
            self.tabs.setTabVisible(self.tabs.indexOf(self.grid), bool(view.item_columns))
            self.view.show_noise(audit.noise)
            self.Outputs.noise.send(audit.noise.to_table())
        self.overview.offer(view, self.drop)
        n_found = sum(bool(finding.count) for finding in audit.overview().values())
        self.tabs.setTabText(self.tabs.indexOf(self.overview), f"Overview ({n_found})" if n_found else "Overview")
        self.folder_button.setVisible(audit.evidence.dataset.image is not None)
        self.table.tick(view.mending.rows, len(view.annotated))
        self.Outputs.selected_data.send(view.selected)
        self.Outputs.annotated_data.send(view.annotated)
        self.Outputs.mended_data.send(view.mended)

    def guesses_in_words(self, view: IssuesView) -> str:
        assert self._given is not None
        label = self.controls.target.key
        roles = {"label": "" if label == self.target or self._given.domain.class_vars else label}
        roles |= {role: self.roles.key(role) for role in ROLES if getattr(self, role) == AUTOMATIC}
        roles["row ID"] = "" if self.id_column else view.audit.index.id_column
        guessed = ", ".join(f"{role} '{name}'" for role, name in roles.items() if name)
        if self.labellers is None and (others := self.roles.labellers.ticked):
            guessed = ", ".join(filter(None, [guessed, f"other labellers {listed(others, 2)}"]))
        return f"Guessed columns: {guessed}." * bool(guessed)

    def clear_view(self) -> None:
        self.table.show_rows()
        self.grid.show_suspects(None)
        self.view.show_noise(None)
        self.overview.offer(None, ())
        self.tabs.setTabText(self.tabs.indexOf(self.overview), "Overview")
        self.folder_button.hide()

    def onDeleteWidget(self) -> None:
        self.source.reading.stop()
        super().onDeleteWidget()

    def send_report(self) -> None:
        if self.shown is None:
            return
        self.report_text("Labels", self.shown.for_a_manager())
        self.view.report_to(self, with_plots=False)
        suspects = report_html(self.table.rows, REPORTED_ROWS, self.workspace.pictures)
        self.report_raw("Most suspect rows that are not yet checked", suspects)
        learner = [] if self.learner is None else [("Learner", self.learner.name)]
        self.report_text(
            "Settings",
            [
                *learner,
                *self.roles.in_words(),
                ("Groups", self.groups_choice.currentText()),
                (RULE_NAMES[self.rule], REMEDY_NAMES[self.remedy]),
            ],
        )
