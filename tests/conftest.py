import gc
import os
import tempfile

# Before Qt and numpy load. One BLAS thread each, because the tests run side by side.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
_as_root = hasattr(os, "geteuid") and os.geteuid() == 0
os.environ["QTWEBENGINE_CHROMIUM_FLAGS"] = "--disable-gpu --disable-background-networking" + " --no-sandbox" * _as_root
_scratch = tempfile.TemporaryDirectory()
for _name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
    os.environ[_name] = _scratch.name

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402
from Orange.data import Table  # noqa: E402

Table.LOCKING = True  # an edit of an input table raises
settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def heart():
    return Table("heart_disease")


@pytest.fixture
def iris():
    return Table("iris")


def pytest_collection_finish():
    gc.freeze()  # or else every full collection walks through all that was imported
