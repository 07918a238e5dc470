"""The package as a user gets it, outside the checkout and without the extras."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
FOLDERS = ("protocol", "firmware", "emulator", "host")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_"))}


def test_it_runs_from_a_wheel_and_from_a_git_url(tmp_path):
    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr

    source, uv, python = tmp_path / "source", find_uv_bin(), tmp_path / "venv" / "bin" / "python"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ROOT.iterdir():
        if file.is_file() and file.name != ".git":
            shutil.copy(file, source)
    run("git", "init", source)
    run("git", "-C", source, "add", ".")
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    run("git", "-C", source, *identity, "commit", "--message", "Copy")

    run(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", "dist", source)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    files = {f.relative_to(source / top).as_posix() for top in FOLDERS for f in (source / top).rglob("*.*")}
    assert {"swarmtrack_firmware/main.py", "swarmtrack_protocol/serial/frames.cddl"} <= files <= packed

    run(uv, "venv", "--python", sys.executable, "venv")
    for out, requirement in [("from-wheel", wheel), ("from-git", f"git+{source.as_uri()}")]:
        run(uv, "pip", "install", "--python", python, "--reinstall-package", "swarmtrack", requirement)
        run(python.with_name("swarmtrack"), "emulate", "walk", "--out", out)
        assert json.loads((tmp_path / out / "summary.json").read_text())["rmse_m"] < 1
        assert (tmp_path / out / "report.png").exists()
