"""Swaps the firmware's viper kernels for the same functions compiled by numba, and back.

Kernels work on integers alone, so a run's bytes are the same whether, and whenever, the swap is made.
"""

import linecache
import sys
from array import array
from collections.abc import Iterable
from hashlib import blake2s
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, TypeGuard

import numpy as np

PACKAGES = ("swarmtrack_firmware.", "swarmtrack_protocol.")


def _is_kernel(value: object) -> TypeGuard[FunctionType]:
    if not isinstance(value, FunctionType):
        return False
    first_line = linecache.getline(value.__code__.co_filename, value.__code__.co_firstlineno)
    return first_line.startswith("@micropython.viper")


def _used_globals(kernel: FunctionType) -> dict[str, Any]:
    return {name: kernel.__globals__[name] for name in kernel.__code__.co_names if name in kernel.__globals__}


def _describe(value: Any) -> str:
    """A text that changes with a kernel, or with any kernel or constant that it uses."""
    if not _is_kernel(value):
        return repr(value)
    used = " ".join(_describe(used) for used in _used_globals(value).values())
    return f"{value.__qualname__} {value.__code__.co_code!r} {value.__code__.co_consts} {used}"


class CompiledKernels:
    """Each kernel is compiled, or read from the cache folder, at its first call."""

    def __init__(self, cache_folder: Path) -> None:
        self.cache_folder = cache_folder
        self._compiled: dict[CodeType, Any] = {}
        self._swapped: list[tuple[dict[str, Any], str, object]] = []

    def swap_in(self, elsewhere: Iterable[tuple[dict[str, Any], str, object]] = ()) -> None:
        """In the modules imported so far, and for each namespace and name that stands for a kernel."""
        self.swap_out()
        namespaces = [vars(module) for name, module in list(sys.modules.items()) if name.startswith(PACKAGES)]
        places = [(namespace, *entry) for namespace in namespaces for entry in namespace.items()]
        compiled = [
            (namespace, name, self._compile(value))
            for namespace, name, value in (*places, *elsewhere)
            if _is_kernel(value)
        ]
        for namespace, name, fast in compiled:
            self._swapped.append((namespace, name, namespace[name]))
            namespace[name] = fast

    def swap_out(self) -> None:
        while self._swapped:
            namespace, name, kernel = self._swapped.pop()
            namespace[name] = kernel

    def _compile(self, kernel: FunctionType) -> Any:
        import numba

        if kernel.__code__ not in self._compiled:
            namespace = {"__name__": kernel.__module__}
            for name, value in _used_globals(kernel).items():
                if _is_kernel(value):
                    value = self._compile(value)
                elif isinstance(value, array | bytes):
                    value = np.array(list(value))
                namespace[name] = value
            # numba notices a change only in a function's own file, so what it draws on names its folder.
            folder = self.cache_folder / blake2s(_describe(kernel).encode(), digest_size=8).hexdigest()
            usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                compiled = numba.njit(FunctionType(kernel.__code__, namespace), cache=True, boundscheck=True)
            finally:
                numba.config.CACHE_DIR = usual_folder
            self._compiled[kernel.__code__] = compiled
        return self._compiled[kernel.__code__]
