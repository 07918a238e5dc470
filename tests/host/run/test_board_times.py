import json

import pytest

from swarmtrack.errors import InputError
from swarmtrack.run import emulate
from swarmtrack.run.board_timing import board_timing
from swarmtrack.site import load_site
from swarmtrack.wire.costs import PLUGIN_PYSTONES, TABLE, Costs
from swarmtrack.wire.timing import board_times
from swarmtrack_emulator.meter import Meter, price_names
from swarmtrack_firmware.net.link import Link

SMALL = {"nodes.count": 30, "nodes.field_m": [40, 40], "nodes.sink_m": [35, 35], "target.duration_s": 12}


def site(profile="espnow", board="esp32", **times):
    keys = {f"hardware.times.{key}": value for key, value in times.items()}
    return load_site("walk", SMALL | {"radio.profile": profile, "hardware.board": board} | keys)


@pytest.mark.parametrize("form", ["viper", "bytecode"])
def test_the_table_prices_just_what_is_metered_and_all_of_that_exists(form):
    """After a failure, mend `METERED` and run `python -m tests.benchmarks.bench_board_times --write`."""
    prices = json.loads(TABLE.read_text())[form]["prices"]
    assert list(prices) == ["packet", "timer", "reading", "serial", *price_names()]
    plain = Link.open
    with Meter(prices):
        assert Link.open is not plain
    assert Link.open is plain


def test_the_ideal_world_takes_no_time():
    ideal = site("first-order", packet_ms=5, wake_ms=50)
    assert not any(board_times(ideal)) and board_timing(ideal) is None
    summary = emulate(ideal).summary
    assert (summary["busiest_processor"], summary["batteries"]["computing_share"]) == (None, 0)


def test_a_board_without_viper_estimates_more_slowly_and_cannot_carry_espnow():
    esp32, pycom = board_times(site("lora")), board_times(site("lora", "pycom"))
    assert esp32.packet_ms < esp32.relay_ms < esp32.estimate_ms < pycom.estimate_ms < pycom.longest_ms
    with pytest.raises(InputError, match="hardware.board: pycom boards cannot carry espnow"):
        board_times(site("espnow", "pycom"))


def test_measured_times_replace_the_tables_and_scale_multiplies_computing_alone():
    times = board_times(site(packet_ms=3, estimate_ms=100, wake_ms=70, scale=2))
    assert (times.packet_ms, times.estimate_ms, times.wake_ms, times.tick_ms) == pytest.approx(
        (6, 200, 70, 10)
    )


def test_a_plugin_pays_the_default_for_its_own_code():
    usual = site()
    plain, plugged = (
        Costs(each).prices_s() for each in (usual, usual.model_copy(update={"scheme": "my.py"}))
    )
    assert plugged["timer"] - plain["timer"] == pytest.approx(PLUGIN_PYSTONES / 1800)
    assert plugged["packet"] == plain["packet"]


def test_timed_runs_repeat_and_slower_boards_compute_for_longer():
    usual, again, slow = (emulate(site(scale=scale)).summary for scale in (1, 1, 2))
    assert usual == again
    assert slow["batteries"]["computing_share"] > 1.5 * usual["batteries"]["computing_share"] > 0
    assert slow["busiest_processor"]["share"] > slow["batteries"]["computing_share"]


def test_reports_are_sent_again_where_packets_are_lost():
    clean, lossy = (
        emulate(load_site("walk", SMALL | {"radio.loss": loss}, "central")).summary["network"]
        for loss in (0, 0.3)
    )
    assert 0 <= clean["resent_share"] < lossy["resent_share"] < 1
    assert lossy["resent_share"] > 0.3
