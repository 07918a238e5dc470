"""Every scheme under each radio profile, on a site slow and small enough for LoRa, as Markdown."""

import math
import sys

import numpy as np

from swarmtrack.run import emulate
from swarmtrack.site import load_site

PASTURE = [
    "period_s=10",
    "nodes={count=16,field_m=[300,300],sink_m=[150,150],battery_j=20000}",
    "radio={range_m=300,duty_cycle=0.1}",
    "sensor.reach_m=150",
    "motion={noise_m2_s3=0.0003,max_speed_m_s=1}",
    "target={duration_s=600}",
    "hardware.light_sleep=true",
]
CASES = [
    *(("walk", scheme, False) for scheme in ("central", "ctci", "tcat", "dcttp", "frugal")),
    ("walk", "frugal", True),
    *(("csifp", scheme, False) for scheme in ("central", "csifp", "csip1", "csip2", "csip3", "frugal")),
]
PROFILES = ("first-order", "espnow", "lora")


def cell(scenario, scheme, battery_mode, profile, seeds):
    settings = [*PASTURE, f"radio.profile={profile}", f"radio.battery_mode={str(battery_mode).lower()}"]
    runs = [emulate(load_site(scenario, settings, scheme), seed).summary for seed in range(seeds)]
    rows = sum(run["rows"] for run in runs)
    squares = sum(run["rows"] * (run["rmse_m"] or 0) ** 2 for run in runs)
    accuracy = (
        f"{math.sqrt(squares / rows):.1f} m, {np.mean([run['coverage'] for run in runs]):.0%}"
        if rows
        else "no track"
    )
    if profile == "first-order":
        return f"{accuracy}, {np.mean([run['energy_j']['tracking'] for run in runs]):.2f} J"
    return f"{accuracy}, {np.mean([min(run['batteries']['life_days'].values()) for run in runs]):.1f} days"


def main():
    seeds = int(sys.argv[1]) if sys.argv[1:] else 3
    print(
        "| Sensor | Scheme | "
        + " | ".join(f"`{profile}`" for profile in PROFILES)
        + " |\n"
        + "|---" * 5
        + "|"
    )
    for scenario, scheme, battery_mode in CASES:
        cells = [cell(scenario, scheme, battery_mode, profile, seeds) for profile in PROFILES]
        name = f"`{scheme}`" + ", battery mode" * battery_mode
        print(f"| {load_site(scenario).sensor.kind} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
