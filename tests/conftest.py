import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

# Compiled kernels give the same bytes, but take seconds to load and hide an array's overflow.
os.environ.setdefault("SWARMTRACK_NUMBA", "0")
os.environ.setdefault("SWARMTRACK_COMPILED", "0")  # a build in the user's cache would ignore patches
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

SMALL_SITE = """\
period_s = 1.0

[nodes]
count = 9
field_m = [20, 20]
sink_m = [10, 10]

[radio]
range_m = 20

[sensor]
kind = "range-bearing"
reach_m = 15
range_sigma_m = 0.5
bearing_sigma_deg = 2

[motion]
max_speed_m_s = 2

[target]
duration_s = 15
"""


@pytest.fixture
def small_site(tmp_path):
    """A site file that emulates in a moment."""
    path = tmp_path / "site.toml"
    path.write_text(SMALL_SITE)
    return path


@pytest.fixture
def swarmtrack(tmp_path):
    """Runs the command line as a user would, in the test's folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "swarmtrack", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False, **options)

    return run
