"""A folder of pictures as a table, and a table of pictures as a new folder."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from mimetypes import guess_extension
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, StringVariable, Table

from .answers.checked_labels import CheckedLabels
from .answers.mended_table import LEFT_OUT
from .cells import texts_by_row
from .dataset import Dataset
from .outputs import with_repair
from .phrases import count_of, listed
from .pictures import SUFFIXES, content_of, is_inline, needs_consent, source_of
from .splits import SPLIT, splits_and_classes
from .validation import check_class_count

MOST_FILES, LONGEST_NAME = 1_000_000, 60
RECORD, NEW_PATH = "labels.csv", "new path"
UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)


def read_pictures(folder: str | Path) -> Table:
    """A table of the pictures in a folder that has a subfolder for each class, such as ``cats/1.jpg``.

    Folders such as ``train``, ``val`` and ``test``, above or below the classes, become the meta ``split``.
    The target is ``label``, and the meta ``path`` names the files. No picture is opened yet.

    Parameters
    ----------
    folder : str or Path

    Returns
    -------
    Table

    Examples
    --------
    >>> read_pictures("no such place")
    Traceback (most recent call last):
    ValueError: There is no folder 'no such place'. Choose it again.
    """
    root = Path(folder).absolute()
    if not root.is_dir():
        raise ValueError(f"There is no folder '{folder}'. Choose it again.")
    files = sorted(_files(root))
    paths = [path for path in files if path.suffix.lower() in SUFFIXES]
    index, folders = pd.factorize(np.array([path.parent for path in paths], dtype=object))
    found = splits_and_classes([path.parts for path in folders])
    splits, classes = (np.array([pair[side] or None for pair in found], dtype=object)[index] for side in (0, 1))
    (labels, names), (parts, part_names) = pd.factorize(classes, sort=True), pd.factorize(splits, sort=True)
    if len(names) < 2:
        raise ValueError(
            f"'{root.name}' has {count_of(len(paths), 'picture')} in {count_of(len(names), 'class folder')}. "
            "Choose a folder that has a subfolder of pictures for each class."
        )
    check_class_count("label", len(names), len(paths))

    column = StringVariable("path")
    column.attributes.update(type="image", origin=str(root))
    metas = {column: np.array([*map(str, paths)], dtype=object)}
    if len(part_names):
        metas[DiscreteVariable(SPLIT, list(part_names))] = np.where(parts < 0, np.nan, parts)
    domain, cells = Domain([], DiscreteVariable("label", list(names)), [*metas]), np.column_stack([*metas.values()])
    table = Table.from_numpy(domain, np.empty((len(paths), 0)), np.where(labels < 0, np.nan, labels), cells)
    table.name = root.name
    if others := [str(path) for path in files if path.suffix.lower() not in SUFFIXES and str(path) != RECORD]:
        return with_repair(table, f"Left out, as not in a picture format that can be read: {listed(others, 2)}.")
    return table


def _files(root: Path) -> Iterator[PurePosixPath]:
    """Without the hidden ones. Linked folders are followed, each once."""

    def refuse(error: OSError) -> None:
        raise ValueError(f"The folder '{error.filename}' cannot be read: {error.strerror}. Move it, or allow that.")

    seen, count = set(), 0
    for place, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(place)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if (count := count + len(names)) > MOST_FILES:
            raise ValueError(f"'{root.name}' has more than {MOST_FILES:,} files. Choose a smaller folder.")
        inside = Path(place).relative_to(root).parts
        yield from (PurePosixPath(*inside, name) for name in names if not name.startswith((".", "Thumbs.db")))


def save_pictures(target: Path, dataset: Dataset, checked: CheckedLabels) -> list[str]:
    """Copy each row's picture to ``split/label/name``, and return those that are not there."""
    if dataset.image is None or dataset.contents is None:
        raise ValueError("The table has no column of pictures. Name it with image=, or save the table instead.")
    data, folder, record = dataset.data, dataset.contents.folder, checked.to_frame()
    sources = [source_of(cell, dataset.image) for cell in texts_by_row(data, dataset.image)]
    sources = [
        "" if is_out else source for source, is_out in zip(sources, np.isin(checked.status, LEFT_OUT), strict=True)
    ]
    splits = [""] * len(data) if dataset.split is None else texts_by_row(data, dataset.split).tolist()
    labels = record[checked.target.name].tolist()
    target = target.absolute()
    _check_is_new(target, [source for source in sources if source and not needs_consent(source, folder)], folder)
    draft, places, missing = target.with_name(f".{uuid.uuid4().hex}~"), Places(), []
    new_paths = [""] * len(sources)
    try:
        draft.mkdir()
        for row in filter(sources.__getitem__, range(len(sources))):
            if (content := _content(sources[row], folder)) is None:
                missing.append(sources[row][:200])
                continue
            parents = [*filter(None, [splits[row], *labels[row].split("/")])]
            new_paths[row] = places.of_file(parents, _file_name(sources[row], row))
            (draft / new_paths[row]).parent.mkdir(parents=True, exist_ok=True)
            (draft / new_paths[row]).write_bytes(content)
        record = pd.concat([record, pd.Series(new_paths, name=NEW_PATH)], axis=1)
        record.to_csv(draft / RECORD, index=False, encoding="utf-8-sig", errors="replace")
        if target.exists():
            target.rmdir()
        draft.rename(target)
    except OSError as error:
        raise ValueError(f"'{target.name}' was not saved: {error.strerror}. Choose another place.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return missing


def _check_is_new(target: Path, sources: list[str], folder: str) -> None:
    if not sources:
        raise ValueError("None of the pictures is on this computer. Download them into a folder first.")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ValueError(f"There is already a '{target.name}'. Choose a new name, since nothing is overwritten.")
    parents = {Path(folder, source).parent for source in sources if not is_inline(source)}
    parents = {parent.resolve() for parent in parents if parent.resolve().anchor == target.resolve().anchor}
    if parents and (root := Path(os.path.commonpath(parents))) != root.parent and target.resolve().is_relative_to(root):
        raise ValueError(f"'{target.name}' would lie among the original pictures. Choose a place outside '{root}'.")


def _content(source: str, folder: str) -> bytes | None:
    try:
        return None if needs_consent(source, folder) else content_of(source, folder)
    except (OSError, ValueError):
        return None


def _file_name(source: str, row: int) -> str:
    if is_inline(source):
        return f"{row + 1}{guess_extension(re.split('[:;,]', source[:100])[1]) or '.png'}"
    return Path(source).name


class Places:
    """Names that are safe and differ on any file system, whether or not it minds letter case."""

    def __init__(self) -> None:
        self._taken, self._folders = {RECORD}, dict[tuple[str, str], str]()

    def of_file(self, parents: Sequence[str], name: str) -> str:
        path = ""
        for parent in parents:
            if (path, parent) not in self._folders:
                self._folders[path, parent] = self._free(path, parent[:LONGEST_NAME], "") + "/"
            path = self._folders[path, parent]
        return self._free(path, *os.path.splitext(name))

    def _free(self, parent: str, stem: str, suffix: str) -> str:
        start = parent + UNSAFE.sub("_", stem)
        path, number = start + suffix, 1
        while path.casefold() in self._taken:
            path = f"{start} ({(number := number + 1)}){suffix}"
        self._taken.add(path.casefold())
        return path
