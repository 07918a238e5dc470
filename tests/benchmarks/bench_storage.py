"""Memory over ten million frames, and an export from the database that they make. Needs 2 GB of disk."""

import sys
import tempfile
from pathlib import Path

import psutil

from swarmtrack.gateway.page.guard import Address
from swarmtrack.gateway.page.web import WebServer
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.storage.database import FILE_NAME, Database
from swarmtrack.gateway.storage.export import Export, iso_time, parse_span
from swarmtrack.site.outputs import Map
from tests.benchmarks.harness import alternate, process, ratios, show, timed
from tests.host.gateway.rig import CYCLE_PERIODS, record, repeated

START_UTC_S = 1.8e9
PERIODS_A_READ = 100


def fill(recorded, folder, frame_count):
    """Returns the track time reached, and the megabytes resident after each tenth."""
    resident_mb = []
    with (
        Service(recorded.site, recorded.layout, folder) as service,
        WebServer(service, Address.parse("0", None)),
    ):
        waiting = []
        for period, data in enumerate(repeated(recorded, frame_count)):
            waiting.append(data)
            if len(waiting) == PERIODS_A_READ:
                service.feed(b"".join(waiting), START_UTC_S + period)
                waiting.clear()
                if service.gateway.stream.counts.frames >= frame_count * (len(resident_mb) + 1) / 10:
                    resident_mb.append(psutil.Process().memory_info().rss / 1e6)
                    if len(resident_mb) == 10:
                        break
        return service.gateway.time_s, resident_mb


def minute(folder, start, end, format_name):
    def work():
        for _ in range(20):
            with Database.reading(folder) as database:
                pieces = Export(database, parse_span(start, end), Map(latitude=0, longitude=0)).track(
                    format_name
                )
                assert len(list(pieces)) > 55

    return timed(work, 20)


def main(frame_count=10_000_000):
    with tempfile.TemporaryDirectory() as name:
        recorded = record(Path(name, "run"), "frugal", {"target.duration_s": CYCLE_PERIODS})
        small, large = Path(name, "small"), Path(name, "large")
        small_s, _ = fill(recorded, small, 2000)
        large_s, resident_mb = fill(recorded, large, frame_count)
        database_mb = (large / FILE_NAME).stat().st_size / 1e6
        csv_mb = sum(path.stat().st_size for path in large.glob("*.csv")) / 1e6
        print(f"{frame_count:,} frames in {large_s / 86_400:.0f} days")
        print(f"{database_mb:.0f} MB of database, {csv_mb:.0f} MB of CSV")
        print("Resident MB after each tenth:", *(f"{each:.1f}" for each in resident_mb))
        assert max(resident_mb) - resident_mb[0] < 5

        middles_s = {
            small: small_s // 2 // CYCLE_PERIODS * CYCLE_PERIODS + 20,
            large: large_s // 2 // CYCLE_PERIODS * CYCLE_PERIODS + 20,
        }
        spans = {"track time": str, "UTC": lambda time_s: iso_time(START_UTC_S + time_s)}
        cases = {
            f"{format_name} by {label}": {
                folder: minute(folder, write(time_s), write(time_s + 60), format_name)
                for folder, time_s in middles_s.items()
            }
            for format_name in ("csv", "gpx")
            for label, write in spans.items()
        }
        cases["whole process"] = {
            folder: process(
                sys.executable, "-m", "swarmtrack", "export", folder, "--from", time_s, "--to", time_s + 60
            )
            for folder, time_s in middles_s.items()
        }
        for label, measures in cases.items():
            results = alternate(measures)
            slower = ratios(results[large], results[small])
            show(f"One minute, {label}: large ÷ small", slower, "×", f"{1000 * min(results[large]):.1f} ms")
            assert sorted(slower)[len(slower) // 2] < 2
        restart = timed(lambda: Service(recorded.site, recorded.layout, large).__exit__(None))
        show("Opening the large folder again", [restart() for _ in range(3)], " s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
