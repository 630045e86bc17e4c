import os
import subprocess
import sys

import pytest

CONSTANTS = """
import numpy as np
from streamgeo.arrays.kernel import kernel
STEP, TABLE = {step}, np.array([{entry}])
@kernel
def inner(x):
    return x + {inner}
"""
OUTER = """
import constants
from constants import TABLE, inner
from streamgeo.arrays.kernel import kernel
@kernel
def outer(x):
    return inner(x) + constants.STEP + TABLE[0]
"""
REPORT = "from outer import outer; print(outer(0), len(outer._compiled.stats.cache_hits))"


def run(folder, *, step=1, entry=10, inner=100, **environment):
    """The kernel's result, and whether it came from the cache."""
    (folder / "constants.py").write_text(CONSTANTS.format(step=step, entry=entry, inner=inner))
    command = [sys.executable, "-B", "-c", REPORT]
    printed = subprocess.check_output(command, cwd=folder, env=os.environ | environment)
    return tuple(map(int, printed.split()))


@pytest.mark.slow
def test_a_kernel_is_cached_until_something_in_another_file_changes(tmp_path):
    (tmp_path / "outer.py").write_text(OUTER)
    assert run(tmp_path) == (111, 0)
    assert run(tmp_path) == (111, 1)
    assert run(tmp_path, step=2) == (112, 0)
    assert run(tmp_path, entry=20) == (121, 0)
    assert run(tmp_path, inner=200) == (211, 0)


@pytest.mark.slow
def test_a_kernel_runs_with_no_folder_to_cache_it_in(tmp_path):
    (tmp_path / "outer.py").write_text(OUTER)
    (blocked := tmp_path / "__pycache__").touch()  # a file, which not even root can write into
    assert run(tmp_path, XDG_CACHE_HOME=str(blocked), NUMBA_CACHE_DIR="") == (111, 0)


def test_a_summing_kernel_has_the_same_fingerprint_in_every_process():
    code = "from streamgeo.stories.table import summarise; print(summarise.fingerprint)"
    seeds = [os.environ | {"PYTHONHASHSEED": str(seed)} for seed in range(6)]
    assert len({subprocess.check_output([sys.executable, "-c", code], env=e) for e in seeds}) == 1


FIRST_WITH_LANES = """
import numpy as np
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import load, total
@kernel
def doubled(x):
    return total(load(x, 0, 4) * np.float32(2))
print(doubled(np.ones(4, np.float32)))
"""


@pytest.mark.slow
def test_the_first_kernel_to_be_compiled_may_use_lanes(tmp_path):
    (script := tmp_path / "first.py").write_text(FIRST_WITH_LANES)
    assert float(subprocess.check_output([sys.executable, script])) == 8
