"""The sheet as a file that is ready to hand over, and reading one back letter for letter."""

from __future__ import annotations

import csv
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import xlsxwriter
from Orange.data import Domain, StringVariable, Table, Variable

from ..tables.answers.answer_column import ANSWER, NO_CLASS_TEXT, NOT_SURE_TEXT
from ..tables.answers.row_keys import ROW_KEY
from ..tables.cells import text_in
from .returned import Sheet
from .sheets import COMMENT, safe_names

PICTURE_SIZE = 120  # pixels
TEXT_WIDTH, LINE_HEIGHT, HIGHEST_ROW = 70, 15, 409  # characters, and points
MOST_FEATURES = 200


def write_workbook(
    path: Path, sheet: Table, leading: Sequence[str], classes: Sequence[str], pictures: Mapping[int, bytes]
) -> None:
    """The ``leading`` columns show the item, and the answer comes right after them. ``pictures`` are PNGs, by row."""
    domain, stream = sheet.domain, BytesIO()
    first = [*(name for name in leading if name in domain), *(var.name for var in domain.class_vars), ANSWER, COMMENT]
    others = (var.name for var in (*domain.metas, *domain.attributes[:MOST_FEATURES]) if var.name != ROW_KEY)
    columns = [domain[name] for name in dict.fromkeys([*first, *others, ROW_KEY])]
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        page, choices = book.add_worksheet("Rows to check"), book.add_worksheet("Classes")
        # The format "@" keeps whatever is typed as text, such as 2020-01 or =1.
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        to_fill = book.add_format(
            {
                "num_format": "@",
                "text_wrap": True,
                "valign": "top",
                "bg_color": "#FFF8DC",
                "border": 1,
                "border_color": "#D0D0D0",
            }
        )
        header, number = book.add_format({"bold": True, "bottom": 1}), book.add_format({"valign": "top"})
        start, heights = int(bool(pictures)), np.ones(len(sheet))
        if pictures:
            page.write_string(0, 0, "Picture to check", header)
            page.set_column_pixels(0, 0, PICTURE_SIZE + 8)
        for place, column in enumerate(columns, start):
            cells = [text_in(sheet, column, row) for row in range(len(sheet))]
            width = _width(column, cells, classes)
            page.set_column(place, place, width)
            page.write_string(0, place, column.name, header)
            numbers = sheet.get_column(column) if column.is_continuous and not column.is_time else None
            for row, cell in enumerate(cells):
                if column.name in (ANSWER, COMMENT):
                    page.write_blank(row + 1, place, None, to_fill)
                elif numbers is not None and np.isfinite(numbers[row]):
                    page.write_number(row + 1, place, numbers[row], number)
                elif cell:
                    page.write_string(row + 1, place, cell, text)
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
    try:
        path.write_bytes(stream.getvalue())
    except OSError as error:
        raise ValueError(
            f"'{path.name}' was not saved: {error.strerror}. Close it, or choose another place."
        ) from error


def _width(column: Variable, cells: Sequence[str], classes: Sequence[str]) -> int:
    if column.name == COMMENT:
        return TEXT_WIDTH // 2
    texts = [*classes, NOT_SURE_TEXT] if column.name == ANSWER else cells
    return min(max(map(len, [column.name, *texts])) + 3, TEXT_WIDTH)


def read_sheet(path: Path) -> Sheet:
    """Every cell stays the text that it is. Orange's File would take "NA" for a blank."""
    try:
        if path.suffix.lower() == ".xlsx":
            frame = pd.read_excel(path, dtype=str, keep_default_na=False)
        else:
            frame = pd.read_csv(path, dtype=str, keep_default_na=False, sep=None, engine="python", encoding="utf-8-sig")
    except (OSError, ValueError, BadZipFile, KeyError, csv.Error) as error:
        raise ValueError(
            f"'{path.name}' could not be read ({error}). Save it as an Excel workbook or as CSV in UTF-8, "
            "with the header in the first row."
        ) from error
    domain = Domain([], metas=[StringVariable(str(name)) for name in frame.columns])
    table = Table.from_numpy(domain, np.empty((len(frame), 0)), metas=frame.fillna("").to_numpy(dtype=object))
    return Sheet(path.stem, table, is_read_by_orange=False)
