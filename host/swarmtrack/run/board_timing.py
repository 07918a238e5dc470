"""Tells the emulator what takes time on a site's boards, and how they sleep."""

from swarmtrack_emulator.meter import Meter
from swarmtrack_emulator.sleeping_board import Sleeping
from swarmtrack_emulator.timed_board import Timing

from ..compiled import Pick, as_written
from ..radios.base import SUPPLY_V
from ..radios.processors import BOOT_C, BOOT_S, DEEP_SLEEP_A, IDLE_A, RESUME_S
from ..radios.profile import radio_profile
from ..site import Layout, Site
from ..wire.costs import Costs
from ..wire.schedule import reading_ms
from ..wire.timing import board_times


def board_timing(site: Site, pick: Pick = as_written) -> Timing | None:
    """None in the papers' ideal world."""
    profile = radio_profile(site)
    if profile.is_ideal:
        return None
    prices_s, times = Costs(site).prices_s(), board_times(site)
    return pick(Timing)(pick(Meter)(prices_s), prices_s, profile.receiver, times.wake_ms / 1000)


def board_sleeping(site: Site, layout: Layout, pick: Pick = as_written) -> Sleeping | None:
    """None where processors stay awake."""
    profile = radio_profile(site)
    if not profile.sleeps:
        return None
    shares = [reading_ms(site, sensor) / site.period_ms for sensor in site.sensor_table]
    nodes = zip(layout.ids.tolist(), layout.sensor.tolist(), strict=True)
    return pick(Sleeping)(
        drift_ppm=board_times(site).sleep_drift_ppm,
        while_listening=profile.sleeps_listening,
        resume_s=RESUME_S,
        deep_w=SUPPLY_V * DEEP_SLEEP_A,
        boot_s=BOOT_S,
        boot_j=SUPPLY_V * BOOT_C,
        awake_w=SUPPLY_V * IDLE_A,
        awake_shares={node: shares[sensor] for node, sensor in nodes},
    )
