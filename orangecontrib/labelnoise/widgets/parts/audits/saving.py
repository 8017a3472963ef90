"""The files that a widget saves from its view. Each function returns a sentence on what it did."""

from dataclasses import replace
from pathlib import Path

from ....answers.colleagues import dealt
from ....answers.files import write_table
from ....answers.workbook import PICTURE_SIZE, Guide, write_workbook
from ....tables.answers.mended_table import LEFT_OUT
from ....tables.folders import save_pictures
from ....tables.phrases import count_of, listed
from ....tables.pictures import needs_consent
from ..desk.pictures import as_png, read_picture
from .view import View

MOST_PICTURED = 2000


def save_table(path: Path, view: View, source: str | None) -> str:
    """``source`` is the file that the table was read from."""
    write_table(path, frame := view.labels.to_frame(source))
    return f"Saved {count_of(len(frame), 'row')} as '{path.name}'."


def save_folder(path: Path, view: View) -> str:
    missing = save_pictures(path, view.audit.evidence.dataset, view.labels)
    n_saved = len(view.labels.status) - sum(view.labels.counts.get(status, 0) for status in LEFT_OUT) - len(missing)
    lacking = f" Not found: {listed((Path(source).name for source in missing), 3)}." if missing else ""
    return f"Saved {count_of(n_saved, 'picture')} in '{path.name}'. Its labels.csv says what has changed.{lacking}"


def save_sheets(
    path: Path, view: View, n_people: int, n_shared: int, guide: Guide, folder: str, may_fetch: bool
) -> str:
    """For several people the files are numbered. ``folder`` and ``may_fetch`` are about the pictures."""
    audit, sheet = view.audit, view.batch.sheet
    assert sheet is not None
    rows = view.batch.queue[: len(sheet)]
    parts = [places for places in dealt(audit.is_drawn(rows), n_people, n_shared) if len(places)]
    paths = [path.with_stem(f"{path.stem} {number + 1} of {len(parts)}") for number in range(len(parts))]
    if len(parts) == 1:
        paths = [path]
    elif taken := next((one for one in paths if one.exists()), None):
        raise ValueError(f"There is already a file '{taken.name}', which may hold answers. Choose another name.")

    items = replace(audit.items, pictures=tuple(var for var in audit.items.pictures if var.name in sheet.domain))
    pictures, n_cut, stalled = {}, 0, set[str]()
    for place, row in enumerate(rows[:MOST_PICTURED].tolist()):
        for source in items.sources(row)[:1]:
            may_read = may_fetch or not needs_consent(source, folder)
            picture = read_picture(source, PICTURE_SIZE, folder, stalled) if may_read else ""
            if not isinstance(picture, str):
                pictures[place] = as_png(picture, PICTURE_SIZE)
    leading = [audit.index.fingerprint.id_column, *(var.name for var in items.texts)]
    for one, places in zip(paths, parts, strict=True):
        own = {line: pictures[place] for line, place in enumerate(places.tolist()) if place in pictures}
        n_cut += write_workbook(one, sheet[places], leading, audit.target.values, own, guide)

    lacking = len(sheet) - len(pictures) if items.pictures else 0
    files = f" in {len(parts)} sheets of up to {max(map(len, parts)):,}" * (len(parts) > 1)
    cut = f" Cut short for Excel, and marked so: {count_of(n_cut, 'text')}." * bool(n_cut)
    saved = f"Saved {count_of(len(sheet), 'row')}{files}{f', {lacking:,} without a picture' * bool(lacking)}."
    return f"{saved}{cut} Save the workflow too, since it holds the record of the picks."
