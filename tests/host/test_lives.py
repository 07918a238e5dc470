"""The lives that `check` predicts, beside the emulator's."""

import numpy as np
import pytest

from swarmtrack.errors import InputError
from swarmtrack.planning.batteries import plan_batteries
from swarmtrack.planning.lives import Forecast
from swarmtrack.planning.survey import Survey
from swarmtrack.run import emulate
from swarmtrack.site import load_layout, load_site
from tests.benchmarks.bench_profiles import PASTURE
from tests.firmware.test_sleep import MEADOW

ESPNOW, LORA, ASLEEP = "radio.profile=espnow", "radio.profile=lora", "radio.battery_mode=true"


def predicted(site):
    return Forecast(site, load_layout(site)).lives(site.period_s)


def emulated_days(site):
    lives = emulate(site).summary["batteries"]["shortest_lives"]
    return {role: life["days"] for role, life in lives.items()}


@pytest.mark.parametrize(
    ("changes", "least_days"),
    [
        ([ESPNOW], 0.5),
        ([ESPNOW, ASLEEP], 20),
        ([LORA, ASLEEP], 20),
        ([ESPNOW, ASLEEP, "scheme=central"], 30),
        ([ESPNOW, ASLEEP, "scheme=tcat"], 5),
    ],
    ids=["awake", "espnow", "lora", "central", "tcat"],
)
def test_the_first_node_dies_within_a_fifth_of_the_prediction(changes, least_days):
    site = load_site("walk", [*PASTURE, *changes])
    days = emulated_days(site)["node"]
    assert days > least_days and predicted(site).shortest == pytest.approx(days, rel=0.2)


def test_loss_costs_under_a_third_of_the_life_and_is_predicted():
    """By the mean, since what ten minutes lose is a matter of chance."""
    sites = [
        load_site("walk", [*PASTURE, ESPNOW, ASLEEP, "radio.loss=0.1", f"seed={seed}"]) for seed in range(2)
    ]
    days = np.mean([emulated_days(site)["node"] for site in sites])
    assert days > 2 / 3 * 25 and np.mean([predicted(site).shortest for site in sites]) == pytest.approx(
        days, rel=0.2
    )


def test_the_lives_of_relays_and_of_tags_that_sleep_deeply_are_predicted():
    site = load_site("herd", MEADOW)
    lives = predicted(site)
    assert {"node": np.min(lives.nodes), "tag": np.min(lives.tags)} == pytest.approx(
        emulated_days(site), rel=0.2
    )


def batteries(*changes, days):
    site = load_site("walk", [*PASTURE, *changes])
    layout = load_layout(site)
    return plan_batteries(site, layout, Survey.of(site, layout).pace, days)


def test_the_advised_period_lasts_the_wanted_time():
    advice = batteries(ESPNOW, days=50).advice(50)
    assert advice.startswith("set radio.battery_mode = true and period_s = ")
    period_s = float(advice.partition("period_s = ")[2].partition(",")[0])
    changes = [ESPNOW, ASLEEP, f"period_s={period_s}", f"target.duration_s={60 * period_s}"]
    assert emulated_days(load_site("walk", [*PASTURE, *changes]))["node"] > 0.8 * 50


def test_days_need_a_real_radio():
    with pytest.raises(InputError, match="need a real radio"):
        batteries(days=50)
