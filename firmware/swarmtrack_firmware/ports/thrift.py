"""Steps of assembly that leave a node some 12 KiB more heap. None changes what it does."""

import sys

from swarmtrack_protocol.native import const

from .spent import SPENT

_LONGEST_NAME = const(24)  # longer text is data, or a module's name
# A module needs these only while it loads. The compiler has already acted on `native`'s.
_LOADING_NAMES = "__file__ TYPE_CHECKING const micropython ptr8 ptr32"


def share_names(json_text: str) -> None:
    """Intern the keys, so that the parsed text and the code hold one copy between them."""
    for word in json_text.split('"')[1::2]:
        if word.islower() and len(word) <= _LONGEST_NAME:
            hasattr(sys, word)  # not every board has `sys.intern`, but any attribute's name is interned


def import_sparingly(parts: "list[str | None]") -> None:
    """The modules of those that there are, by way of `importer`."""
    try:
        from .importer import Importer
    except ImportError:  # a Pycom has no `vfs`
        return
    for part in parts:
        if part and SPENT:
            Importer().load(part.split(":")[0])


def drop_spent(*more: str) -> None:
    """Free what a running board cannot reach, and the modules with one of `more` in their names.

    A later import loads a module again. Packages go too, and one that is loaded again lacks its old modules
    as attributes.
    """
    if not SPENT:
        return
    modules = dict(sys.modules)
    shared = SPENT[0].split()
    sys.modules.clear()  # since a table never shrinks
    for name, module in modules.items():
        is_wanted = name in shared and not any(part in name for part in more)
        if not name.startswith("swarmtrack_") or (is_wanted and not hasattr(module, "__path__")):
            sys.modules[name] = module
        elif "." in name:
            package, child = name.rsplit(".", 1)
            _drop(modules.get(package), child)
    for line in SPENT[1:]:
        name, *paths = line.split()
        if name in modules:
            _trim(modules[name], paths)


def _trim(module: object, paths: "list[str]") -> None:
    for path in paths + _LOADING_NAMES.split():
        owner, _, name = path.rpartition(".")
        _drop(getattr(module, owner, None) if owner else module, name)
    table = getattr(module, "__dict__", {})  # old interpreters, as a Pycom's, do not show it
    kept = list(table.items())
    table.clear()
    table.update(kept)


def _drop(owner: object, name: str) -> None:
    try:
        delattr(owner, name)
    except (AttributeError, KeyError):
        pass  # it never had it, or an earlier call has dropped it
