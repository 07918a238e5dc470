"""Three steps of assembly that leave a node 7 KiB more heap. None changes what it does."""

import sys

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_LONGEST_NAME = const(64)  # longer text is data, such as the site's description
# Besides packages: modules that only the boot runs, and those whose contents their importers have copied.
_SPENT = (".ports.assembly", ".ports.thrift", ".drivers.buses.", ".timers", ".kinds", ".native")
# A module needs these only while it loads. The compiler has already acted on `native`'s.
_LOADING_NAMES = ("__file__", "TYPE_CHECKING", "const", "micropython", "ptr8", "ptr32")
# Packages whose objects, if they exist at boot, are the only ones of their class for good.
_MADE_ONCE = ("roles", "net", "drivers", "models", "sensor", "settings")


def share_names(json_text: str) -> None:
    """Intern the keys and module names, so that the parsed text and the code hold one copy between them."""
    for word in json_text.split('"')[1::2]:
        if word.islower() and len(word) <= _LONGEST_NAME:
            hasattr(sys, word)  # not every board has `sys.intern`, but any attribute's name is interned


def unload_spent_modules(scheme: str, sensors: "list[dict[str, Any]]", *more: str) -> bool:
    """Let the collector have the modules that a running node does not use. A later import loads them again.

    `more` are parts of the names of others.
    A package that is loaded again lacks its old modules as attributes. No built-in code reaches them that
    way, but a user's might, so with a scheme or a sensor model of the user's it unloads nothing: False.
    """
    models = [sensor["model"] for sensor in sensors]
    if not all(_is_own(name) for name in [scheme] + models):
        return False
    modules = dict(sys.modules)
    sys.modules.clear()  # since a table never shrinks
    for name, module in modules.items():
        if not _is_own(name):
            sys.modules[name] = module
        elif not (hasattr(module, "__path__") or any(part in name for part in _SPENT + more)):
            sys.modules[name] = module
            _drop_loading_names(module)
        elif "." in name:
            package, child = name.rsplit(".", 1)
            if hasattr(modules.get(package), child):  # an earlier call may have unloaded the package
                delattr(modules[package], child)
    return True


def drop_constructors(part: object, seen: "list[object]") -> None:
    """Those of a role or a driver, and of its parts."""
    kind = type(part)
    if not _is_part(kind) or part in seen:
        return
    seen.append(part)
    while _is_part(kind):
        if "__init__" in getattr(kind, "__dict__", ()):
            del kind.__init__
        kind = getattr(kind, "__bases__", (object,))[0]
    for inner in getattr(part, "__dict__", {}).values():
        drop_constructors(inner, seen)


def _is_part(kind: type) -> bool:
    module = getattr(kind, "__module__", "").split(".")
    return module[0] == "swarmtrack_firmware" and module[1] in _MADE_ONCE


def _is_own(name: str) -> bool:
    return name.split(".")[0] in ("swarmtrack_firmware", "swarmtrack_protocol")


def _drop_loading_names(module: object) -> None:
    table = getattr(module, "__dict__", {})  # old interpreters, as a Pycom's, do not show it
    kept = [(name, table[name]) for name in table if name not in _LOADING_NAMES]
    table.clear()
    table.update(kept)
