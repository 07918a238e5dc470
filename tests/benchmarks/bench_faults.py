"""`frugal` under faults, and in battery mode.

python -m tests.benchmarks.bench_faults [--seeds FIRST LAST] [--only PART]... [--keep FOLDER] [--jobs N]
"""

import numpy as np

from swarmtrack.studies import Case
from swarmtrack_protocol import kinds
from tests.benchmarks.seeded import line, main, run

FAULTS = {
    "10% loss": ({"radio.loss": 0.1}, "99%, 1.5×"),
    "30% loss": ({"radio.loss": 0.3}, "95%, 2.5×"),
    "20% of nodes crash": ({"faults.crash_share": 0.2}, "95%, 2×"),
    "5% outliers, a stuck sensor": ({"faults.outlier_share": 0.05, "faults.stuck_sensors": 1}, "99%, 1.5×"),
}
CUT_S = 20
OUTAGE_S = 10
ESPNOW = {"radio.profile": "espnow"}
BATTERY = ESPNOW | {"radio.battery_mode": True}


def faults(seeds, options):
    """Coverage, RMSE against the same worlds without faults, and truth inside the 95% ellipse"""
    for scenario in ("walk", "csifp"):
        cases = [
            Case(scenario, "frugal", settings) for settings in [{}, *(fault for fault, _ in FAULTS.values())]
        ]
        results = run(cases, seeds, options)
        for case, (name, (_, goal)) in enumerate(FAULTS.items(), 1):
            ratio = results.interval("pooled_rmse_m", case).value / results.interval("pooled_rmse_m", 0).value
            inside = np.average(results.values("inside_95")[case], weights=results.values("rows")[case])
            line(
                f"{scenario}: {name}",
                f"{results.values('coverage')[case].mean():.1%}, {ratio:.2f}×, {inside:.1%}",
                goal,
            )


def times(run):
    reported_s = run.air.time_s[(run.air.kind == kinds.ESTIMATE) & (run.air.to == kinds.SINK)]
    after_s = [
        reported_s[reported_s > time_s].min(initial=1e9) - time_s for time_s in (CUT_S, CUT_S + OUTAGE_S)
    ]
    return {
        "after_cut_s": after_s[0],
        "after_return_s": after_s[1],
        "first_s": run.track[0, 0] - run.truth.time_s[0],
    }


def spread(values):
    return f"median {np.median(values):.1f}, most {values.max():.1f}"


def recovery(seeds, options):
    """Seconds until a report reaches the sink again, on the first 20 seeds"""
    for scenario in ("walk", "csifp"):
        crashes = [
            {"node": "leader"},
            {"node": "sink", "for_s": OUTAGE_S},
            {"node": "all", "for_s": OUTAGE_S},
        ]
        settings = [{"faults.crashes": [crash | {"at_s": CUT_S}], "target.free_s": 60} for crash in crashes]
        results = run([Case(scenario, "frugal", one) for one in settings], seeds[:20], options, times)
        line(f"{scenario}: after the leader dies", spread(results.values("after_cut_s")[0]), "3 periods")
        line(
            f"{scenario}: after the sink's power returns", spread(results.values("after_return_s")[1]), "30 s"
        )
        line(
            f"{scenario}: after the site's power returns", spread(results.values("after_return_s")[2]), "30 s"
        )


def battery(seeds, options):
    """Battery mode on walk, with ESP-NOW"""
    results = run([Case("walk", "frugal", settings) for settings in (BATTERY, ESPNOW)], seeds, options)
    ratio = results.interval("pooled_rmse_m", 0).value / results.interval("pooled_rmse_m", 1).value
    line("RMSE ÷ always-on's", f"{ratio:.2f}", "at most 1.25")
    line("coverage", f"{results.values('coverage')[0].mean():.1%}")
    line("radio on, while tracking", f"{results.values('batteries.radio_on_share')[0].mean():.1%}")
    # Targets appear anywhere, at each second of the time between two windows.
    entries = [{"target": {"enter_s": 20 + second, "duration_s": 14, "seed": second}} for second in range(5)]
    results = run([Case("walk", "frugal", BATTERY | entry) for entry in entries], seeds[:10], options, times)
    line("seconds to a new target's first row", spread(results.values("first_s")), "at most 10")
    hour = Case("walk", "frugal", BATTERY | {"target": {"count": 0, "duration_s": 3600}})
    on = run([hour], seeds[:3], options).values("batteries.radio_on_share")
    line("radio on, with no target", f"{on.mean():.2%}", "at most 2%; aim 0.5%")


if __name__ == "__main__":
    main(__doc__, [faults, recovery, battery])
