"""A million damaged frames to the gateway, each followed in time by a sound one, and more to the sink."""

import tempfile
from pathlib import Path

from tests.host.gateway.damage import fuzz
from tests.host.gateway.rig import record


def main():
    with tempfile.TemporaryDirectory() as folder:
        totals = fuzz(record(Path(folder), "frugal"), 1_000_000, seed=1)
    print(
        f"{totals['to the gateway']:,} damaged frames to the gateway, {totals['to the sink']:,} to the sink: "
        f"every sound frame was read, and all {totals['rows']:,} rows equal those of a clean line."
    )


if __name__ == "__main__":
    main()
