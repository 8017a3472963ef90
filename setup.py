"""The metadata is in pyproject.toml. This adds the manual to the build, so that F1 works offline."""

import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent


class BuildWithManual(build_py):
    def run(self) -> None:
        super().run()
        installed = Path(self.build_lib, "orangecontrib", "labelnoise", "widgets", "help")
        target = ROOT / "build" / "help" if self.editable_mode else installed
        with tempfile.TemporaryDirectory() as cache:
            subprocess.run([sys.executable, "-m", "sphinx", "-q", "-d", cache, ROOT / "doc", target], check=True)


setup(cmdclass={"build_py": BuildWithManual})
