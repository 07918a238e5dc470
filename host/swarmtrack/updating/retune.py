"""`swarmtrack set`: an update to the site file with some overrides, which the gateway's folder remembers.

Sinks of serial formats 1 and 2 take no updates. They are handed the new tuning, and spread it themselves.
"""

import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from swarmtrack_protocol.serial import frames

from ..errors import InputError
from ..gateway.rollout import State, name_some
from ..gateway.settings import InForce, Request
from ..gateway.storage.database import FILE_NAME, Database
from ..provision.node_settings import node_settings
from ..site import Layout, Site, load_layout, load_site
from ..site.loader import parse_override
from .remote import POLL_S, SINK_ANSWERS_WITHIN_S, await_sink, deliver, gateway_running, read_update, show

OLD_SINK_WAIT_S = 120


def plan(site_file: str, in_force: Sequence[str], changes: Sequence[str]) -> Request:
    """The request that adds `changes` to the overrides in force. Refuses all but the scheme's settings."""
    flashed = _settings(load_site(site_file))
    overrides = {parse_override(text)[0]: text for text in in_force}
    site = load_site(site_file, list(overrides.values()))
    settings = _settings(site)
    for text in changes:
        key = parse_override(text)[0]
        overrides[key] = text
        site_before, site = site, load_site(site_file, list(overrides.values()))
        tuning_before, settings = settings[0]["tuning"], _settings(site)
        if _fixed(settings) != _fixed(flashed):
            raise InputError(
                f"{key} is no setting of the scheme: edit the site file and run `swarmtrack update`"
            )
        if settings[0]["tuning"] == tuning_before and site.model_dump() != site_before.model_dump():
            raise InputError(f"{text} changes nothing on the nodes of scheme {site.scheme!r}")
    values = [value for _, value in sorted(settings[0]["tuning"].items())]
    return Request(secrets.randbits(30), list(overrides.values()), values)


def _settings(site: Site) -> list[dict[str, Any]]:
    return node_settings(site, load_layout(site))


def _fixed(settings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [values | {"tuning": sorted(values["tuning"])} for values in settings]


def in_force(folder: Path) -> InForce:
    if not (folder / FILE_NAME).exists():
        return InForce([])
    with Database.reading(folder) as database:
        return InForce(**database.meta("settings", {"overrides": []}))


def change_settings(
    site_file: str, changes: Sequence[str], folder: Path, port: str | None, reset: bool, wait_s: float | None
) -> bool:
    """Whether every node has confirmed. With nothing to change, it only shows the state."""
    layout = load_layout(load_site(site_file))
    order, progress = read_update(folder)
    if not changes and not reset:
        if order is None or progress is None:
            return _follow_old_sink(folder, layout, in_force(folder), 0)
        print(f"Settings version {progress.number}: {', '.join(order.overrides) or 'as in the site file'}")
        return show(order, progress)
    is_pending = order and progress and progress.state in (State.SENDING, State.SWITCHING)
    earlier = order.overrides if order and is_pending else in_force(folder).overrides
    request = plan(site_file, [] if reset else earlier, changes)
    with gateway_running(site_file, folder, port):
        if await_sink(folder) == frames.VERSION:
            return deliver(load_site(site_file, request.overrides), folder, request.overrides, False, wait_s)
        settings = _hand_to_old_sink(request, folder)
        return _follow_old_sink(folder, layout, settings, OLD_SINK_WAIT_S if wait_s is None else wait_s)


def _hand_to_old_sink(request: Request, folder: Path) -> InForce:
    request.leave_in(folder)
    try:
        deadline_s = time.monotonic() + SINK_ANSWERS_WITHIN_S
        while (settings := in_force(folder)).request != request.number:
            if time.monotonic() > deadline_s:
                raise InputError(
                    f"the sink has not answered in {SINK_ANSWERS_WITHIN_S} s. Is it plugged in, and flashed "
                    "from this site file?"
                )
            time.sleep(POLL_S)
    finally:
        request.withdraw(folder)
    if not settings.accepted:
        raise InputError(
            "the sink has no room for so many changes: put them in the site file and flash the boards"
        )
    return settings


def _follow_old_sink(folder: Path, layout: Layout, settings: InForce, wait_s: float) -> bool:
    print(f"Settings version {settings.version}: {', '.join(settings.overrides) or 'as in the site file'}")
    names = {
        node: name or str(node) for node, name in zip(layout.ids[1:].tolist(), layout.names[1:], strict=True)
    }
    deadline_s = time.monotonic() + wait_s
    while (missing := names.keys() - _confirmed(folder, settings.version)) and time.monotonic() < deadline_s:
        time.sleep(POLL_S)
    print(f"{len(names) - len(missing)} of {len(names)} nodes have confirmed.")
    if missing:
        print(f"Not yet: {name_some(names, missing)}.")
        print(
            "They get the settings when they next hear the network. Run this with no setting to look again."
        )
    return not missing


def _confirmed(folder: Path, version: int) -> set[int]:
    with Database.reading(folder) as database:
        return {health.node for health in database.latest_health() if health.settings == version}
