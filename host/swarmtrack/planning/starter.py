"""The files of a first site: a room of 6 m by 5 m with five nodes and a sink."""

from pathlib import Path

from ..errors import InputError, suggestion
from ..provision.keys import create_key

_NODES = """\
node,x,y,z,heading_deg,name
1,0,0,1,45,south-west
2,6,0,1,135,south-east
3,6,5,1,-135,north-east
4,0,5,1,-45,north-west
5,3,0,1,90,south
"""

_SITE = """\
# One file drives all three uses of this site:
#   swarmtrack check site.toml                     coverage, expected error and radio links
#   swarmtrack emulate site.toml --out run         the real firmware, on this computer
#   swarmtrack flash site.toml --node 1            each board in turn; the sink is node 0
#   swarmtrack gateway --site site.toml --out live --http 8000
# Units are seconds, metres, and degrees counter-clockwise from +x. File names are relative to this file.

version = 1
scheme = "frugal"
period_s = 1.0              # one position for each period

[nodes]
file = "nodes.csv"          # where each node is, how high, and which way its sensor faces
sink_m = [3, 5]             # the board on the gateway's USB port; it senses nothing
field_m = [6, 5]            # targets stay between (0, 0) and this corner
battery_j = 20000           # about 1500 mAh at 3.7 V

[radio]
profile = "espnow"          # or "lora"
range_m = 30                # the longest link that you trust; walls shorten it

# These are starting values: `swarmtrack calibrate` fits them to your parts and your room.
[sensor]
{sensor}
[motion]                    # what the filters assume of a target
noise_m2_s3 = 0.09          # how briskly it changes speed
max_speed_m_s = 1.5
height_m = 1                # on the same scale as the nodes' z

[hardware]
key_file = "site.key"       # seals the radio. Keep it private, and keep a copy
channel = 1                 # a Wi-Fi channel that your access points leave quiet

# [[masks]]                 # a place that gives false radar readings, such as a fan
# centre_m = [1, 4]
# radius_m = 0.5
"""

_RSSI = """\
kind = "rssi"
reach_m = 15
dbm_at_1m = {dbm}
path_exponent = 2.2         # 2 in the open, 3 or more through walls
rssi_sigma_db = 4
"""

_SENSORS = {
    "tag": _RSSI.format(dbm=-40)
    + """
[sensor.driver]
name = "tag"                # no sensor: the nodes hear one more board, which the target carries
tags = [101]                # flash that board with --node 101
""",
    "beacon": _RSSI.format(dbm=-59)
    + """
[sensor.driver]
name = "beacon"
addresses = { 1 = "C3:00:00:12:34:56" }  # put your beacon's here, or "UUID/major/minor" for an iBeacon
""",
    "ld2450": """\
kind = "range-bearing"
reach_m = 6
field_of_view_deg = 120
range_sigma_m = 0.2
bearing_sigma_deg = 5

[sensor.driver]
name = "ld2450"             # its TX goes to rx_pin: 32 on an ESP32, 4 on an S3 or C3, P4 on a Pycom
""",
    "makerfabs-uwb": """\
kind = "range-bearing"
reach_m = 30
field_of_view_deg = 120
range_sigma_m = 0.1
bearing_sigma_deg = 5

[sensor.driver]
name = "makerfabs-uwb"      # its TX goes to rx_pin: 32 on an ESP32, 4 on an S3 or C3, P4 on a Pycom
""",
    "u-connect-locate": """\
kind = "bearing"
reach_m = 15
field_of_view_deg = 160
bearing_sigma_deg = 5

[sensor.driver]
name = "u-connect-locate"   # its TX goes to rx_pin: 32 on an ESP32, 4 on an S3 or C3, P4 on a Pycom
addresses = { 1 = "CCF9578E0D8A" }  # put your tag's instance id here
""",
    "inmp441": """\
kind = "acoustic"
reach_m = 10
source = 4000               # the target's energy at 1 m, in mPa squared: 70 dB SPL
energy_sigma = 20

[sensor.driver]
name = "inmp441"            # SCK, WS, SD: pins 32, 33, 34 on an ESP32; 4, 5, 6 on an S3 or C3
""",
    "adc-microphone": """\
kind = "acoustic"
reach_m = 10
source = 10000              # the target's energy at 1 m, in ADC steps squared
energy_sigma = 50

[sensor.driver]
name = "adc-microphone"     # on pin 34 of an ESP32, 4 of an S3 or C3, P16 of a Pycom
""",
}


def create_site(folder: Path, sensor: str) -> None:
    """Write site.toml, nodes.csv and site.key, or nothing if one of them is there."""
    if sensor not in _SENSORS:
        raise InputError(f"--sensor: there is no driver {sensor!r}; {suggestion(sensor, _SENSORS)}")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the site")
    files = {"site.toml": _SITE.format(sensor=_SENSORS[sensor]), "nodes.csv": _NODES}
    for path in (folder / name for name in (*files, "site.key")):
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} is already there, so nothing was written; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    create_key(folder / "site.key")
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    ignored = folder / ".gitignore"
    gap = "\n" if ignored.exists() else ""
    with ignored.open("a", encoding="utf-8") as file:
        file.write(f"{gap}site.key\n")
