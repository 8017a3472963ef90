"""The sheet as a file that is ready to hand over, and reading one back letter for letter."""

from __future__ import annotations

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import chardet
import numpy as np
import pandas as pd
import xlsxwriter
from Orange.data import Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names_duplicates

from ..tables.answers.answer_column import ANSWER, NO_CLASS_TEXT, NOT_SURE_TEXT
from ..tables.answers.row_keys import ROW_KEY
from ..tables.cells import text_in
from ..tables.phrases import listed
from .files import LONGEST_CELL, replace_file
from .sheets import COMMENT, safe_names

PICTURE_SIZE = 120  # pixels
TEXT_WIDTH, LINE_HEIGHT, HIGHEST_ROW = 70, 15, 409  # characters, and points
MOST_FEATURES = 200
CUT_HERE = " … [Cut here: the text is too long for a cell of Excel.]"
# Excel shows a longer number as 1.23457E+11, and saves it so in a CSV file.
LONG_NUMBER = 1e11
MOST_ROWS_ABOVE_THE_HEADER = 30
HOW_TO_FILL_IN = f"In the tab 'Rows to check', fill in the column '{ANSWER}' from the top, without skipping rows."
OTHER_ANSWERS = {NOT_SURE_TEXT: "You cannot tell.", NO_CLASS_TEXT: "The row is junk, and belongs to no class."}


@dataclass(frozen=True, eq=False)
class Sheet:
    """One that has come back."""

    name: str
    table: Table
    path: Path | None = None  # unless Orange has read it
    first_row: int = 2  # the number that a spreadsheet gives the table's first row


class Guide(NamedTuple):
    """The user's words for whoever fills in a sheet."""

    instructions: str
    definitions: Mapping[str, str]  # by class


