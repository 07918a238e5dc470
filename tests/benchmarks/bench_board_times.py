"""What the firmware's work costs under real MicroPython: python -m tests.benchmarks.bench_board_times --write

Replays recorded runs, with viper and as bytecode, and fits a price to each kind of event and to each method
in `swarmtrack_emulator.meter.METERED`. `--write` saves them as the emulator's table.
"""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from swarmtrack.boards.node_files import role_modules
from swarmtrack.radios.processors import PYSTONES_PER_S
from swarmtrack.run.air import kind_names
from swarmtrack.schemes import find_scheme
from swarmtrack.site import load_site
from swarmtrack.wire.costs import TABLE, USUAL_SCHEME, is_scheme_work
from swarmtrack_emulator.meter import Meter, price_names
from swarmtrack_protocol.link import header
from tests.firmware.onboard.replayer import play
from tests.firmware.replay import ONBOARD, record, write_sources
from tests.toolchain import run_micropython

TIME_EVENTS = Path(__file__).with_name("onboard") / "time_events.py"
FORMS = {"viper": "source", "bytecode": "stripped"}
ROOMY = ("-X", "heapsize=8M")  # for a long trace, and several copies of its node
NODES = 4  # of each run, beside its sink: those that sent the most kinds of message

# A quarter of a shipped scenario's field, as densely covered. The ideal radio needs no table to run.
SMALL = {"nodes.count": 50, "nodes.field_m": [50, 50], "nodes.sink_m": [45, 45], "target.duration_s": 15}
WIDE = {
    "nodes.count": 25,
    "nodes.field_m": [280, 280],
    "nodes.sink_m": [270, 270],
    "target.duration_s": 30,
}  # an eighth
SIGNAL = {
    "sensor": {"kind": "rssi", "reach_m": 15, "dbm_at_1m": -40, "path_exponent": 2.2, "rssi_sigma_db": 4},
    "motion.max_speed_m_s": 1.5,
    "target": {"duration_s": 15},
}
RUNS = [
    ("walk", "frugal", {"target.duration_s": 40}),
    ("walk", "frugal", {"sensor.kind": "range", "sensor.bearing_sigma_deg": None}),
    ("walk", "frugal", {"target.count": 3}),
    ("walk", "frugal", SIGNAL),
    ("walk", "frugal", SIGNAL | {"nodes.count": 5, "nodes.field_m": [6, 5], "nodes.sink_m": [3, 5]}),
    ("walk", "ctci", {}),
    ("walk", "ctci", {"tracking.samples": 60}),
    ("walk", "tcat", {}),
    ("walk", "dcttp", {}),
    ("walk", "central", {}),
    *(("csifp", scheme, WIDE) for scheme in ("csifp", "csip1", "csip2", "csip3", "pf1", "pf2")),
    *(("csifp", scheme, WIDE | {"csifp.particles": 100}) for scheme in ("csifp", "pf2")),
]
QUESTIONS = {"ask", "active", "head-info"}  # kinds of message
ANSWERS = {"answer", "range", "data", "readings"}
OVERHEARD = ANSWERS | {"accept"}  # by many nodes that have no use for them

# The medians of release 0.1.0 on `walk`, from counting the instructions of its machine code for an ESP32-C3.
COUNTED_PYSTONES = {"packet": 2.3, "relay": 6, "question": 7.5, "sink": 10, "ask": 25, "estimate": 75}
# Those counts over what the same handlers of that release take here: 0.6 to 1.0, and this in the mean.
BOARD_OVER_UNIX = 0.73
PORT_PYSTONES = 0.5  # for a turn of `Port.step` with seven timers, which no replay runs

EVENTS = ("packet", "timer", "reading", "serial")
NAMES = [*EVENTS, *price_names()]
IS_SCHEME_WORK = np.array([is_scheme_work(name) for name in NAMES])


@dataclass
class Event:
    scheme: str
    is_sink: bool
    heard: str | None  # the kind of its packet
    sent: set[str]
    counts: np.ndarray  # of each of NAMES

    def did(self, name):
        return self.counts[NAMES.index(name)] > 0


def kind_of(packet):
    return header.kind(bytes.fromhex(packet))


def kinds_sent(calls):
    return {kind_of(arguments[0]) for name, arguments, _ in calls if name == "send"}


def variety(trace):
    return len(kinds_sent(call for line in trace.lines for call in json.loads(line)[-1])), trace.sent


def events_of(trace, path, scheme, kinds):
    """Replays the trace here, with a meter whose prices keep each count apart."""
    units = dict(zip(NAMES, np.eye(len(NAMES)), strict=True))

    meter = Meter(units)
    with meter:
        for line, _ in zip(trace.lines, play(path), strict=True):
            _, method, arguments, calls = json.loads(line)
            event = method.removeprefix("on_")
            heard = kinds[kind_of(arguments[0])] if event == "packet" else None
            sent = {kinds[kind] for kind in kinds_sent(calls)}
            counts, meter.spent = meter.spent, 0.0
            is_sink = not trace.settings["node"]
            yield Event(scheme, is_sink, heard, sent, counts + units[event]) if event in EVENTS else None


