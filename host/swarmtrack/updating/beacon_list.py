"""`swarmtrack beacons`: what the nodes hear, through a gateway that runs or one started for the purpose."""

import sys
import time
from pathlib import Path

from ..errors import InputError
from ..gateway.storage.beacons import Beacon, heard_beacons, latest_surveys
from ..gateway.storage.database import Database
from ..provision.driver_settings import MAX_SURVEYING_TAGS, survey_interval_s, surveys_beacons
from ..site import Layout, Site, load_layout, load_site
from .remote import POLL_S, gateway_running

RECENT_SURVEYS = 2.5  # intervals; so that one lost report hides nothing


def list_beacons(site_file: str, folder: Path, port: str | None, wait_s: float | None) -> str:
    site = load_site(site_file)
    layout = load_layout(site)
    nodes = _surveying_nodes(site, layout)
    recent_s = RECENT_SURVEYS * survey_interval_s(site, layout)
    wait_s = recent_s if wait_s is None else wait_s
    with gateway_running(site_file, folder, port):
        since_utc_s, deadline_s, is_told = time.time() - recent_s, time.monotonic() + wait_s, False
        while True:
            with Database.reading(folder) as database:
                surveys = latest_surveys(database, since_utc_s)
            if nodes <= surveys.keys() or time.monotonic() >= deadline_s:
                break
            if not is_told:
                is_told = True
                print(f"Listening for up to {wait_s:.0f} s.", file=sys.stderr)
            time.sleep(POLL_S)
    if not surveys:
        raise InputError(
            "no node has reported. Is the sink plugged in, and are the nodes flashed and powered?"
        )
    reported = f"{len(nodes & surveys.keys())} of {len(nodes)} nodes have reported."
    phones = "A phone's changing address is not listed until `swarmtrack phone` has its key."
    return "\n".join([*_table(heard_beacons(site, layout, surveys)), f"{reported} {phones}"])


def _surveying_nodes(site: Site, layout: Layout) -> set[int]:
    surveys = [surveys_beacons(site, sensor.driver) for sensor in site.sensor_table]
    if not any(surveys):
        raise InputError(
            'no node listens for beacons: that needs the driver "beacon", with at most '
            f"{MAX_SURVEYING_TAGS} addresses unless the site has rooms"
        )
    return {
        int(node) for node, table in zip(layout.ids[1:], layout.sensor[1:], strict=True) if surveys[table]
    }


def _table(beacons: list[Beacon]) -> list[str]:
    if not beacons:
        return ["No beacon is heard."]
    rows = [("Address", "Kind", "dBm", "Strongest node", "Room", "Nodes", "Tag")]
    for address, kind, dbm, node, room, node_count, tag, name in beacons:
        followed = " ".join(str(part) for part in (tag, name) if part)
        rows.append((address or "by its key", kind, str(dbm), node, room or "", str(node_count), followed))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
