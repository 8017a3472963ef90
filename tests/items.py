"""Texts and pictures of our own making."""

from pathlib import Path

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table
from PIL import Image, ImageDraw, ImageFilter

SHAPES = ("box", "disc", "wedge")


def sentences(count, seed=0):
    """Of made-up words, a few of which follow the class. Returns the texts and the classes."""
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abcdefghijklmnoprstuvw"), rng.integers(3, 9))) for _ in range(1500)]
    classes = rng.integers(2, size=count)
    chosen = np.column_stack(
        [rng.integers(40, 1500, (count, 10)), rng.integers(20, size=(count, 2)) + 20 * classes[:, None]]
    )
    return [" ".join(words[place] for place in row) for row in rng.permuted(chosen, axis=1)], classes


def text_table(texts, labels, **metas):
    cells = np.array([texts, *metas.values()], dtype=object).T
    domain = Domain([], DiscreteVariable("label", ("a", "b")), [*map(StringVariable, ("text", *metas))])
    return Table.from_numpy(domain, np.empty((len(texts), 0)), np.asarray(labels, dtype=float), cells)


def drawing(shape, rng):
    """A bright shape on a blotchy ground."""
    ground = Image.fromarray(rng.integers(120, size=(8, 8, 3), dtype=np.uint8)).resize(
        (48, 48), Image.Resampling.BICUBIC
    )
    (left, top), size = rng.integers(3, 15, 2), rng.integers(22, 31)
    pen, box = ImageDraw.Draw(ground), (left, top, left + size, top + size)
    if shape == "wedge":
        pen.polygon([(left, top + size), (left + size, top + size), (left + size // 2, top)], "white")
    else:
        (pen.rectangle if shape == "box" else pen.ellipse)(box, "white")
    return ground.filter(ImageFilter.SMOOTH)


def picture_tree(root: Path, per_folder=25, seed=0):
    """``split/class/n.png``. In each class's training folder, 0.png shows the next class."""
    rng = np.random.default_rng(seed)
    for split in ("train", "test"):
        for place, shape in enumerate(SHAPES):
            (root / split / shape).mkdir(parents=True)
            for number in range(per_folder):
                shown = SHAPES[(place + (split == "train" and number == 0)) % 3]
                drawing(shown, rng).save(root / split / shape / f"{number}.png")
    return root


def files_in(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}
