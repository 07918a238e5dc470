"""A scheme that exists only in a running program, such as one defined in a notebook's cell.

It is pickled into a plug-in file in the user's cache, so that a sweep's workers and a replay can load it, and
so that kept runs are told apart by its content. This process goes on using the live objects.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError
from ..plugins import module_name

Create = Callable[[Any], Any]  # a scheme's class, or a function that makes one for a node
_OPTIONAL_NAMES = ("SENSORS", "KINDS", "TUNING", "Tracker")


def scheme_name(scheme: str | Path | Create | None) -> str | None:
    """What a site file would say."""
    return str(_as_plugin(scheme) if callable(scheme) else scheme) if scheme else None


def _as_plugin(create: Create) -> Path:
    import cloudpickle
    from platformdirs import user_cache_path

    name = re.sub(r"\W", "", getattr(create, "__name__", "")) or "scheme"
    offered = {"create": create}
    for home in (sys.modules.get(create.__module__), create):  # the class's own go before its cell's
        offered |= {key: getattr(home, key) for key in _OPTIONAL_NAMES if hasattr(home, key)}
    try:
        pickled = cloudpickle.dumps(offered)
    except Exception as error:
        raise InputError(f"scheme {name}: it uses something that cannot be saved ({error})") from error
    source = f"import pickle\n\nglobals().update(pickle.loads({pickled!r}))\n".encode()
    path = user_cache_path("swarmtrack") / "schemes" / hashlib.sha256(source).hexdigest()[:16] / f"{name}.py"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(source)
    module = sys.modules[module_name(path, source)] = ModuleType(module_name(path, source))
    vars(module).update(offered)
    return path
