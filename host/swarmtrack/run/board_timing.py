"""Tells the emulator what takes time on a site's boards."""

from swarmtrack_emulator.meter import Meter
from swarmtrack_emulator.timed_board import Timing

from ..radios.profile import radio_profile
from ..site import Site
from ..wire.costs import Costs
from ..wire.timing import board_times


def board_timing(site: Site) -> Timing | None:
    """None in the papers' ideal world."""
    profile = radio_profile(site)
    if profile.is_ideal:
        return None
    prices_s, times = Costs(site).prices_s(), board_times(site)
    return Timing(Meter(prices_s), prices_s, profile.receiver, times.wake_ms / 1000, times.sleep_drift_ppm)
