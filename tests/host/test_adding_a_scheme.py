"""The steps that docs/development.md gives for a new built-in scheme, done in a copy of the source."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import swarmtrack as host
import swarmtrack_firmware as firmware
from swarmtrack.planning.starter import create_site
from tests.host.test_radios import THREE_COMMANDS, edit

ON_THE_NODES = """
from swarmtrack_protocol.bits import Writer
from swarmtrack_protocol.estimate import EstimateCodec
from swarmtrack_protocol.kinds import ESTIMATE

from ...scheme import Scheme


class Nearby(Scheme):
    def on_reading(self, tag, level, bearing):
        node, site, writer = self.node, self.node.settings, Writer()
        sigma = 16 * node.sensor.distance(level)
        codec = EstimateCodec(site.position_bits, site.max_speed, site.tuning["name_bits"])
        codec.put(writer, tag, node.clock.period, [16 * site.x, 16 * site.y, 0, 0], sigma, 0, sigma, 16)
        node.tree.report(ESTIMATE, writer.finish())


create = Nearby
"""
ON_THE_HOST = """
from ...tracking.estimates import EstimateTracker
from ..spec import SchemeSpec

SPECS = [
    SchemeSpec(
        name="nearby",
        firmware="swarmtrack_firmware.schemes.nearby.node",
        sensors=frozenset({"rssi"}),
        kinds=(),
        tuning=lambda site, layout, wire: {"name_bits": wire.name_bits},
        tracker=EstimateTracker,
    )
]
"""


def test_a_new_scheme_takes_a_folder_on_each_side_and_its_registration(tmp_path):
    source, folder = tmp_path / "source", tmp_path / "site"
    for package, name, text in (firmware, "node.py", ON_THE_NODES), (host, "spec.py", ON_THE_HOST):
        shutil.copytree(Path(package.__file__).parent, source / package.__name__)
        home = source / package.__name__ / "schemes" / "nearby"
        home.mkdir()
        (home / "__init__.py").touch()
        (home / name).write_text(text)
    edit(source / "swarmtrack/schemes/__init__.py", '"central")', '"central", "nearby")')
    create_site(folder, "tag")
    edit(folder / "site.toml", "[nodes]", 'scheme = "nearby"\n[nodes]')

    environment = os.environ | {"PYTHONPATH": str(source)}
    subprocess.run([sys.executable, "-c", THREE_COMMANDS], cwd=folder, env=environment, check=True)
    summary = json.loads((folder / "run/summary.json").read_text())
    assert (summary["scheme"], summary["tracks"]) == ("nearby", 1)
    assert (folder / "built/node-1/swarmtrack_firmware/schemes/nearby/node.mpy").exists()
