"""The files of a first home: the plan of the built-in `home`, or only a few rooms' names."""

import tomllib

from ..errors import InputError
from ..sensors.drivers import LD2450, PARTS, Part
from ..sensors.kinds import KINDS
from ..site.loader import SCENARIOS

_SITE = """\
{{head}}
period_s = 1.0              # one room for each tag in each period

[nodes]
file = "nodes.csv"          # {nodes}

[radio]
profile = "espnow"
range_m = 30                # the longest link that you trust in the open

# These are starting values: `swarmtrack calibrate` fits them to your home.
[sensor]
{{sensor}}{radar}
[[tags]]
id = {tag}
name = "My keys"

[presence]
away_s = 60                 # an unheard tag keeps its room for so long

[motion]
max_speed_m_s = 1.5
height_m = 1                # of a tag; this and each node's z are above their own floor

{{hardware}}

{rooms}"""

_PLACED_NODES = """\
each node's place, height, room and power, and which way a radar faces
sink_m = [4.8, 3.3]         # the board on the gateway's USB port; it senses nothing"""

_PLAN = """\
# Replace this house with yours. A room's edges are walls, except at doors. A stair is a door between floors.
"""

_NAMED_ROOMS = ("hall", "kitchen", "living room", "bedroom")
_DOORS = """\
# Doors are optional. With them, a tag changes rooms only by ways that exist.
# [[doors]]
# between = ["hall", "outside"]
"""


def home_files(part: Part, rooms_only: bool) -> tuple[str, str]:
    """The site file, with the fields `head`, `sensor` and `hardware` left to fill, and the node list."""
    if not _suits_a_home(part):
        suitable = " or ".join(name for name, each in PARTS.items() if _suits_a_home(each))
        raise InputError(
            f"--sensor: a home starts from {suitable}; add {part.name} as a [sensors.NAME] table"
        )
    driver = tomllib.loads(part.starter)["sensor"]["driver"]
    [tag] = driver.get("tags") or driver["addresses"]
    if rooms_only:
        rooms = "".join(f'[[rooms]]\nname = "{name}"\n\n' for name in _NAMED_ROOMS) + _DOORS
        nodes = "".join(f"{node},{name},mains\n" for node, name in enumerate(_NAMED_ROOMS, 1))
        return _SITE.format(
            nodes="each node's room and power", radar="", tag=tag, rooms=rooms
        ), f"node,room,power\n{nodes}"
    house = (SCENARIOS / "home.toml").read_text(encoding="utf-8")
    radar = "\n# For the nodes whose `sensor` is radar.\n[sensors.radar]\n"
    radar += LD2450.starter.replace("[sensor.", "[sensors.radar.")
    site = _SITE.format(
        nodes=_PLACED_NODES, radar=radar, tag=tag, rooms=_PLAN + house[house.index("[[rooms]]") :]
    )
    return site, (SCENARIOS / "home.csv").read_text(encoding="utf-8")


def _suits_a_home(part: Part) -> bool:
    return any(KINDS[kind].hears_through_walls for kind in part.kinds)
