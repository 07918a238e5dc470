"""Installs the interpreters, servers and browser that the tests need, and says how to start them.

python -m tests.toolchain            install whatever is missing
python -m tests.toolchain TOOL ...   run a tool: micropython, micropython-old, wasm or mosquitto
"""

import asyncio
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".tools"
CONDA_PROGRAMS = {
    "micropython": ("micropython=1.29", "bin/micropython"),
    "micropython-old": ("micropython=1.13", "bin/micropython"),
    "mosquitto": ("mosquitto>=2", "sbin/mosquitto"),
    "node": ("nodejs>=20", "bin/node"),
}
WASM_PACKAGE = "@micropython/micropython-webassembly-pyscript"
WASM_VERSION = "1.27"


def program(name: str) -> Path:
    """The path of one of `CONDA_PROGRAMS`, which is installed at first use."""
    spec, binary = CONDA_PROGRAMS[name]
    prefix = TOOLS / name
    with _lock(name):
        if not (prefix / "installed").exists():
            asyncio.run(_install(spec, prefix))
            (prefix / "installed").touch()
    return prefix / binary


def wasm() -> list[str]:
    """The command that runs `SCRIPT ARGUMENT...` on the 31-bit build, which obeys MICROPYPATH."""
    node = Path((shutil.which("npm") and shutil.which("node")) or program("node"))
    prefix = TOOLS / "wasm"
    module = prefix / "node_modules" / WASM_PACKAGE / "micropython.mjs"
    with _lock("wasm"):
        if not module.exists():
            path = f"{node.parent}{os.pathsep}{os.environ['PATH']}"
            package = f"{WASM_PACKAGE}@{WASM_VERSION}"
            npm = ["npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", str(prefix), package]
            subprocess.run(npm, check=True, env=os.environ | {"PATH": path})
    return [str(node), str(Path(__file__).with_name("wasm.mjs")), str(module)]


def command(name: str) -> list[str]:
    return wasm() if name == "wasm" else [str(program(name))]


def run_micropython(
    interpreter: str,
    script: Path,
    *arguments: object,
    path: list[Path] | None = None,
    timeout_s: float = 600,
    options: tuple[str, ...] = (),
) -> str:
    """What the script prints. It imports from `path`, or else from the checkout's own sources."""
    done = subprocess.run(
        [*command(interpreter), *options, str(script), *map(str, arguments)],
        env=environment(path),
        capture_output=True,
        text=True,
        timeout=timeout_s,
        check=False,
    )
    assert done.returncode == 0, f"{interpreter} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


def environment(path: list[Path] | None = None) -> dict[str, str]:
    folders = path or [ROOT / "protocol", ROOT / "firmware"]
    return os.environ | {"MICROPYPATH": ":".join([*map(str, folders), ".frozen"])}


def _lock(name: str) -> FileLock:
    TOOLS.mkdir(exist_ok=True)
    return FileLock(TOOLS / f"{name}.lock")


async def _install(spec: str, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(
            subprocess.run([*command(sys.argv[1]), *sys.argv[2:]], env=environment(), check=False).returncode
        )
    from tests.browser import chromium

    with ThreadPoolExecutor(1) as beside:
        browser = beside.submit(chromium)
        for tool in ("micropython", "micropython-old", "wasm", "mosquitto"):
            command(tool)
        browser.result()
