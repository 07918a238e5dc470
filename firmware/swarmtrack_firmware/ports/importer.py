"""Imports a booting board's modules without leaving each one's path and full name in the heap.

MicroPython keeps both for good. So each file is imported under an alias, from a file system that shows only
that file, and is then entered in `sys.modules` under its own name.
"""

import builtins
import sys

import vfs

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_ENOENT = const(2)
_FILE = const(0x8000)  # as a status's mode


class Importer:
    """While it loads, it is both `__import__` and that file system."""

    def __init__(self) -> None:
        self.usual = __import__  # type: Any
        self.package = self.path = ""  # of the module that is being loaded

    def load(self, name: str) -> None:
        vfs.mount(self, "/alias")
        sys.path.insert(0, "/alias")
        builtins.__import__ = self  # type: ignore[assignment]
        try:
            self(name)
        finally:
            builtins.__import__ = self.usual
            sys.path.pop(0)
            vfs.umount("/alias")

    def __call__(self, name: str, *arguments: "Any") -> "Any":
        _, _, members, level = arguments or (None, None, None, 0)
        if level:
            name = (self.package.rsplit(".", level - 1)[0] + "." + name).rstrip(".")
        if not name.startswith("swarmtrack_"):
            return self.usual(name, None, None, members)
        module = sys.modules.get(name) or self._load(name)
        for member in members or ():
            if not hasattr(module, member):
                setattr(module, member, self(name + "." + member))
        return module

    def _load(self, name: str) -> "Any":
        if "." in name:
            package, child = name.rsplit(".", 1)
            parent = self(package)
            path = parent.__path__ + "/" + child + ".mpy"
            if _exists(path):
                outer = self.package
                self.package, self.path = package, path
                module = sys.modules[name] = self.usual("alias")
                module.__name__ = name
                self.package = outer
                return module
        return self.usual(name, None, None, True)  # a package, or a source file

    def mount(self, *_: object) -> None:
        pass

    umount = mount

    def stat(self, path: str) -> "tuple[int, ...]":
        if path != "/alias.mpy":
            raise OSError(_ENOENT)
        return (_FILE,) * 10

    def open(self, *_: object) -> "Any":
        del sys.modules["alias"]  # it is about to run, and may import others
        return open(self.path, "rb")


def _exists(path: str) -> bool:
    try:
        open(path).close()
    except OSError:
        return False
    return True
