"""Sets the least period that `check` advises against emulation, at that period and at half of it.

Coverage counts predicted rows too, so it falls late. The share of periods with an estimate falls at once.

python -m tests.benchmarks.bench_pace [FIRST_SEED] [PART OF A CASE'S NAME]
"""

import sys
import tempfile
from pathlib import Path
from unittest import mock

from swarmtrack.planning.starter import create_site
from swarmtrack.planning.survey import Survey
from swarmtrack.run import emulate
from swarmtrack.site import Site, load_layout, load_site
from swarmtrack.site.model import LEAST_PERIOD_S
from swarmtrack_firmware.schemes.frugal.track import Track

LORA = {"radio.profile": "lora"}
FREE_LORA = LORA | {"radio.duty_cycle": 1}
# Scheme, tags, periods to emulate, and changes to the starter site. Under a duty cycle savings must run out.
CASES = {
    "lora, 1 tag": ("frugal", 1, 600, LORA),
    "lora, 3 tags": ("frugal", 3, 300, LORA),
    "lora at SF8, 1 tag": ("frugal", 1, 300, LORA | {"radio.spreading_factor": 8}),
    "lora, central, 1 tag": ("central", 1, 300, LORA),
    "lora without duty cycle, 1 tag": ("frugal", 1, 200, FREE_LORA),
    "lora without duty cycle, 8 tags": ("frugal", 8, 80, FREE_LORA),
    "espnow, 1 tag": ("frugal", 1, 300, {}),
    "espnow, 8 tags": ("frugal", 8, 100, {}),
    "espnow, 32 tags": ("frugal", 32, 50, {}),
    "espnow, 8 tags, boards 4 times slower": ("frugal", 8, 80, {"hardware.times.scale": 4}),
    "espnow, central, 32 tags": ("central", 32, 50, {}),
}


def main(seed: int, chosen: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        create_site(Path(folder), "tag")
        for name, (scheme, tags, periods, changes) in CASES.items():
            if chosen in name:
                changes = changes | {"scheme": scheme, "sensor.driver.tags": [*range(101, 101 + tags)]}
                print(
                    f"{name}: {compare(Path(folder) / 'site.toml', changes, tags, periods, seed)}", flush=True
                )


def compare(path: Path, changes: dict, tags: int, periods: int, seed: int) -> str:
    site = load_site(path, changes)
    least_s = Survey.of(site, load_layout(site)).pace.least_period_s
    if least_s is None:
        return "no period will do"
    texts = []
    for period_s in (least_s, max(round(least_s / 2, 3), LEAST_PERIOD_S)):
        target = {"tag": 101, "count": tags, "duration_s": periods * period_s}
        site = load_site(path, changes | {"period_s": period_s, "target": target})
        texts.append(f"{period_s:g} s: {measure(site, seed, tags * (periods + 1))}")
    return "; ".join(texts)


def measure(site: Site, seed: int, tag_periods: int) -> str:
    estimated, judge = set(), Track.judge

    def noting(track, *arguments):
        estimated.add((track.name, track.period))
        judge(track, *arguments)

    with mock.patch.object(Track, "judge", noting):
        summary = emulate(site, seed).summary
    heard = summary["readings"] / (summary["nodes"] * tag_periods)
    text = f"coverage {summary['coverage']:.0%}, RMSE {summary['rmse_m'] or 0:.1f} m, heard {heard:.0%}"
    return text + f", estimated {len(estimated) / tag_periods:.0%}" * bool(estimated)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0, sys.argv[2] if len(sys.argv) > 2 else "")
