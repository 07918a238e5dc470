"""Updates of a built node on MicroPython, with littlefs or FAT on a block device in RAM."""

import hashlib
import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from swarmtrack.boards.build import write_build
from swarmtrack.boards.node_files import node_configs, node_files
from swarmtrack.planning.starter import create_site
from swarmtrack.provision.owner import Owner
from swarmtrack.site import load_layout, load_site
from swarmtrack.updating.ledger import Files, Ledger
from swarmtrack.updating.planning import plan_update
from tests.firmware.air import ESP32
from tests.firmware.replay import ONBOARD

FILE_SYSTEMS = ("VfsLfs2", "VfsFat")
KEY, OWNER = bytes(range(16)), Owner(bytes(range(16, 32)))
OTHER_SITE = {"period_s": 2, "scheme": "central"}  # another wire format, and other modules


def run_updates(
    folder: Path,
    file_system: str,
    sites: Sequence[dict],
    spoil: Callable[[Files], Files] = dict,
    *,
    every: int = 0,
    last: int = 0,
    seconds: int = 0,
) -> dict:
    """Node 1 of the starter site is updated to each of `sites`, which are overrides.

    With `every`, it then starts from the flash as it was at every so many writes, and at the `last` ones. It
    must come up with exactly the old or the new version's files, rejoin, and finish the update. Without, each
    update simply runs for `seconds`.

    Gives the version of each of the `boots`, None where it failed; how many `writes` there were; and after
    how many cuts it came up on the `old` and on the `new`.
    """
    create_site(folder, "tag")
    ledger, plan = Ledger(), {"sinks": [], "updates": [], "versions": []}
    for number, overrides in enumerate([{}, *sites]):
        site = load_site(folder / "site.toml", overrides)
        layout = load_layout(site)
        configs = node_configs(site, layout, "esp32", {0, 1})
        files = node_files(configs[1], KEY, ESP32.interpreter)
        files["node.json"] = files["node.json"].replace(configs[1]["role"].encode(), b"__main__:NotedNode")
        if configs[0]["settings"]["site"] not in [sink["site"] for sink in plan["sinks"]]:
            plan["sinks"].append(configs[0]["settings"])
        if number:
            files = spoil(files)
            delivery = plan_update(site, layout, {1: files}, ledger, OWNER).delivery
            ledger.note_kept(1, number)
            parcel = folder / f"parcel-{number}"
            parcel.write_bytes(delivery.parcel)
            plan["updates"].append({"parcel": str(parcel), "links": [link.hex() for link in delivery.links]})
        else:
            write_build(configs, KEY, ESP32.interpreter, folder / "build", OWNER)
            (folder / "build/node-1/node.json").write_bytes(files["node.json"])
            ledger.note_flashed(1, "esp32", ESP32.interpreter, files)
        plan["versions"].append({path: hashlib.sha256(data).hexdigest() for path, data in files.items()})
    node = folder / "build/node-1"
    plan |= {
        "file_system": file_system,
        "sink": str(folder / "build/node-0"),
        "node": str(node),
        "flashed": [path.relative_to(node).as_posix() for path in sorted(node.rglob("*")) if path.is_file()],
        "key": KEY.hex(),
        "courier_key": OWNER.courier_key.hex(),
        "every": every,
        "last": last,
        "seconds": seconds,
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    arguments = ("-X", "heapsize=64M", ONBOARD / "power_cuts.py", folder / "plan.json")
    process = ESP32.start(folder, *arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    printed = process.communicate()[0]
    assert process.returncode == 0, printed[-3000:]
    return json.loads(printed.splitlines()[-1])
