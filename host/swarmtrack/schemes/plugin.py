"""A scheme in a user's own file."""

from numbers import Integral
from pathlib import Path

from ..errors import InputError, suggestion
from ..plugins import load_plugin
from ..sensors.kinds import KINDS
from ..site.layout import Layout
from ..site.model import Site
from ..tracking.estimates import EstimateTracker
from ..wire.format import WireFormat
from .spec import SchemeSpec

_TUNING_LIMIT = 1 << 30


def plugin_spec(path: str) -> SchemeSpec:
    module = load_plugin(path, "create")
    defaults = getattr(module, "TUNING", {})
    for key, value in defaults.items():
        if not (isinstance(value, Integral) and 0 <= int(value) < _TUNING_LIMIT):
            raise InputError(
                f"{path}: TUNING[{key!r}] is {value!r}, but nodes hold only whole numbers from 0 to "
                f"{_TUNING_LIMIT - 1:,}; scale a fraction, such as 0.25 to 64 in 256ths"
            )
    defaults = {key: int(value) for key, value in defaults.items()}
    if taken := sorted(defaults.keys() & {"name_bits", "stream"}):
        raise InputError(f"{path}: TUNING cannot have the key {taken[0]!r}, which the site's own keys set")

    def tuning(site: Site, layout: Layout, units: WireFormat) -> dict[str, int]:
        for key in site.tuning.keys() - defaults.keys():
            hint = suggestion(key, defaults) if defaults else "it has no TUNING"
            raise InputError(f"tuning.{key}: {path} has no such setting; {hint}")
        return {"name_bits": units.name_bits, **defaults, **site.tuning}

    return SchemeSpec(
        name=Path(path).stem,
        firmware=module.__name__,
        sensors=frozenset(getattr(module, "SENSORS", KINDS)),
        kinds=tuple(getattr(module, "KINDS", ())),
        tuning=tuning,
        tracker=getattr(module, "Tracker", EstimateTracker),
    )
