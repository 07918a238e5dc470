"""Runs mypyc, and keeps its build."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError
from .sources import build_folder
from .staging import stage

_MYPY_OPTIONS = (
    *("--config-file=", "--follow-untyped-imports", "--follow-imports=silent", "--ignore-missing-imports"),
    # The sources pass a strict check. In the copy a field has its base class's type, and classes have moved.
    *(f"--disable-error-code={code}" for code in ("attr-defined", "union-attr", "used-before-def")),
)
# Higher levels take much longer to compile. A fused multiply-add would round otherwise than Python does.
_C_OPTIONS = {"MYPYC_OPT_LEVEL": "1", "MYPYC_DEBUG_LEVEL": "0", "CFLAGS": "-ffp-contract=off"}
_SHOWN_LINES = 5  # of a failure


def mypyc_arguments(files: list[Path]) -> list[str]:
    return [*_MYPY_OPTIONS, *map(str, files)]


def build() -> None:
    """It replaces earlier builds for this Python."""
    if not (find_spec("mypyc") and find_spec("setuptools")):
        raise InputError("compiling needs the fast extra: pip install '.[fast]' in the checkout")
    folder = build_folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent.parent) as scratch:
        staged = Path(scratch, "staged")
        command = [sys.executable, "-m", "mypyc", *mypyc_arguments(stage(staged))]
        done = subprocess.run(
            command, cwd=staged, env=os.environ | _C_OPTIONS, capture_output=True, text=True, check=False
        )
        if done.returncode:
            errors = [line for line in (done.stdout + done.stderr).splitlines() if "error" in line.lower()]
            raise InputError(
                "mypyc failed; it needs a C compiler and Python's headers. Runs go on as before.\n"
                + "\n".join(errors[:_SHOWN_LINES])
            )
        for spent in ("build", ".mypy_cache"):
            shutil.rmtree(staged / spent, ignore_errors=True)
        for stale in folder.parent.iterdir():
            shutil.rmtree(stale)
        staged.rename(folder)
