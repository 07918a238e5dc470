"""How soon the command line answers, beside the imports that any such tool needs."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import alternate, process, ratios, show

SWARMTRACK = Path(sys.executable).with_name("swarmtrack")


def compare(label, command, module, rounds):
    seconds = alternate(
        {"ours": process(*command), "peer": process(sys.executable, "-c", f"import {module}")}, rounds
    )
    show(label, seconds["ours"], " s")
    show(f"import {module}", seconds["peer"], " s")
    show("times as long", ratios(seconds["ours"], seconds["peer"]), "×")


def main():
    compare("swarmtrack --help", [SWARMTRACK, "--help"], "numpy", 11)
    with tempfile.TemporaryDirectory() as out:
        compare(
            "swarmtrack emulate ctci", [SWARMTRACK, "emulate", "ctci", "--out", out], "matplotlib.pyplot", 5
        )


if __name__ == "__main__":
    main()
