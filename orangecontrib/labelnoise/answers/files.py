"""Saving a file that the user takes away."""

import uuid
from io import BytesIO
from pathlib import Path

import pandas as pd

LONGEST_CELL, MOST_ROWS, MOST_COLUMNS = 32_767, 1_048_575, 16_384  # in Excel


def write_table(path: Path, frame: pd.DataFrame) -> None:
    """As an Excel workbook, or else as CSV. Its byte order mark tells Excel the encoding."""
    stream = BytesIO()
    if path.suffix.lower() != ".xlsx":
        frame.to_csv(stream, index=False, encoding="utf-8-sig", errors="replace")
    elif len(frame) > MOST_ROWS or frame.shape[1] > MOST_COLUMNS or _has_long_texts(frame):
        raise ValueError("This table, or a text in it, is too large for Excel. Save it as a CSV file.")
    else:
        as_text = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
        frame.to_excel(stream, index=False, engine="xlsxwriter", engine_kwargs={"options": as_text})
    replace_file(path, stream.getvalue())


def _has_long_texts(frame: pd.DataFrame) -> bool:
    texts = frame.select_dtypes(["object", "string"]).to_numpy().ravel()
    return any(len(text.encode("utf-16-le", "replace")) > 2 * LONGEST_CELL for text in texts)


def replace_file(path: Path, content: bytes) -> None:
    """A failure must leave the old file whole, since it may hold a colleague's answers."""
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}~")
    try:
        try:
            draft.write_bytes(content)
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ValueError(
            f"'{path.name}' was not saved: {error.strerror}. Close it, or choose another place."
        ) from error
