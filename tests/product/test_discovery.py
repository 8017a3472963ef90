"""What the canvas finds of the installed add-on."""

import asyncio
import importlib
import tomllib
from pathlib import Path

import pytest
from AnyQt.QtCore import QXmlStreamReader
from Orange.canvas.config import Config
from orangecanvas.application.examples import workflows
from orangecanvas.help import HelpManager
from orangecanvas.utils.asyncutils import get_event_loop

from tests.canvas import our_widgets, registry

pytestmark = pytest.mark.usefixtures("qapp")


def test_ten_widgets_and_the_category_have_their_own_icons():
    described = [*our_widgets(), registry().category("Label Noise")]
    paths = {Path(importlib.import_module(item.package).__file__).parent / item.icon for item in described}
    assert len(paths) == 11
    for path in paths:
        reader = QXmlStreamReader(path.read_text())
        assert reader.readNextStartElement() and reader.name() == "svg"


def test_f1_opens_each_widgets_page_offline():
    manager, loop = HelpManager(), get_event_loop()
    manager.set_registry(registry())
    for widget in our_widgets():
        url = loop.run_until_complete(asyncio.wait_for(manager.search_async({"id": widget.qualified_name}, 20), 30))
        assert url.isLocalFile() and f"<h1>{widget.name}<" in Path(url.toLocalFile()).read_text(encoding="utf-8")


def test_the_examples_are_listed():
    names = [example.resource for example in workflows(Config())]
    assert {"100-learn-through-noise.ows", "170-when-it-cannot-work.ows"} <= set(names)


def test_a_wheel_holds_every_package():
    """An editable install, as the tests use, would not miss one."""
    root = Path(__file__).parents[2]
    listed = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent.relative_to(root) for path in (root / "orangecontrib/labelnoise").rglob("*.py")}
    assert {".".join(folder.parts) for folder in folders} <= set(listed)
