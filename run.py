"""Set up an environment in .venv, then run a task in it. Needs only Python 3.11, 3.12 or 3.13.

python run.py           open Orange on the main workflow; with no display, print its result
python run.py test      run the tests; further arguments go to pytest
python run.py wheel     build the file in dist/ that Orange's Add-ons dialog installs
python run.py lint      run ruff, mypy and the check of the layers
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
NEWEST_TESTED = (3, 13)
WORKFLOW = ROOT / "orangecontrib" / "labelnoise" / "tutorials" / "100-learn-through-noise.ows"
QT_LIBRARIES = """Qt cannot start, probably because system libraries are missing. On Debian or Ubuntu, install them with

    sudo apt-get install {}

Other systems have the same libraries under similar names. Qt said:
{}"""
DEBIAN_PACKAGES = (
    "fonts-dejavu-core libgl1 libegl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0 libgssapi-krb5-2 "
    "libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 "
    "libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxcb-xkb1 libnss3 libasound2 "
    "libgbm1 libxcb-dri3-0 libxcomposite1 libxdamage1 libxkbfile1 libxrandr2 libxtst6"
)


def python_of(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*arguments: object) -> None:
    if status := subprocess.run([python_of(ENVIRONMENT), *map(str, arguments)], cwd=ROOT).returncode:
        sys.exit(status)


def create_environment() -> None:
    # With links, as `python -m venv` makes it: some of macOS's interpreters do not start as copies.
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")


def ensure_environment() -> None:
    if not list(python_of(ENVIRONMENT).parent.glob("pip*")):
        create_environment()


def set_up(*extras: str) -> None:
    """Install the add-on from this folder, unless that was done since its requirements last changed."""
    stamps = [ENVIRONMENT / f"installed-{extra}" for extra in extras or [""]]
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if all(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    print(f"Installing into {ENVIRONMENT}; the first time takes a few minutes.", flush=True)
    ensure_environment()
    project = f".[{','.join(extras)}]" if extras else "."
    run("-m", "pip", "install", "--quiet", "--editable", project, "PyQt6", "PyQt6-WebEngine")
    for stamp in stamps:
        stamp.write_text(wanted)


def check_qt(**variables: str) -> None:
    code = "from PyQt6 import QtWebEngineWidgets, QtWidgets; QtWidgets.QApplication(['check'])"
    command = [python_of(ENVIRONMENT), "-c", code]
    tried = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if tried.returncode:
        sys.exit(QT_LIBRARIES.format(DEBIAN_PACKAGES, tried.stderr.strip()))


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def check_python() -> None:
    """Before a long install: Orange has no ready-made packages for a Python that is newer than its last release."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"This needs Python 3.11 or newer, not {version}. Run it with one, as in `python3.12 run.py`.")
    if sys.version_info[:2] > NEWEST_TESTED and not list(ENVIRONMENT.glob("installed-*")):
        create_environment()
        command = [
            python_of(ENVIRONMENT),
            "-m",
            "pip",
            "install",
            "--dry-run",
            "--no-deps",
            "--only-binary=:all:",
            "orange3>=3.39",
        ]
        if subprocess.run(command, capture_output=True).returncode:
            shutil.rmtree(ENVIRONMENT)
            sys.exit(f"pip finds no ready-made Orange for Python {version}. Run this with Python 3.11, 3.12 or 3.13.")


def main(task: str = "open", *arguments: str) -> None:
    check_python()
    if task == "open":
        set_up()
        if has_display():
            check_qt()
            run("-m", "Orange.canvas", "--no-welcome", WORKFLOW)
        else:
            print("There is no display, so the workflow's job runs as a script.\n", flush=True)
            run(ROOT / "doc" / "main_job.py")
    elif task == "test":
        set_up("test")
        check_qt(QT_QPA_PLATFORM="offscreen")
        run("-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *arguments)
    elif task == "wheel":
        ensure_environment()
        shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)  # setuptools would pack what an earlier build left
        run("-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", ".")
        wheel = max((ROOT / "dist").glob("*.whl"), key=os.path.getmtime)
        print(f"Built {wheel}\nIn Orange, choose Options > Add-ons, and drop this file on the dialog.")
    elif task == "lint":
        set_up("lint")
        run("-m", "ruff", "check", ".")
        run("-m", "ruff", "format", "--check", ".")
        run("-m", "mypy")
        run("-c", "from importlinter.cli import lint_imports; raise SystemExit(lint_imports())")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
