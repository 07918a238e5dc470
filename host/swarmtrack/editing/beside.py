"""What the editor does with the gateway or emulation that it runs beside. It is called from any thread."""

import time
from typing import Any

from swarmtrack_protocol.update import packets

from ..errors import InputError
from ..gateway.rollout import STAGE_NAMES, name_some
from ..gateway.run import Steer
from ..gateway.service import Service
from ..gateway.storage.beacons import heard_beacons, latest_surveys
from ..gateway.storage.database import Database
from ..provision.driver_settings import survey_interval_s
from ..provision.node_settings import node_settings
from ..site import Layout, Site
from ..site.recording import Readings
from ..updating.beacon_list import RECENT_SURVEYS
from ..updating.remote import OUTLOOKS, order_update, read_update
from .taps import Stay, heard_during


class Beside:
    def __init__(self, service: Service, steer: Steer | None = None) -> None:
        """`steer` is given for an emulation."""
        self._service = service
        self.steer = steer
        self.site, self.layout = service.gateway.site, service.layout

    @property
    def now_s(self) -> float | None:
        return self._service.gateway.known_time_s

    def has_boards_for(self, site: Site, layout: Layout) -> bool:
        """Whether the boards that it reads hold what this site would give them."""
        return _on_boards(self._service.site, self.layout) == _on_boards(site, layout)

    def restart(self) -> None:
        self._service.updates.must_restart = True

    def beacons(self) -> list[dict[str, Any]]:
        since_utc_s = time.time() - RECENT_SURVEYS * survey_interval_s(self.site, self.layout)
        with Database.reading(self._service.folder) as database:
            surveys = latest_surveys(database, since_utc_s)
        return [beacon._asdict() for beacon in heard_beacons(self.site, self.layout, surveys)]

    def heard(self, stays: list[Stay], tag: int) -> tuple[Readings, object]:
        """And what the tracker has learnt by itself."""
        with Database.reading(self._service.folder) as database:
            return heard_during(database, self._service.gateway, stays, tag), database.meta("learnt", None)

    def order_update(self, site: Site) -> list[str]:
        if self.steer:
            raise InputError("an emulation is not updated; rehearse that with `emulate --update`")
        return order_update(site, self._service.folder).remarks

    def update_progress(self) -> list[str]:
        order, progress = read_update(self._service.folder)
        if order is None or progress is None:
            return []
        boards, done = order.delivery.boards, progress.boards_at(packets.KEPT)
        lines = [f"{len(done)} of {len(boards)} boards run version {progress.number}."]
        for stage, name in STAGE_NAMES.items():
            if stage != packets.KEPT and (some := progress.boards_at(stage)):
                lines.append(f"{name.capitalize()}: {name_some(boards, some)}.")
        return lines + [OUTLOOKS[progress.state]] * (len(done) < len(boards))


def _on_boards(site: Site, layout: Layout) -> object:
    drivers = [sensor.driver for sensor in site.sensor_table]
    return node_settings(site, layout), drivers, site.radio, site.hardware
