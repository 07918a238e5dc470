import pytest

from swarmtrack.errors import InputError
from swarmtrack.provision.driver_settings import driver_settings, tag_settings
from swarmtrack.site import load_layout, load_site

RSSI = {"kind": "rssi", "reach_m": 9, "dbm_at_1m": -40, "path_exponent": 2, "rssi_sigma_db": 4}
SOUND = {"kind": "acoustic", "reach_m": 9, "source": 100, "energy_sigma": 1}
RADAR = {"kind": "bearing", "reach_m": 9, "bearing_sigma_deg": 3}
BEACON = {"name": "beacon", "addresses": {"1": "C3:00:00:12:34:56"}}


@pytest.mark.parametrize(
    ("sensor", "driver", "board", "message"),
    [
        (RADAR, None, "esp32", r"add \[sensor.driver\] with a name, one of ld2450, makerfabs-uwb, u-connect"),
        (RSSI, {"name": "ld2450"}, "esp32", "serves kind range-bearing or range or bearing, not rssi"),
        (RADAR, {"name": "ld2450", "adc_pin": 34}, "esp32", "ld2450 has no use for adc_pin"),
        (RADAR, {"name": "ld2450", "rx_pin": 9}, "esp32", "rx_pin: 9 cannot serve on esp32"),
        (RADAR, {"name": "ld2450", "tx_pin": 34}, "esp32", "tx_pin: 34 cannot serve"),
        (RADAR, {"name": "ld2450", "rx_pin": 16}, "pycom", "choose from .*'P4'"),
        (RADAR, {"name": "ld2450", "rx_pin": 33}, "esp32", "pin 33 is named twice"),
        (RADAR, {"name": "u-connect-locate"}, "esp32", "name the tags to follow"),
        (SOUND, {"name": "adc-microphone", "adc_pin": 25}, "esp32", "adc_pin: 25 cannot serve"),
        (SOUND, {"name": "inmp441"}, "pycom", "ESP32 boards only"),
        (RSSI, BEACON | {"window_share": 0.05}, "esp32", "needs a window of 60 ms"),
        (RSSI, BEACON | {"addresses": {"1": "C3:00"}}, "esp32", "neither like .* nor UUID/major/minor"),
        (RSSI, BEACON | {"addresses": {"1": "0" * 32 + "/1/65536"}}, "esp32", "neither like"),
        (
            RSSI,
            BEACON | {"addresses": {"1": "c30000123456", "2": "C3-00-00-12-34-56"}},
            "esp32",
            "same address",
        ),
        (RSSI, {"name": "tag"}, "esp32", "list each tag board's id once"),
        (RSSI, {"name": "tag", "tags": [3]}, "esp32", "3 is a node's id"),
    ],
)
def test_a_wrong_driver_table_is_named(small_site, sensor, driver, board, message):
    def prepare():
        site = load_site(small_site, {"sensor": sensor | ({"driver": driver} if driver else {})})
        driver_settings(site, load_layout(site), 1, board)
        tag_settings(site, load_layout(site))

    with pytest.raises(InputError, match=message):
        prepare()


def test_the_sink_and_nodes_that_hear_a_tag_open_no_hardware(small_site):
    site = load_site(small_site, {"sensor": RSSI | {"driver": {"name": "tag", "tags": [101]}}})
    assert [driver_settings(site, load_layout(site), index, "esp32") for index in (0, 1)] == [None, None]


def test_a_tag_board_is_not_given_what_only_a_sink_hands_to_its_gateway(small_site):
    site = load_site(small_site, {"sensor": RSSI | {"driver": {"name": "tag", "tags": [101]}}})
    (settings,) = tag_settings(site, load_layout(site))
    assert settings["node"] == 101
    assert not {"description", "site_id"} & settings.keys()
