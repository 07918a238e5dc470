"""What powers each node: how the node list says it, and what the emulator and the nodes make of it."""

from math import inf
from pathlib import Path

import pytest

from swarmtrack.boards.node_files import node_configs
from swarmtrack.errors import InputError
from swarmtrack.planning.starter import create_site
from swarmtrack.run import Emulation, emulate, terminal
from swarmtrack.site import load_layout, load_site, write_nodes
from swarmtrack.site.layout import batteries_j
from swarmtrack_firmware.net.scarcity import scarcity

USUAL_J = 20_000


@pytest.fixture
def listed(small_site):
    def site(heading, *rows, **changes):
        path = small_site.with_name("nodes.csv")
        path.write_text("\n".join([heading, *rows]), encoding="utf-8")
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        return load_site(small_site, {"nodes.file": str(path), "nodes.battery_j": USUAL_J} | changes)

    return site


@pytest.mark.parametrize(
    ("column", "cells", "expected_j"),
    [
        ("power", ["mains", "battery", ""], [inf, USUAL_J, USUAL_J]),
        ("Power source", [" USB-C", "Mains-powered", "230 V"], [inf, inf, inf]),
        ("Mains?", ["x", "No", "TRUE"], [inf, USUAL_J, inf]),
        ("mains powered", ["1", "0", "yes"], [inf, USUAL_J, inf]),
        ("Battery (J)", ["5e3", "Mains", ""], [5000, inf, USUAL_J]),
        ("battery mAh", ["1000", "", "mains"], [13_320, USUAL_J, inf]),
        ("battery", ["new in May", "mains", "yes"], [USUAL_J, inf, USUAL_J]),
        ("tower", ["mains", "1", "x"], [USUAL_J] * 3),
    ],
)
def test_power_is_read_as_people_type_it_and_is_saved(listed, tmp_path, caplog, column, cells, expected_j):
    site = listed(f"node,x,y,{column}", *(f"{node},{node},0,{cell}" for node, cell in enumerate(cells, 1)))
    layout = load_layout(site)
    assert batteries_j(site, layout).tolist() == pytest.approx([inf, *expected_j]) and not caplog.text
    write_nodes(site, layout, site.nodes.file)
    assert batteries_j(site, load_layout(site)).tolist() == pytest.approx([inf, *expected_j])


def test_an_unknown_source_counts_as_a_battery_and_a_bad_size_is_refused(listed, caplog):
    site = listed("node,x,y,power", "1,0,0,mains", "2,1,0,solar")
    assert batteries_j(site, load_layout(site))[2] == USUAL_J
    assert "line 3: power 'solar' is taken as a battery" in caplog.text
    for cell, cause in (("0", "must be above 0"), ("big", "must be a finite number")):
        with pytest.raises(InputError, match=f"line 3: battery_j {cause}"):
            load_layout(listed("node,x,y,battery_j", "1,0,0,mains", f"2,1,0,{cell}"))


def test_a_node_on_mains_never_runs_out_and_is_given_no_days(listed):
    changes = {"radio__profile": "espnow", "nodes__battery_j": 10, "target__duration_s": 3}
    mixed = emulate(listed("node,x,y,power", "1,9,9,mains", "2,12,9,", **changes)).summary
    assert (mixed["batteries"]["ran_out"], [*mixed["batteries"]["life_days"]]) == (1, ["2"])
    assert "; 1 on mains" in terminal.describe(mixed, Path())
    alone = emulate(listed("node,x,y,power", "1,9,9,mains", **changes)).summary
    text = terminal.describe(alone, Path())
    assert "nodes    on mains\n" in text and "days" not in text and "first-order" not in text
    assert terminal.key_figures(alone).startswith("Nodes are on mains; ")


def test_scarcity_rises_with_each_third_lost_and_ignores_a_wavering_voltage():
    assert [scarcity(int(65535 * left), 1024, 0) for left in (1, 0.7, 0.6, 0.4, 0.25, 0)] == [
        0,
        0,
        1,
        2,
        3,
        7,
    ]
    assert scarcity(65535, 410, 0) == 2
    assert [scarcity(int(65535 * left), 1024, 2) for left in (0.5, 0.7)] == [2, 0]


@pytest.mark.parametrize(("cells", "relay"), [(("", ""), 1), (("", "mains"), 2), (("5000", ""), 2)])
def test_a_sleeping_node_reports_through_the_neighbour_with_most_charge(listed, cells, relay):
    rows = f"1,10,0,{cells[0]}", f"2,10,4,{cells[1]}", "3,20,0,"
    radio = {"profile": "espnow", "range_m": 15, "battery_mode": True}
    emulation = Emulation(listed("node,x,y,battery_j", *rows, radio=radio, nodes__sink_m=[0, 0]))
    emulation.advance(0)
    assert emulation.network.nodes[2].node.routes.route.parent.id == relay


def test_a_node_on_mains_measures_no_battery(tmp_path):
    create_site(tmp_path, "tag")
    (tmp_path / "nodes.csv").write_text("node,x,y,power\n1,0,0,mains\n2,6,0,\n")
    site = load_site(tmp_path / "site.toml", {"hardware.battery_pin": 35})
    configs = node_configs(site, load_layout(site), "esp32")
    assert [bool(config["board_settings"]["battery"]) for config in configs.values()] == [
        False,
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(("cells", "leader"), [(("", ""), 1), (("", "mains"), 2), (("5000", ""), 2)])
def test_a_track_goes_to_the_near_node_with_most_charge(listed, cells, leader):
    site = listed(
        "node,x,y,battery_j",
        f"1,10,9,{cells[0]}",
        f"2,10,14,{cells[1]}",
        "3,20,10,",
        radio={"profile": "espnow", "range_m": 20, "battery_mode": True},
        target={"start_m": [10, 10], "velocity_m_s": [0, 0], "push_m_s2": 0, "duration_s": 20},
    )
    emulation = Emulation(site)
    emulation.advance(20)
    assert [board.id for board in emulation.network.nodes if board.node.scheme.leader.tracks] == [leader]
