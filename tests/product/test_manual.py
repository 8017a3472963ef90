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


def test_the_list_of_warnings_has_the_codes_that_the_code_has():
    cells = " ".join(re.findall(r"^- (`[^:]+):", text_of("warnings.md"), re.M))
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


def test_the_reference_has_each_public_name_with_its_true_signature():
    reference = runpy.run_path(str(DOC / "reference.py"))["reference"]()
    assert re.findall(r"^### (\w+)", reference, re.M) == sorted(api.__all__, key=str.lower)
    owner = api
    for level, name, written in re.findall(r"^(#+) (\w+)\n\n(?:`\2(\(.*\))`)?", reference, re.M):
        thing = getattr(api if level == "###" else owner, name)
        owner = thing if level == "###" else owner
        if written:
            parameters = (one for one in inspect.signature(thing).parameters.values() if one.name != "self")
            assert written == str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters]))


def test_the_manual_is_short():
    assert sum(len(text_of(page).split()) for page in DOC.rglob("*.md")) < 15_000


@pytest.mark.usefixtures("qapp")
def test_it_builds_without_warnings_and_has_each_widgets_signals(tmp_path):
    subprocess.run([sys.executable, "-m", "sphinx", "-q", "-W", DOC, tmp_path], check=True)
    links = re.findall(r'href="(widgets/[\w-]+)\.html">([^<]+)</a></li>', text_of(tmp_path / "index.html"))
    pages = {title: text_of(f"{page}.md") for page, title in links}
    for widget in our_widgets():
        signals = re.split(r"## (?:In|Out)puts", pages[widget.name], maxsplit=1)[1]
        listed = {name for line in re.findall(r"^- ([^:]+):", signals, re.M) for name in line.split(", ")}
        assert listed == {signal.name for signal in (*widget.inputs, *widget.outputs)}
