"""Compiles firmware with the mpy-cross that suits an interpreter."""

import ast
import functools
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mpy_cross

from ..errors import InputError
from .bundle import module_name
from .padding import with_a_constant
from .strip import strip_viper

# Line numbers cost a node 3 KiB of heap. A traceback still names each module and function. This level also
# leaves out `assert` statements.
WITHOUT_LINE_NUMBERS = "-O3"


@dataclass(frozen=True)
class Interpreter:
    release: str | None = None  # the archived compiler that writes its format; None is the current one
    architecture: str | None = None  # None where it has no native emitter
    flags: tuple[str, ...] = ()


INTERPRETERS = {
    "esp32": Interpreter(architecture="xtensawin"),
    "esp32s3": Interpreter(architecture="xtensawin"),
    "esp32c3": Interpreter(architecture="rv32imc"),
    "pycom": Interpreter(release="v1.11"),
}


def compile_files(sources: dict[str, Path], interpreter: Interpreter) -> dict[str, bytes]:
    """Each source's compiled form, by its path on the board. A bare folder makes the cheapest package."""
    return {
        place.removesuffix(".py") + ".mpy": compile_source(
            source.read_text(encoding="utf-8"), module_name(place), interpreter
        )
        for place, source in sources.items()
        if not _is_empty_package(source)
    }


def _is_empty_package(source: Path) -> bool:
    if source.name != "__init__.py":
        return False
    return all(
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        for statement in ast.parse(source.read_bytes()).body
    )


@functools.cache
def compile_source(source: str, name: str, interpreter: Interpreter) -> bytes:
    """Tracebacks call the file by the last part of its module's name, which the heap holds anyway."""
    program = Path(mpy_cross.mpy_cross)
    if interpreter.release:
        program = program.parent / "archive" / interpreter.release / program.name
    if not program.is_file():
        raise InputError(
            f"the mpy-cross package has no compiler for MicroPython {interpreter.release} on this system"
        )
    options = [WITHOUT_LINE_NUMBERS, *interpreter.flags]
    if interpreter.architecture:
        options.append(f"-march={interpreter.architecture}")
    else:
        source = strip_viper(source)
    with tempfile.TemporaryDirectory() as folder:
        plain, compiled = Path(folder, f"{name}.py"), Path(folder, "out.mpy")
        if not os.access(program, os.X_OK):  # as the archived ones are installed, perhaps read-only
            program = Path(shutil.copy(program, folder))
            program.chmod(0o700)
        plain.write_text(source, encoding="utf-8")
        command = [str(program), *options, "-s", name.rpartition(".")[2], "-o", compiled.name, plain.name]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(f"mpy-cross cannot compile {name}:\n{done.stdout}{done.stderr}".strip())
        return with_a_constant(compiled.read_bytes())
