"""A reading in words."""

from ..site.model import Sensor


def reading_text(sensor: Sensor, tag: int, value: float, bearing_deg: float) -> str:
    level = {"acoustic": f"energy {value:.4g}", "rssi": f"{value:.1f} dBm", "bearing": ""}
    parts = [f"tag {tag}" * bool(tag), level.get(sensor.kind, f"{value:.2f} m")]
    if "bearing" in sensor.kind:
        parts.append(f"at {bearing_deg % 360:.1f}°")
    return " ".join(filter(None, parts))
