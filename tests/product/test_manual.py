import doctest
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import orangecontrib.labelnoise as api
from orangecontrib.labelnoise.results.warning import SENTENCES
from tests.canvas import our_widgets

DOC = Path(__file__).parents[2] / "doc"


def text_of(page):
    return (DOC / page).read_text(encoding="utf-8")


def test_the_scripting_examples():
    failed, attempted = doctest.testfile(str(DOC / "scripting.md"), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_main_job_prints_scores_and_rates(capsys):
    runpy.run_path(str(DOC / "main_job.py"))
    printed = capsys.readouterr().out
    assert len(re.findall(r"( +0\.\d{3}){3}", printed)) == 3 and "1: 50% mislabeled" in printed


def test_every_warning_and_function_is_in_the_manual():
    assert not [code for code in SENTENCES if f"`{code}`" not in text_of("method.md")]
    functions = [name for name in api.__all__ if not name.endswith(("Model", "Warning"))]
    assert not [name for name in functions if name not in text_of("scripting.md")]


@pytest.mark.usefixtures("qapp")
def test_it_builds_without_warnings_and_has_each_widgets_signals(tmp_path):
    subprocess.run([sys.executable, "-m", "sphinx", "-q", "-W", DOC, tmp_path], check=True)
    links = re.findall(r'href="(widgets/[\w-]+)\.html">([^<]+)</a></li>', text_of(tmp_path / "index.html"))
    pages = {title: text_of(f"{page}.md") for page, title in links}
    for widget in our_widgets():
        listed = {name for line in re.findall(r"^- ([^:]+):", pages[widget.name], re.M) for name in line.split(", ")}
        assert listed == {signal.name for signal in (*widget.inputs, *widget.outputs)}
