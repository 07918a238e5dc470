"""The benchmarks are run seldom, so a renamed function would otherwise break one unnoticed."""

from importlib import import_module
from pathlib import Path

import pytest

PEERS = ("filterpy", "simpy", "stonesoup", "wsnsimpy")  # in the bench extra


@pytest.mark.parametrize("name", sorted(path.stem for path in Path(__file__).parent.glob("bench_*.py")))
def test_a_benchmark_can_be_imported(name):
    try:
        module = import_module(f"tests.benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name.partition(".")[0] not in PEERS:
            raise
        pytest.skip(f"{error.name} is not installed")
    assert module.__doc__, "it says what it measures"
