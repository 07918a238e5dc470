"""Every scheme under each radio profile, on a site slow and small enough for LoRa, as Markdown."""

import sys

import numpy as np

from swarmtrack.run import emulate
from swarmtrack.site import load_site
from swarmtrack.studies import pooled_rmse

PASTURE = [
    "period_s=10",
    "nodes={count=16,field_m=[300,300],sink_m=[150,150],battery_j=20000}",
    "radio={range_m=300,duty_cycle=0.1}",
    "sensor.reach_m=150",
    "motion={noise_m2_s3=0.0003,max_speed_m_s=1}",
    "target={duration_s=600}",
    "hardware.light_sleep=true",
]
VARIANTS = {
    "": [],
    ", battery mode": ["radio.battery_mode=true"],
    ", battery mode, no target": ["radio.battery_mode=true", "target={count=0,duration_s=36000}"],
}
CASES = [
    *(("walk", scheme, "") for scheme in ("central", "ctci", "tcat", "dcttp")),
    *(("walk", "frugal", variant) for variant in VARIANTS),
    *(("csifp", scheme, "") for scheme in ("central", "csifp", "csip1", "csip2", "csip3", "frugal")),
]
PROFILES = ("first-order", "espnow", "lora")


def cell(scenario, scheme, variant, profile, seeds):
    site = load_site(scenario, [*PASTURE, f"radio.profile={profile}", *VARIANTS[variant]], scheme)
    runs = [emulate(site, seed).summary for seed in range(seeds)]
    parts = []
    if scored := [run for run in runs if run.get("rows")]:
        rmse_m = pooled_rmse([run["rmse_m"] for run in scored], [run["rows"] for run in scored]).value
        parts += [f"{rmse_m:.1f} m", f"{np.mean([run['coverage'] for run in runs]):.0%}"]
    if profile == "first-order":
        parts.append(
            f"{np.mean([run['energy_j']['tracking'] * 600 / run['duration_s'] for run in runs]):.3f} J"
        )
    else:
        parts.append(f"{np.mean([min(run['batteries']['life_days'].values()) for run in runs]):.1f} days")
    return ", ".join(parts)


def main():
    seeds = int(sys.argv[1]) if sys.argv[1:] else 10
    print("| Sensor | Scheme |", " | ".join(f"`{profile}`" for profile in PROFILES), "|")
    print("|---" * 5 + "|")
    for scenario, scheme, variant in CASES:
        cells = [cell(scenario, scheme, variant, profile, seeds) for profile in PROFILES]
        print(
            f"| {load_site(scenario).sensor.kind} | `{scheme}`{variant} | {' | '.join(cells)} |", flush=True
        )


if __name__ == "__main__":
    main()
