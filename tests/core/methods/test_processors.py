"""Each processor rounds products and exponentials its own way, which must not show in any figure."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from orangecontrib.labelnoise import NoiseCorrectedLearner, find_label_issues
from tests.data import blobs, chances, codes, flipped

# Any processor for which OpenBLAS picks one of these can run the kernels of Nehalem too, which round differently.
NEWER_KERNELS = {"Haswell", "Zen", "SkylakeX", "Cooperlake", "SapphireRapids"}


def figures():
    found = {}
    for name, data in {
        "two classes": flipped(blobs(600, features=30, apart=0.7), (0.1, 0.4)),
        "five classes": flipped(blobs(500, features=20, n_classes=5), 0.7 * np.eye(5) + 0.06),
        "wide": flipped(blobs(80, features=300, apart=0.5), (0.1, 0.2)),
    }.items():
        model = NoiseCorrectedLearner()(data)
        noise, p_wrong = model.noise, find_label_issues(data).get_column("P(wrong)")
        numbers = np.concatenate(
            [noise.matrix, noise.rate_intervals, p_wrong, chances(model, data), chances(model.base_model, data)],
            axis=None,
        )
        found[name] = noise.verdict, codes(noise), numbers
    return found


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.slow
def test_an_older_processor_gives_the_same_figures(tmp_path):
    kernels = {library["architecture"] for library in threadpool_info() if library["internal_api"] == "openblas"}
    if not kernels & NEWER_KERNELS:
        pytest.skip("needs OpenBLAS on an x86 processor with AVX2")
    script = f"import pickle, sys, {__name__} as t; open(sys.argv[1], 'wb').write(pickle.dumps(t.figures()))"
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "figures"],
        env=os.environ | {"OPENBLAS_CORETYPE": "Nehalem"},
        cwd=Path(__file__).parents[3],
        check=True,
    )
    older = pickle.loads((tmp_path / "figures").read_bytes())
    for name, (verdict, warnings, numbers) in figures().items():
        assert (verdict, warnings) == older[name][:2], name
        np.testing.assert_allclose(numbers, older[name][2], rtol=0, atol=1e-5, err_msg=name)
