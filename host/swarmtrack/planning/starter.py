"""The files of a first site: a room of 6 m by 5 m with five nodes and a sink, or a home."""

from pathlib import Path

from ..errors import InputError, suggestion
from ..provision.keys import create_key
from ..sensors.drivers import PARTS
from .home_starter import home_files

_NODES = """\
node,x,y,z,heading_deg,name
1,0,0,1,45,south-west
2,6,0,1,135,south-east
3,6,5,1,-135,north-east
4,0,5,1,-45,north-west
5,3,0,1,90,south
"""

_HEAD = """\
# One file drives all three uses of this site:
#   swarmtrack check site.toml                     coverage, expected error and radio links
#   swarmtrack emulate site.toml --out run         the real firmware, on this computer
#   swarmtrack flash site.toml --node 1            each board in turn; the sink is node 0
#   swarmtrack gateway --site site.toml --out live --http 8000
# Units are seconds, metres, and degrees counter-clockwise from +x. File names are relative to this file.

version = 2"""

_HARDWARE = """\
[hardware]
key_file = "site.key"       # seals the radio. Keep it private, and keep a copy
channel = 1                 # a Wi-Fi channel that your access points leave quiet"""

_SITE = """\
{head}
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

{hardware}

# [[masks]]                 # a place that gives false radar readings, such as a fan
# centre_m = [1, 4]
# radius_m = 0.5
"""


def starter_files(sensor: str, *, home: bool = False, rooms_only: bool = False) -> tuple[str, str]:
    """The texts of the site file and the node list."""
    if sensor not in PARTS:
        raise InputError(f"--sensor: there is no driver {sensor!r}; {suggestion(sensor, PARTS)}")
    site, nodes = home_files(PARTS[sensor], rooms_only) if home or rooms_only else (_SITE, _NODES)
    return site.format(head=_HEAD, sensor=PARTS[sensor].starter, hardware=_HARDWARE), nodes


def create_site(folder: Path, sensor: str, *, home: bool = False, rooms_only: bool = False) -> None:
    """Write site.toml, nodes.csv and site.key, or nothing if one of them is there."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the site")
    site, nodes = starter_files(sensor, home=home, rooms_only=rooms_only)
    files = {"site.toml": site, "nodes.csv": nodes}
    for path in (folder / name for name in (*files, "site.key")):
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} is already there, so nothing was written; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    create_ignored_key(folder)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def create_ignored_key(folder: Path) -> None:
    """Write site.key, and have Git ignore it."""
    create_key(folder / "site.key")
    ignored = folder / ".gitignore"
    gap = "\n" if ignored.exists() else ""
    with ignored.open("a", encoding="utf-8") as file:
        file.write(f"{gap}site.key\n")
