"""A Sphinx extension that adds the reference to scripting.md, from the docstrings of the public names.

It reads the source and imports nothing of it, since a wheel is built without Orange.
"""

import ast
import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "orangecontrib" / "labelnoise"
METHODS = {
    "Audit": "next_rows answer status answers_needed overview export mended save_pictures shares report_card effects",
    "Consensus": "alternative_test audit shares",
    "Effects": "to_table",
    "ReportCard": "score lead confusion passes answers_to_decide to_table",
    "ShareEstimate": "difference to_table",
}


def parsed(path: Path) -> list[ast.stmt]:
    return ast.parse(path.read_text(encoding="utf-8")).body


def public_definitions() -> dict[str, ast.AST]:
    found = {}
    for line in parsed(PACKAGE / "__init__.py"):
        if isinstance(line, ast.ImportFrom):
            members = members_of(parsed(PACKAGE.joinpath(*line.module.split(".")).with_suffix(".py")))
            found |= {alias.name: members[alias.name] for alias in line.names}
    return dict(sorted(found.items(), key=lambda pair: pair[0].lower()))


def members_of(body: list[ast.stmt]) -> dict[str, ast.AST]:
    return {node.name: node for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef)}


def methods_of(owner: ast.ClassDef) -> dict[str, ast.AST]:
    """With those of its bases in this package."""
    inherited = {}
    for base in (base.id for base in owner.bases if isinstance(base, ast.Name)):
        for path in PACKAGE.rglob("*.py"):
            if re.search(rf"^class {base}\b", path.read_text(encoding="utf-8"), re.MULTILINE):
                inherited |= methods_of(members_of(parsed(path))[base])
    return inherited | members_of(owner.body)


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


def signature_of(name: str, node: ast.AST) -> str:
    if isinstance(node, ast.ClassDef) and "__init__" not in methods_of(node):  # a dataclass
        fields = (field for field in node.body if isinstance(field, ast.AnnAssign))
        words = (field.target.id + (f"={ast.unparse(field.value)}" if field.value else "") for field in fields)
        return f"`{name}({', '.join(words)})`\n\n"
    arguments = (methods_of(node)["__init__"] if isinstance(node, ast.ClassDef) else node).args
    arguments.args = [one for one in arguments.args if one.arg != "self"]
    for one in filter(None, (*arguments.args, *arguments.kwonlyargs, arguments.kwarg)):
        one.annotation = None
    # A constant that is a default is its value in capitals, as BOTH is "both".
    text = re.sub(r"=([A-Z]+)\b", lambda constant: f"='{constant[1].lower()}'", ast.unparse(arguments))
    return f"`{name}({text})`\n\n"


def reference() -> str:
    sections = []
    for name, node in public_definitions().items():
        docstring = ast.get_docstring(node)
        signature = signature_of(name, node) if "Parameters" in docstring else ""
        sections.append(f"### {name}\n\n{signature}{markdown(docstring)}\n")
        for one in METHODS.get(name, "").split():
            method = methods_of(node)[one]
            sections.append(f"#### {one}\n\n{signature_of(one, method)}{markdown(ast.get_docstring(method))}\n")
    return "\n".join(sections)


def setup(app):
    def extend(_app, page: str, source: list[str]) -> None:
        if page == "scripting":
            source[0] += "\n" + reference()

    app.connect("source-read", extend)
    app.connect("env-get-outdated", lambda *_: ["scripting"])