class Replays:
    """The traces of each run's sink and of a few of its nodes, in a folder, and the events in them."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self._paths, self._lines = [], []  # a line that is no event is None
        self._modules = {
            f"swarmtrack_firmware.{name}" for name in ("settings", "ports.ccm", "ports.stopwatch")
        }

    def add(self, site, seed=0):
        sink, *others = record(site, seed)
        nodes = [trace for trace in others if trace.role.endswith("Node")]
        for trace in (sink, *sorted(nodes, key=variety)[-NODES:]):
            path = self.folder / f"{len(self._paths)}.jsonl"
            with path.open("w") as file:
                trace.write(file)
            self._paths.append(path)
            self._modules.update(role_modules(trace.role, trace.settings))
            self._lines += events_of(trace, path, site.scheme, kind_names(find_scheme(site)))

    @property
    def events(self):
        return [event for event in self._lines if event]

    def time(self, form, copies=1):
        """Of each event: the pystones that it takes, and the bytes that it allocates with 64-bit words."""
        write_sources(self._modules, FORMS[form], self.folder / form)
        printed = run_micropython(
            "micropython",
            TIME_EVENTS,
            copies,
            *self._paths,
            path=[self.folder / form, ONBOARD],
            options=ROOMY,
        )
        return np.array(printed.split(), float).reshape(-1, 2)[[bool(line) for line in self._lines]].T


def measure(folder):
    """The events of all the runs, and for each form what each took in pystones."""
    replays = Replays(folder)
    for scenario, scheme, settings in RUNS:
        replays.add(load_site(scenario, SMALL | settings, scheme))
    return replays.events, {form: replays.time(form)[0] for form in FORMS}


def fit(counts, pystones):
    """Least squares with no negative price, in which a long handler may err more than a short one."""
    weights = 1 / np.sqrt(pystones + 1)
    return nnls(counts * weights[:, None], pystones * weights)[0]


def sort_of(event):
    """Which of the usual handlers it is, if any."""
    if event.is_sink:
        return "sink" if event.heard == "estimate" and event.did("net.link:Link.open") else None
    if event.did("net.reports:Reports.on_report"):
        return "relay" if event.sent else None
    if event.did("net.reports:Reports.report") and "health" not in event.sent:
        return "estimate" if event.sent else None
    if event.heard in QUESTIONS:
        return "question"
    if "ask" in event.sent:
        return "ask"
    if event.sent & ANSWERS:
        return "speak"
    if event.did("schemes.frugal.asking:Asker._take"):
        return "take"
    if event.did("schemes.frugal.sightings:Sightings.add"):
        return "call" if event.heard else None
    if event.heard in OVERHEARD and not event.sent:
        return "packet" if event.did("net.link:Link.open") else "unopened"
    return None


def handlers(events, counts, prices):
    """For each scheme, the network's and the scheme's share of its usual handlers and of its longest."""
    shares = np.column_stack([counts @ (prices * ~IS_SCHEME_WORK), counts @ (prices * IS_SCHEME_WORK)])
    sorts = np.array([sort_of(event) for event in events])
    schemes = np.array([event.scheme for event in events])

    def median(scheme, sort, otherwise=None):
        rows = shares[(schemes == scheme) & (sorts == sort)]
        return rows[np.argsort(rows.sum(1))[len(rows) // 2]] if len(rows) else otherwise

    packet, relay = median(USUAL_SCHEME, "packet"), median(USUAL_SCHEME, "relay")
    table = {}
    for scheme in dict.fromkeys(schemes.tolist()):
        longest = max(shares[schemes == scheme], key=sum)
        found = {
            "packet": packet,
            "relay": relay,
            "answer": median(scheme, "question", packet) + median(scheme, "speak"),
            "estimate": median(scheme, "estimate", longest),
            "longest": longest,
        }
        table[scheme] = {
            name: {"network": rounded(a), "scheme": rounded(b)} for name, (a, b) in found.items()
        }
    return table


def rounded(pystones):
    return float(f"{pystones:.3g}")


def show(form, events, unix, fitted):
    print(f"{form}: {len(events):,} events\n  {'':10}{'unix':>8}{'fitted':>8}{'counted':>8}  pystones")
    sorts = np.array([sort_of(event) if event.scheme == USUAL_SCHEME else None for event in events])
    for sort, counted in COUNTED_PYSTONES.items():
        measured, priced = (np.median(values[sorts == sort]) for values in (unix, fitted))
        board_ms = 1000 * priced / PYSTONES_PER_S
        print(f"  {sort:10}{measured:8.1f}{priced:8.1f}{counted:8.1f}  {board_ms:6.1f} ms on a board")
    schemes = np.array([event.scheme for event in events])
    for scheme in dict.fromkeys(schemes.tolist()):
        measured, priced = BOARD_OVER_UNIX * unix[schemes == scheme], fitted[schemes == scheme]
        error = np.abs(priced - measured).sum() / measured.sum()
        print(f"  {scheme:10} errs by {error:.0%}; longest {measured.max():.0f}, fitted {priced.max():.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help=f"save {TABLE.name}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        events, pystones = measure(Path(folder))
    counts = np.array([event.counts for event in events])
    if unused := [name for name, column in zip(NAMES, counts.T, strict=True) if not column.any()]:
        print(f"No run uses {', '.join(unused)}, so it costs nothing.")
    table = {}
    for form, unix in pystones.items():
        prices = fit(counts, BOARD_OVER_UNIX * unix)
        show(form, events, unix, counts @ prices)
        prices[: len(EVENTS)] += PORT_PYSTONES
        table[form] = {
            "prices": dict(zip(NAMES, map(rounded, prices), strict=True)),
            "handlers": handlers(events, counts, prices),
        }
    if options.write:
        TABLE.write_text(json.dumps(table, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
