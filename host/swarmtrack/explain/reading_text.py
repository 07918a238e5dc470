"""A reading in words."""

from ..sensors.sensor import Sensor


def reading_text(sensor: Sensor, tag: int, value: float, bearing_deg: float) -> str:
    parts = [f"tag {tag}" * bool(tag), sensor.level_text.format(value)]
    if sensor.has_bearing:
        parts.append(f"at {bearing_deg % 360:.1f}°")
    return " ".join(filter(None, parts))
