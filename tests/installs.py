"""Install the committed source as users would, into fresh environments, and run the tests in each.

python tests/installs.py [wheel] [installer] [sdist] [git]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Later builds of PyQt5 crash in Orange itself: 5.15.12 on import, and 5.15.13 in its web view.
QT5, QT6 = ["PyQt5<5.15.12", "PyQtWebEngine"], ["PyQt6", "PyQt6-WebEngine"]
# What Orange's own installers of December 2025 come with
INSTALLERS_LIBRARIES = ["numpy==2.1.*", "scipy==1.13.*", "scikit-learn==1.5.*", "pandas==2.2.*", "pyqtgraph==0.13.*"]
# By where the add-on comes from: the Python, what is installed before it, and the Qt binding
MATRIX = {
    "wheel": ("3.13", ["orange3", "Orange3-Educational"], QT6),
    "installer": ("3.12", ["orange3", *INSTALLERS_LIBRARIES], QT6),
    "sdist": ("3.11", ["orange3", "Orange3-Text"], QT5),
    "git": (
        "3.11",
        ["orange3==3.39.0", "numpy==1.26.*", "scipy==1.11.*", "scikit-learn<1.8"],
        QT6,
    ),  # 3.39 breaks on later ones
}


def run(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-8000:]}{done.stderr[-3000:]}")
    return done.stdout


def new_python(folder, base):
    run(base, "-m", "venv", folder)
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def packages(python):
    return set(run(python, "-m", "pip", "list", "--format=freeze").split())


def build(scratch):
    clone, python = scratch / "clone", new_python(scratch / "builder", sys.executable)
    run("git", "clone", ROOT, clone)
    run(python, "-m", "pip", "install", "build")
    run(python, "-m", "build", "--sdist", "--outdir", scratch, clone)
    run(sys.executable, "run.py", "wheel", cwd=clone)
    wheel = next(clone.glob("dist/*.whl"))
    sources = {"wheel": wheel, "installer": wheel, "sdist": next(scratch.glob("*.tar.gz"))}
    return clone, sources | {"git": f"git+{clone.as_uri()}"}


def check(name, source, clone, folder):
    version, existing, qt = MATRIX[name]
    python = new_python(folder / "env", shutil.which(f"python{version}") or sys.exit(f"python{version} is needed."))
    run(python, "-m", "pip", "install", *existing)
    before = packages(python)
    run(python, "-m", "pip", "install", source)
    changed = packages(python) ^ before
    assert len(changed) == 1 and "labelnoise" in changed.pop().lower(), changed

    # Without the source beside them, these can only import what was installed.
    for part in ("tests", "doc"):
        shutil.copytree(clone / part, folder / part)
    shutil.copy(clone / "pyproject.toml", folder)
    assert not [package for package in before if package.lower().startswith(("pyqt5", "pyqt6", "pyside"))]
    assert "mislabeled" in run(python, "doc/main_job.py", cwd=folder)

    extras = tomllib.loads((clone / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    run(python, "-m", "pip", "install", *qt, *extras["test"])
    if "Orange3-Educational" in existing:
        run(python, "-c", "import orangecontrib.educational.widgets, orangecontrib.labelnoise.widgets", cwd=folder)
    summary = run(python, "-m", "pytest", "-q", "--numprocesses=2", cwd=folder).splitlines()[-1]
    versions = sorted(p for p in packages(python) if p.lower().split("==")[0] in ("orange3", "numpy", "pyqt5", "pyqt6"))
    print(f"{name}: Python {version}, {', '.join(versions)}: {summary}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clone, sources = build(Path(scratch))
        for name in sys.argv[1:] or MATRIX:
            check(name, sources[name], clone, Path(scratch, name))
