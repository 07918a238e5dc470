"""Loads a user's own Python file: a scheme, a sensor model or a motion model. See docs/extending.md."""

import importlib.util
import re
import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType

from .errors import InputError


def is_plugin(name: str) -> bool:
    return name.endswith(".py")


def module_name(path: Path, source: bytes) -> str:
    """After the file's content, so that it hides no other module and an edited file loads afresh."""
    return re.sub(r"[^a-z0-9]", "_", f"plugin_{path.stem.lower():.20}_{zlib.crc32(source):08x}")


def load_plugin(path: str | Path, *offers: str) -> ModuleType:
    """The file as a module, which must define at least one of `offers`."""
    path = Path(path)
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    name = module_name(path, source)
    if name not in sys.modules:
        _execute(name, path, source)
    module = sys.modules[name]
    if not any(hasattr(module, offer) for offer in offers):
        raise InputError(f"{path}: must define {' or '.join(offers)}")
    module.__file__ = str(path)  # the same content may have been loaded from a place that is gone
    return module


def _execute(name: str, path: Path, source: bytes) -> None:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise InputError(f"{path}: a plug-in's name ends in .py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(
            f"{path}, line {line}: {type(error).__name__}: {getattr(error, 'msg', error)}"
        ) from error