def write_workbook(
    path: Path,
    sheet: Table,
    leading: Sequence[str],
    classes: Sequence[str],
    pictures: Mapping[int, bytes],
    guide: Guide | None = None,
) -> int:
    """The ``leading`` columns show the item, and the answer comes right after them. ``pictures`` are PNGs, by row.

    Returns the number of cells that had to be cut.
    """
    domain, stream, n_cut = sheet.domain, BytesIO(), 0
    first = [*(name for name in leading if name in domain), *(var.name for var in domain.class_vars), ANSWER, COMMENT]
    others = (var.name for var in (*domain.metas, *domain.attributes[:MOST_FEATURES]) if var.name != ROW_KEY)
    columns = [domain[name] for name in dict.fromkeys([*first, *others, ROW_KEY])]
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        page, choices = book.add_worksheet("Rows to check"), book.add_worksheet("Classes")
        # The format "@" keeps whatever is typed as text, such as 2020-01 or =1.
        text = book.add_format(as_text := {"num_format": "@", "text_wrap": True, "valign": "top"})
        to_fill = book.add_format(as_text | {"bg_color": "#FFF8DC", "border": 1, "border_color": "#D0D0D0"})
        header, number = book.add_format({"bold": True, "bottom": 1}), book.add_format({"valign": "top"})
        start, heights = int(bool(pictures)), np.ones(len(sheet))
        if pictures:
            page.write_string(0, 0, "Picture to check", header)
            page.set_column_pixels(0, 0, PICTURE_SIZE + 8)
        for place, column in enumerate(columns, start):
            cells, numbers = [text_in(sheet, column, row) for row in range(len(sheet))], None
            if column.is_continuous and not column.is_time:
                numbers = np.asarray(sheet.get_column(column), dtype=float)
                if (np.abs(known := numbers[np.isfinite(numbers)]) >= LONG_NUMBER).any() and not (known % 1).any():
                    cells, numbers = [cell and f"{one:.0f}" for cell, one in zip(cells, numbers, strict=True)], None
            width = _width(column, cells, classes)
            page.set_column(place, place, width)
            page.write_string(0, place, column.name, header)
            for row, cell in enumerate(cells):
                if column.name in (ANSWER, COMMENT):
                    page.write_blank(row + 1, place, None, to_fill)
                elif numbers is not None and np.isfinite(numbers[row]):
                    page.write_number(row + 1, place, numbers[row], number)
                elif cell:
                    page.write_string(row + 1, place, fitting := _fitting(cell), text)
                    n_cut += fitting != cell
                    heights[row] = max(heights[row], sum(len(line) // width + 1 for line in cell.splitlines()))
        for row, lines in enumerate(heights):
            page.set_row(row + 1, min(max(LINE_HEIGHT * lines, 0.78 * PICTURE_SIZE * (row in pictures)), HIGHEST_ROW))
        for row, picture in pictures.items():
            page.insert_image(row + 1, 0, f"{row}.png", {"image_data": BytesIO(picture), "object_position": 1})
        # A list that is written into the cell's rule could hold neither commas nor more than 255 characters.
        for row, name in enumerate(names := [*safe_names(classes), NOT_SURE_TEXT, NO_CLASS_TEXT]):
            choices.write_string(row, 0, name, text)
        choices.hide()
        place = start + columns.index(domain[ANSWER])
        page.data_validation(
            1, place, len(sheet), place, {"validate": "list", "source": f"=Classes!$A$1:$A${len(names)}"}
        )
        page.freeze_panes(1, 0)
        page.autofilter(0, 0, len(sheet), start + len(columns) - 1)  # its buttons sort whole rows
        if guide is not None and (guide.instructions or any(map(guide.definitions.get, classes))):
            _add_guide(book, guide, classes)
    replace_file(path, stream.getvalue())
    return n_cut


def _add_guide(book: xlsxwriter.Workbook, guide: Guide, classes: Sequence[str]) -> None:
    """The workbook opens on this tab."""
    page = book.add_worksheet("Instructions")
    text = book.add_format(as_text := {"num_format": "@", "text_wrap": True, "valign": "top"})
    bold = book.add_format(as_text | {"bold": True})
    lines = [("What to do", HOW_TO_FILL_IN), *(("", line) for line in guide.instructions.splitlines()), ("", "")]
    lines += zip(safe_names(classes), (guide.definitions.get(name, "") for name in classes), strict=True)
    for row, (title, words) in enumerate([*lines, *OTHER_ANSWERS.items()]):
        page.write_string(row, 0, title, bold)
        page.write_string(row, 1, _fitting(words), text)
        page.set_row(row, min(LINE_HEIGHT * (len(words) // TEXT_WIDTH + 1), HIGHEST_ROW))
    page.set_column(0, 0, TEXT_WIDTH // 3)
    page.set_column(1, 1, TEXT_WIDTH + 10)
    page.activate()


def _fitting(text: str) -> str:
    """Excel counts in the units of UTF-16."""
    if len(units := text.encode("utf-16-le", "replace")) <= 2 * LONGEST_CELL:
        return text
    return units[: 2 * (LONGEST_CELL - len(CUT_HERE))].decode("utf-16-le", "ignore") + CUT_HERE


def _width(column: Variable, cells: Sequence[str], classes: Sequence[str]) -> int:
    if column.name == COMMENT:
        return TEXT_WIDTH // 2
    texts = [*classes, NOT_SURE_TEXT] if column.name == ANSWER else cells
    return min(max(map(len, [column.name, *texts])) + 3, TEXT_WIDTH)


def read_sheet(path: Path) -> Sheet:
    """Every cell stays the text that it is. Orange's File would take "NA" for a blank."""
    try:
        if path.suffix.lower() == ".xlsx":
            grids = pd.read_excel(path, sheet_name=None, header=None, dtype=str, keep_default_na=False)
        else:
            text = (content := path.read_bytes()).decode(chardet.detect(content)["encoding"] or "utf-8")
            grids = {one: pd.DataFrame(csv.reader(StringIO(text, newline=""), delimiter=one)) for one in ",;\t"}
        return sheet_in(grids, path.stem, path)
    except (OSError, ValueError, BadZipFile, LookupError, csv.Error) as error:
        raise ValueError(f"'{path.name}' could not be read. {error}") from error


def sheet_in(grids: Mapping[str, pd.DataFrame], name: str, path: Path | None = None, first_row: int = 1) -> Sheet:
    """Among the tabs of a workbook, or the ways to split a text, and under whatever stands above its header."""
    found: list[tuple[bool, bool, str, Sheet]] = []
    for tab, grid in grids.items():
        cells = grid.fillna("").to_numpy(dtype=object)
        for row, header in enumerate(cells[:MOST_ROWS_ABOVE_THE_HEADER].tolist()):
            names = get_unique_names_duplicates([" ".join(str(cell).split()) or "?" for cell in header])
            if ANSWER.lower() in (lower := [one.lower() for one in names]):
                body = cells[row + 1 :]
                table = Table.from_numpy(
                    Domain([], metas=[*map(StringVariable, names)]), body[:, :0], metas=body.copy()
                )
                is_filled = any(body[:, lower.index(ANSWER.lower())])
                found.append((ROW_KEY.lower() in lower, is_filled, tab, Sheet(name, table, path, first_row + row + 1)))
    if not found:
        raise ValueError(
            f"It has no column '{ANSWER}', or two. Fill in the one that the sheet went out with, and keep its header."
        )
    *best, _, sheet = max(found, key=lambda one: one[:2])
    if best[1] and len(tabs := {tab: None for *kind, tab, _ in found if kind == best}) > 1:
        raise ValueError(f"It has answers in the tabs {listed(tabs)}. Save each tab as a file of its own.")
    return sheet
