import doctest
import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from Orange.data import Table

import orangecontrib.labelnoise as api
from orangecontrib.labelnoise.tables.sentences import SENTENCES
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
    ours, plain = (float(score) for score in re.findall(r"(0\.\d{3})(?: +0\.\d{3}){2}", printed))
    assert ours > plain + 0.03
    found = re.findall(r"(\d+)% mislabeled at random \((\d+)% to (\d+)%\)", printed)
    for true, (rate, low, high) in zip((10, 40), (map(int, figures) for figures in found), strict=True):
        assert abs(rate - true) <= 3 and low <= true <= high <= low + 15


def test_the_table_of_warnings_has_the_codes_that_the_code_has():
    cells = " ".join(line.split("|")[1] for line in text_of("warnings.md").splitlines() if line.startswith("|"))
    source = " ".join(path.read_text(encoding="utf-8") for path in Path(api.__file__).parent.rglob("*.py"))
    raised = set(re.findall(r'(?:worded|NoiseWarning)\(\s*"(\w+)"', source))
    assert raised <= set(re.findall(r"`(\w+)`", cells)) == set(SENTENCES)
    assert len(SENTENCES) < 30


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", api.__all__)
def test_every_public_name_has_an_example_that_runs(name):
    text = inspect.getdoc(thing := getattr(api, name))
    example = doctest.DocTestParser().get_doctest(text, vars(api) | {"Table": Table}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
    if "Attributes\n" not in text:
        described = " ".join(re.findall(r"^\S.*", text.split("Parameters\n")[1], re.M))
        assert not [one for one in inspect.signature(thing).parameters if not re.search(rf"\b{one}\b", described)]
        assert "Returns\n" in text or name == "NoiseWarning"


def test_the_reference_is_current():
    assert runpy.run_path(str(DOC / "reference.py"))["page"]() == text_of("reference.md")


@pytest.mark.usefixtures("qapp")
def test_it_builds_without_warnings_and_has_each_widgets_signals(tmp_path):
    subprocess.run([sys.executable, "-m", "sphinx", "-q", "-W", DOC, tmp_path], check=True)
    links = re.findall(r'href="(widgets/[\w-]+)\.html">([^<]+)</a></li>', text_of(tmp_path / "index.html"))
    pages = {title: text_of(f"{page}.md") for page, title in links}
    for widget in our_widgets():
        listed = {name for line in re.findall(r"^- ([^:]+):", pages[widget.name], re.M) for name in line.split(", ")}
        assert listed == {signal.name for signal in (*widget.inputs, *widget.outputs)}
