"""The period that `check` refuses, and the one that it advises."""

import re
from random import Random

import pytest

from swarmtrack.errors import InputError
from swarmtrack.planning.pace import find_pace
from swarmtrack.planning.starter import create_site
from swarmtrack.planning.survey import Survey
from swarmtrack.provision.node_settings import node_settings
from swarmtrack.run import emulate
from swarmtrack.site import load_layout, load_site

LORA = {"radio.profile": "lora"}


@pytest.fixture
def starter(tmp_path):
    create_site(tmp_path, "tag")

    def site(tags=1, **changes):
        return load_site(tmp_path / "site.toml", {"sensor.driver.tags": [*range(101, 101 + tags)]} | changes)

    return site


def faults(site):
    return Survey.of(site, load_layout(site)).faults()


def advised_s(fault):
    return float(re.fullmatch(r".*Set period_s to at least ([\d.]+)", fault)[1])


@pytest.mark.parametrize(
    ("tags", "changes", "cause"),
    [
        (1, LORA | {"period_s": 10}, "radio cannot .* the busiest leader must keep to a duty cycle of 1.0%"),
        (8, {"hardware.times.scale": 6}, "processor cannot .* the busiest leader computes for"),
        (32, {"scheme": "central", "period_s": 0.1}, "radio cannot .* the tags' calls take"),
    ],
)
def test_a_refusal_names_its_cause_and_a_period_that_is_accepted(starter, tags, changes, cause):
    [fault] = faults(starter(tags, **changes))
    assert re.search(cause, fault)
    assert faults(starter(tags, **changes | {"period_s": advised_s(fault)})) == []


def test_no_period_is_advised_where_none_would_be_accepted(starter):
    [fault] = faults(starter(32, **LORA | {"radio.spreading_factor": 12}))
    assert "No period that this site may have is long enough" in fault


def test_every_advised_period_is_accepted_and_so_is_a_longer_one(starter):
    random, advised = Random(0), 0
    for _ in range(120):
        changes = {
            "scheme": random.choice(["frugal", "central"]),
            "period_s": random.choice([0.05, 0.3, 1, 7, 60]),
            "radio.profile": random.choice(["first-order", "espnow", "lora"]),
            "radio.duty_cycle": random.choice([0.01, 0.1, 1]),
            "radio.spreading_factor": random.randint(7, 10),
            "radio.battery_mode": random.random() < 0.3,
            "hardware.times.scale": random.choice([0.5, 1, 2, 5]),
            "motion.max_speed_m_s": random.choice([1.5, 20, 300]),
        }
        tags, crowd = random.choice([1, 2, 5, 13, 32]), (random.randint(1, 12), random.randint(1, 9))
        site = starter(tags, **changes)
        layout = load_layout(site)
        if least_s := find_pace(site, layout, *crowd).least_period_s:
            advised += 1
            node_settings(starter(tags, **changes | {"period_s": float(f"{least_s:g}")}), layout)
            for period_s in (float(f"{least_s:g}"), min(round(random.uniform(1, 2) * least_s, 3), 3600)):
                pace = find_pace(starter(tags, **changes | {"period_s": period_s}), layout, *crowd)
                assert pace.heaviest.needed_s <= period_s
                assert pace.least_period_s == least_s
    assert advised > 60


def test_a_period_that_the_nodes_integers_cannot_hold_is_not_advised(starter):
    fast = LORA | {"motion.max_speed_m_s": 300}
    [fault] = faults(starter(**fast))
    assert "No period" in fault
    with pytest.raises(InputError, match="max_speed_m_s"):
        faults(starter(**fast, period_s=advised_s(faults(starter(**LORA))[0])))


@pytest.mark.soak
def test_lora_tracks_at_the_advised_period_and_not_at_half_of_it(starter):
    least_s = advised_s(faults(starter(**LORA))[0])
    kept_up, fell_behind = (
        emulate(starter(**LORA, period_s=period_s, target={"tag": 101, "duration_s": 3000})).summary[
            "coverage"
        ]
        for period_s in (least_s, round(least_s / 2, 2))
    )
    assert kept_up > 0.95
    assert fell_behind < 0.85
