"""Write reference.md from the docstrings of the public names. The tests check that it is current."""

import inspect
import re
from pathlib import Path

from orangecontrib import labelnoise

INTRODUCTION = """# Reference

Every public name of `orangecontrib.labelnoise`, as `help()` shows it. `python doc/reference.py` writes this page.
The examples need `from Orange.data import Table` and `from orangecontrib.labelnoise import *`.
"""
AUDIT_METHODS = (
    "next_rows",
    "answer",
    "status",
    "answers_needed",
    "overview",
    "export",
    "mended",
    "save_pictures",
    "shares",
    "report_card",
    "effects",
)
CARD_METHODS = ("score", "lead", "confusion", "passes", "answers_to_decide", "to_table")


def markdown(docstring: str) -> str:
    summary, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", docstring)
    parts = [summary]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{text}\n```")
            continue
        entries = (entry.partition("\n") for entry in re.split(r"\n(?=\S)", text))
        items = (f"- ``{head}``" + f": {' '.join(body.split())}" * bool(body) for head, _, body in entries)
        parts += [f"**{title}**", "\n".join(items)]
    linked = re.sub(r"(?<!`)`(\w+)`(?!`)", lambda name: f"[{name[1]}](#{name[1].lower()})", "\n\n".join(parts))
    return re.sub(r"(?<!`)``(?!`)", "`", linked)


def signature_of(name: str, thing: object) -> str:
    parameters = inspect.signature(thing).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return f"`{name}{inspect.Signature(plain)}`\n\n"


def method(owner: type, name: str) -> str:
    function = getattr(owner, name)
    return f"### {name}\n\n{signature_of(name, function)}{markdown(inspect.getdoc(function))}\n"


def page() -> str:
    sections = [INTRODUCTION]
    for name in sorted(labelnoise.__all__, key=str.lower):
        thing = getattr(labelnoise, name)
        docstring = inspect.getdoc(thing)
        signature = signature_of(name, thing) if "Parameters" in docstring else ""
        sections.append(f"## {name}\n\n{signature}{markdown(docstring)}\n")
        if thing is labelnoise.Audit:
            sections += [method(thing, one) for one in AUDIT_METHODS]
        if thing is labelnoise.Consensus:
            sections += [method(thing, one) for one in ("alternative_test", "audit", "shares")]
        if thing is labelnoise.ReportCard:
            sections += [method(thing, one) for one in CARD_METHODS]
        if thing is labelnoise.Effects:
            sections.append(method(thing, "to_table"))
        if thing is labelnoise.ShareEstimate:
            sections += [method(thing, one) for one in ("difference", "to_table")]
    return "\n".join(sections)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
