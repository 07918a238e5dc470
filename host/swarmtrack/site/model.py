"""The site file's tables, as validated models. Units are seconds, metres and degrees."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from .section import Section

SensorKind = Literal["range-bearing", "range", "bearing", "acoustic", "rssi"]


class Nodes(Section):
    file: Path | None = None
    count: int | None = Field(None, ge=1, le=10_000)
    field_m: tuple[PositiveFloat, PositiveFloat] | None = None
    sink_m: tuple[float, float]
    battery_j: PositiveFloat = 20_000
    health_s: float = Field(900, ge=1, le=86_400)


class Sensor(Section):
    kind: SensorKind
    reach_m: PositiveFloat
    detection: float | None = Field(None, gt=0, le=1)
    field_of_view_deg: float = Field(360, gt=0, le=360)
    false_alarms: NonNegativeFloat = 0  # for each node and period
    range_sigma_m: PositiveFloat | None = None
    range_bias_m: float = 0
    bearing_sigma_deg: PositiveFloat | None = None
    source: PositiveFloat | None = None
    energy_sigma: PositiveFloat | None = None
    dbm_at_1m: float | None = None
    path_exponent: PositiveFloat | None = None
    rssi_sigma_db: PositiveFloat | None = None


class Mask(Section):
    """A disc whose readings are dropped, such as the place of a fan."""

    centre_m: tuple[float, float]
    radius_m: PositiveFloat


class Motion(Section):
    noise_m2_s3: PositiveFloat = 0.09
    max_speed_m_s: PositiveFloat = 6
    height_m: float = 0  # of the target, against the nodes' z


class Tracking(Section):
    latency_s: PositiveFloat | None = None  # one period where unset
    samples: int = Field(20, ge=4, le=1000)
    accuracy_m: PositiveFloat | None = None
    smoothing_periods: int = Field(3, ge=1, le=100)
    max_targets: int = Field(1, ge=1, le=255)


class Recording(Section):
    readings: Path
    truth: Path | None = None


class Radio(Section):
    range_m: PositiveFloat
    loss: float = Field(0, ge=0, lt=1)
    bit_rate: PositiveFloat = 250_000
    battery_mode: bool = False


class Site(Section):
    scheme: str = "frugal"
    period_s: float = Field(ge=0.05, le=60)
    nodes: Nodes
    radio: Radio
    sensor: Sensor
    sensors: dict[str, Sensor] = {}
    masks: list[Mask] = []
    motion: Motion = Motion()
    tracking: Tracking = Tracking()
    recording: Recording | None = None

    @property
    def sensor_table(self) -> list[Sensor]:
        """Every kind of sensor on the site; `Layout.sensor` indexes it."""
        return [self.sensor, *self.sensors.values()]
