"""The radio that a site's nodes carry."""

from swarmtrack_emulator import profiles

from ..site.model import Site


def radio_profile(site: Site) -> profiles.Profile:
    radio = site.radio
    if radio.profile == "espnow":
        return profiles.EspNow(site.hardware.light_sleep)
    if radio.profile == "lora":
        return profiles.LoRa(radio.spreading_factor, radio.duty_cycle, site.hardware.light_sleep)
    return profiles.FirstOrder(radio.bit_rate)
