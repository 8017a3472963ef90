"""The "Label Noise" category. Workflows store the names of these modules, classes, signals and settings."""

from pathlib import Path

from Orange.widgets.data.owfile import OWFile

# Both register with Orange, which must happen before any widget is made, its own Test and Score included.
from .parts import score_column  # noqa: F401
from .parts.audits import audit_summary  # noqa: F401

_HERE = Path(__file__).parent
# In a checkout the icons and the manual lie at the top, not in the package.
_INSTALLED = (_HERE / "icons").is_dir()
# File finds our example's table as it finds Orange's own, so a saved copy of the example opens on any computer.
OWFile.SEARCH_PATHS.append(("label-noise-datasets", str(_HERE.parent / "tutorials")))


def icon(name: str) -> str:
    file = f"{name}-symbolic.svg"
    return f"icons/{file}" if _INSTALLED else str(_HERE.parents[2] / "icons" / file)


NAME = "Label Noise"
DESCRIPTION = "Learning from wrong or missing class labels"
ICON = icon("Category")
BACKGROUND = "#D5E8B8"
PRIORITY = 100
WIDGET_HELP_PATH = ((str((_HERE if _INSTALLED else _HERE.parents[2] / "build") / "help" / "index.html"), None),)
