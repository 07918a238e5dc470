"""Which of the firmware's classes a board runs."""

from typing import Literal

from ..site.model import Site


def role_name(site: Site, kind: Literal["Node", "Sink", "Tag"]) -> str:
    """As module:class."""
    if site.radio.battery_mode:
        return f"swarmtrack_firmware.roles.sleeping.{kind.lower()}:Sleeping{kind}"
    return f"swarmtrack_firmware.roles.{kind.lower()}:{kind}"
