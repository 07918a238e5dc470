"""Updates by radio: how long they take, what they cost a battery, and power cuts at every write."""

import tempfile
from pathlib import Path

import numpy as np

from swarmtrack.planning.starter import create_site
from swarmtrack.site import load_site
from swarmtrack.updating.rehearsal import Rehearsal
from tests.benchmarks.seeded import line, main
from tests.firmware.power_cuts import OTHER_SITE, run_updates

LOSSY = {"radio.loss": 0.2}
HOUR_S = 3600


def rehearse(source, common, changes, at_s, seed, whole=False):
    old, new = load_site(source, common), load_site(source, common | changes)
    return Rehearsal(old, new, at_s, seed, whole=whole)


def describe(figures):
    return (
        "{done} of {nodes} boards in {seconds:.0f} s (expected {expected_s:.0f}), {bytes:,} bytes, "
        "longest pause {longest_pause_s:.0f} s"
    ).format_map(figures)


def starter(seeds, _):
    """The starter site's period goes from 1 s to 2 s, with 20% loss."""
    with tempfile.TemporaryDirectory() as folder:
        create_site(Path(folder), "tag")
        common = LOSSY | {"target.tag": 101, "target.duration_s": 150}
        runs = [
            rehearse(Path(folder, "site.toml"), common, {"period_s": 2}, 20, seed).finish() for seed in seeds
        ]
    figures = [run.summary["update"] for run in runs]
    assert all(each["done"] == each["nodes"] for each in figures)
    for label, name, goal in (("until all have it", "seconds", 120), ("pause", "longest_pause_s", 45)):
        values = [each[name] for each in figures]
        line(label, f"median {np.median(values):.0f} s, most {max(values):.0f} s", f"at most {goal}")


def firmware(seeds, _):
    """Every file goes to the 200 nodes of `walk` over ESP-NOW. First seed only."""
    for label, loss in (("no loss", {}), ("20% loss", LOSSY)):
        common = loss | {"radio.profile": "espnow", "target.duration_s": 420}
        run = rehearse("walk", common, {}, 10, seeds[0], whole=True).finish()
        line(
            label, f"{describe(run.summary['update'])}, coverage {run.summary['coverage']:.0%}", "at most 600"
        )


def herd(seeds, _):
    """A new period reaches `herd`. The energy is all that a board spends meanwhile. First seed only."""
    for label, changes in (
        ("accuracy", {"tracking.accuracy_m": 100}),
        ("period of 600 s", {"period_s": 600}),
    ):
        rehearsal = rehearse("herd", {"target.duration_s": 12 * HOUR_S}, changes, HOUR_S, seeds[0])
        figures = rehearsal.finish().summary["update"]
        line(label, describe(figures), "within a day")
        line("", f"at most {figures['battery_share']:.2%} of a battery", "under 2%")


def power_cuts(*_):
    """A built node's update, cut at every write in turn. On FAT, a third reuses the first's folder."""
    for file_system, sites in (("VfsLfs2", [OTHER_SITE]), ("VfsFat", [OTHER_SITE, {}, OTHER_SITE])):
        with tempfile.TemporaryDirectory() as folder:
            found = run_updates(Path(folder), file_system, sites, every=1)
        line(
            file_system,
            "{writes:,} cuts: {old:,} came up on the old version, {new} on the new".format_map(found),
        )


if __name__ == "__main__":
    main(__doc__, [starter, firmware, herd, power_cuts], last_seed=19)
