"""The site file's tables, as validated models. Units are seconds, metres and degrees."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ..inputs.section import Section
from ..limits import MAX_COORDINATE_M, MAX_DOORS, MAX_NODES, MAX_ROOMS
from ..plugins import is_plugin
from ..radios.table import Radio
from ..sensors.kinds import AnySensor
from ..sensors.sensor import Length, Sensor
from .csifp import Csifp
from .ctci import Ctci
from .faults import Faults
from .hardware import Hardware
from .outputs import Latitude, Longitude, Map, Mqtt, Zone
from .plans import Plan
from .rooms import Door, Fabric, Floor, Presence, Room, room_key
from .tags import Tag
from .targets import Target

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]

LEAST_PERIOD_S = 0.05
MAX_PERIOD_S = 3600
LEAST_HEALTH_PERIODS = 4  # sooner, a report that equals the last would be taken for a duplicate
MAX_LATENCY_S = 600
MAX_LATENCY_PERIODS = 10  # where that is longer
MAX_TRACKS_PER_NODE = 12  # with the readings of 32 tags, these fill a node's heap


class Nodes(Section):
    file: Path | None = None
    count: int | None = Field(None, ge=1, le=MAX_NODES)
    field_m: tuple[Length, Length] | None = None
    sink_m: tuple[Coordinate, Coordinate] | None = None  # unset on a site of rooms without positions
    sink_deg: tuple[Latitude, Longitude] | None = None  # in place of sink_m
    sink_floor: Floor | None = None  # the ground floor where unset
    battery_j: float = Field(20_000, gt=0, le=1e12)
    health_s: float = Field(900, ge=1, le=86_400)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.file is not None and self.count is not None:
            raise ValueError("give either file or count, not both")
        if self.file is None and (self.count is None or self.field_m is None):
            raise ValueError("give either file, or count and field_m")
        if self.sink_m and self.sink_deg:
            raise ValueError("give either sink_m or sink_deg, not both")
        return self


class Mask(Section):
    """A disc whose readings are dropped, such as the place of a fan."""

    centre_m: tuple[Coordinate, Coordinate]
    radius_m: Length


class Motion(Section):
    noise_m2_s3: float = Field(0.09, ge=1e-12, le=10_000)
    max_speed_m_s: float = Field(6, ge=0.001, le=1000)
    height_m: Coordinate = 0  # of the target, against the nodes' z


class Tracking(Section):
    latency_s: float | None = Field(None, gt=0)  # one period where unset
    samples: int = Field(20, ge=4, le=1000)
    accuracy_m: Length | None = None
    smoothing_periods: int = Field(3, ge=1, le=100)
    max_targets: int = Field(64, ge=1, le=255)  # at once; 1 takes all anonymous readings as of one target
    tracks_per_node: int | None = Field(None, ge=1, le=MAX_TRACKS_PER_NODE)  # by the site's tags where unset
    stream: bool = False  # nodes send raw readings in place of running their scheme
    survey: Path | None = None  # signal strengths at known spots, for the scheme `rooms`


class Recording(Section):
    readings: Path
    truth: Path | None = None
    tags: list[int] = []  # tag boards that an emulated run had on air; they call again, along the truth
    emulated: bool = False  # the nodes then hear each other as they did in that run


class Site(Section):
    version: Literal[1, 2] = 2
    scheme: str = "frugal"  # "rooms" on a site that has any
    seed: int = Field(0, ge=0)
    period_s: float = Field(ge=LEAST_PERIOD_S, le=MAX_PERIOD_S)
    nodes: Nodes
    radio: Radio
    sensor: AnySensor
    sensors: dict[str, AnySensor] = {}
    tags: list[Tag] = []
    masks: list[Mask] = []
    motion: Motion = Motion()
    tracking: Tracking = Tracking()
    recording: Recording | None = None
    target: Target | None = None
    targets: list[Target] = []
    faults: Faults = Faults()
    rooms: list[Room] = Field([], max_length=MAX_ROOMS)
    doors: list[Door] = Field([], max_length=MAX_DOORS)
    building: Fabric = Fabric()
    presence: Presence = Presence()
    zones: list[Zone] = []
    mqtt: Mqtt | None = None
    map: Map = Map()
    plans: list[Plan] = []
    hardware: Hardware = Hardware()
    tuning: dict[str, Annotated[int, Field(ge=0, lt=1 << 30)]] = {}  # of a plug-in scheme
    ctci: Ctci = Ctci()
    csifp: Csifp = Csifp()

    @model_validator(mode="before")
    @classmethod
    def _scheme_for_rooms(cls, data: object) -> object:
        return {"scheme": "rooms"} | data if isinstance(data, dict) and data.get("rooms") else data

    @field_validator("period_s")
    @classmethod
    def _whole_milliseconds(cls, period_s: float) -> float:
        if abs(period_s * 1000 - round(period_s * 1000)) > 1e-6:
            raise ValueError("must be a whole number of milliseconds")
        return period_s

    @field_validator("zones")
    @classmethod
    def _distinct_names(cls, zones: list[Zone]) -> list[Zone]:
        for name, count in Counter(zone.name for zone in zones).items():
            if count > 1:
                raise ValueError(f"{count} zones are named {name!r}")
        return zones

    @field_validator("plans")
    @classmethod
    def _one_for_a_floor(cls, plans: list[Plan]) -> list[Plan]:
        for floor, count in Counter(plan.floor for plan in plans).items():
            if count > 1:
                raise ValueError(f"floor {floor} has {count} plans")
        return plans

    @field_validator("rooms")
    @classmethod
    def _rooms_fit_together(cls, rooms: list[Room]) -> list[Room]:
        from .floor_plan import room_shapes  # only sites with rooms wait for shapely to load

        for name, count in Counter(room_key(room.name) for room in rooms).items():
            if count > 1:
                raise ValueError(f"{count} rooms are named {name!r}; letter case makes no difference")
        room_shapes(rooms)
        return rooms

    @field_validator("doors")
    @classmethod
    def _doors_join_rooms(cls, doors: list[Door], info: ValidationInfo) -> list[Door]:
        from .floor_plan import room_shapes, ways_between

        if (rooms := info.data.get("rooms")) is not None:
            ways_between(rooms, room_shapes(rooms), doors)
        return doors

    @model_validator(mode="after")
    def _has_positions_or_rooms(self) -> Self:
        if self.nodes.sink_m is None and self.nodes.file is None:  # a node list may hold the sink
            raise ValueError("nodes.sink_m: is missing")
        return self

    @model_validator(mode="after")
    def _has_a_bounded_latency(self) -> Self:
        most_s = max(MAX_LATENCY_S, MAX_LATENCY_PERIODS * self.period_s)
        if (self.tracking.latency_s or 0) > most_s:
            raise ValueError(f"tracking.latency_s: the limit at this period is {most_s:g}")
        return self

    @field_validator("tags")
    @classmethod
    def _distinct_ids(cls, tags: list[Tag]) -> list[Tag]:
        for tag_id, count in Counter(tag.id for tag in tags).items():
            if count > 1:
                raise ValueError(f"{count} tags have the id {tag_id}")
        return tags

    @property
    def has_positions(self) -> bool:
        """False on a site that gives only each node's room."""
        return bool(self.nodes.sink_m or self.nodes.sink_deg or not self.rooms)

    @property
    def plugin_files(self) -> list[Path]:
        targets = filter(None, [self.target, *self.targets])
        named = [self.scheme, *(each.model for each in self.sensor_table), *(each.model for each in targets)]
        return [Path(name) for name in named if name and is_plugin(str(name))]

    @property
    def target_tables(self) -> list[Target]:
        """`[[targets]]` where there are any, else `[target]`: unless it says who, once for each tag board."""
        shared = self.target.model_dump(exclude_unset=True) if self.target else {}
        tables = [shared | table.model_dump(exclude_unset=True) for table in self.targets]
        if not (tables or shared.keys() & {"tag", "count"}):
            tables = [
                shared | {"tag": tag} for tag in self.people_tags or [each.id for each in self.tag_boards]
            ]
        return [Target.model_validate(table) for table in tables or [shared]]

    @property
    def people_tags(self) -> list[int]:
        """On a site with rooms, every tag that it knows of. An emulated person carries each."""
        return sorted(self.named_tags | {tag.id for tag in self.tags}) if self.rooms else []

    @property
    def tag_boards(self) -> list[Tag]:
        """Those that the sensors' drivers list, in order of id."""
        ids = {tag_id for sensor in self.sensor_table if sensor.driver for tag_id in sensor.driver.tags}
        described = {tag.id: tag for tag in self.tags}
        return [described.get(tag_id) or Tag(id=tag_id) for tag_id in sorted(ids)]

    @property
    def named_tags(self) -> set[int]:
        """Those that the sensors' drivers list, as tag boards or by address."""
        drivers = [sensor.driver for sensor in self.sensor_table if sensor.driver]
        return {tag for driver in drivers for tag in (*driver.tags, *driver.addresses)}

    @property
    def period_ms(self) -> int:
        return round(self.period_s * 1000)

    @property
    def health_s(self) -> float:
        """Between a node's health reports."""
        return max(self.nodes.health_s, LEAST_HEALTH_PERIODS * self.period_s)

    @property
    def sensor_keys(self) -> list[str]:
        """The site file's name for each entry of `sensor_table`."""
        return ["sensor", *(f"sensors.{name}" for name in self.sensors)]

    @property
    def sensor_table(self) -> list[Sensor]:
        """Every kind of sensor on the site; `Layout.sensor` indexes it."""
        return [self.sensor, *self.sensors.values()]
