"""The kinds of sensor, and how a `[sensor]` table becomes an object of its kind's class."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, SerializeAsAny, create_model

from .acoustic import Acoustic
from .geometric import Bearing, Range, RangeBearing
from .rssi import Rssi
from .sensor import Sensor, SharedKeys

KINDS: dict[str, type[Sensor]] = {kind.name: kind for kind in (RangeBearing, Range, Bearing, Acoustic, Rssi)}


@cache
def table_of_any_kind() -> type[SharedKeys]:
    """Has every kind's keys with their bounds, and needs none of them."""
    fields: dict[str, Any] = {"kind": Literal[tuple(KINDS)]}
    for kind in KINDS.values():
        for key in kind.own_fields():
            fields[key] = (kind.model_fields[key].rebuild_annotation() | None, None)
    return create_model("SensorTable", __base__=SharedKeys, **fields)


def _as_its_kind(table: object) -> Sensor:
    if isinstance(table, Sensor):
        return table
    checked = table_of_any_kind().model_validate(table)
    given = {key: value for key, value in checked if value is not None and key in checked.model_fields_set}
    kind = KINDS[checked.kind]
    if missing := [key for key in kind.needed_keys() if key not in given]:
        raise ValueError(f"kind {kind.name!r} also needs {' and '.join(missing)}")
    return kind.model_validate(given)


AnySensor = Annotated[SerializeAsAny[Sensor], BeforeValidator(_as_its_kind)]
