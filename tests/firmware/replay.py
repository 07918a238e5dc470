"""Records each node's inputs and outputs in an emulated run, and replays them under MicroPython.

python -m tests.firmware.replay SCENARIO [--scheme NAME] [--seed N] [--set KEY=VALUE]... [--nodes N] [--wasm]
"""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from swarmtrack.boards.bundle import bundle
from swarmtrack.boards.node_files import role_modules
from swarmtrack.boards.strip import strip_viper
from swarmtrack.site import load_site
from swarmtrack_firmware.settings import Settings
from tests.firmware.checked import checked
from tests.toolchain import run_micropython

ONBOARD = Path(__file__).with_name("onboard")
FORMS = {
    "source": lambda source, name: source,
    "stripped": lambda source, name: strip_viper(source),
    "checked": checked,
}


@dataclass
class Trace:
    """One life of one node, from boot on."""

    role: str
    settings: dict
    key: bytes
    lines: list[str] = field(default_factory=list)
    sent: int = 0
    readings: int = 0

    def write(self, file) -> None:
        file.write(json.dumps([self.role, self.settings, self.key.hex()]) + "\n")
        file.writelines(self.lines)


def _written(value):
    if isinstance(value, list):
        return [_written(item) for item in value]
    return value.hex() if isinstance(value, bytes | bytearray) else value


class _RecordedBoard:
    def __init__(self, board, note) -> None:
        self._board = board
        self._note = note
        self._sent = 0
        self.now_ms = board.now_ms
        self.calls = []

    def send(self, packet, reach, restamp=None):
        """A restamping is an event of its own, which names its packet by number."""
        number = self._sent = self._sent + 1

        def noted(delay_ms):
            restamped = restamp(delay_ms)
            self._note("restamp", (number, delay_ms, restamped))
            return restamped

        self._board.send(packet, reach, restamp and noted)
        self.calls.append(["send", [_written(packet), reach], None])

    def __getattr__(self, name):
        member = getattr(self._board, name)
        if not callable(member):
            self.calls.append([name, [], member])
            return member

        def call(*arguments):
            result = getattr(self._board, name)(*arguments)
            self.calls.append([name, [_written(argument) for argument in arguments], _written(result)])
            return result

        setattr(self, name, call)
        return call


class _RecordedNode:
    def __init__(self, board, values, node_class, trace) -> None:
        self._board = _RecordedBoard(board, self._note)
        self._trace = trace
        self._node = node_class(self._board, Settings(values))
        self._note("create", ())

    def _note(self, method, arguments) -> None:
        board, trace = self._board, self._trace
        entry = [board.now_ms(), method, [_written(argument) for argument in arguments], board.calls]
        trace.lines.append(json.dumps(entry, separators=(",", ":")) + "\n")
        trace.sent += sum(call[0] == "send" for call in board.calls)
        trace.readings += method == "on_reading"
        board.calls = []

    def __getattr__(self, name):
        member = getattr(self._node, name)
        if name != "start" and not name.startswith("on_"):
            return member

        def handle(*arguments):
            member(*arguments)
            self._note(name, arguments)

        setattr(self, name, handle)
        return handle


class Recorder:
    """Pass `make_node` to `emulate`; `traces` then holds every node's, or those of the ids in `only`."""

    def __init__(self, only=None) -> None:
        self.traces: list[Trace] = []
        self._only = only

    def make_node(self, board, values, node_class):
        if self._only is not None and values["node"] not in self._only:
            return node_class(board, Settings(values))
        trace = Trace(f"{node_class.__module__}:{node_class.__name__}", values, board.cipher.key)
        self.traces.append(trace)
        return _RecordedNode(board, values, node_class, trace)


def record(site, seed=0, only=None) -> list[Trace]:
    from swarmtrack.run import emulate

    recorder = Recorder(only)
    emulate(site, seed, make_node=recorder.make_node)
    return recorder.traces


def busiest(traces: list[Trace], count: int) -> list[Trace]:
    """The nodes that sent most while they saw a target."""
    return sorted(traces, key=lambda trace: -trace.sent * min(trace.readings, 10))[:count]


def write_sources(modules, form: str, folder: Path) -> None:
    for place, source in bundle(modules).items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_text(FORMS[form](source.read_text(encoding="utf-8"), place), encoding="utf-8")


def replay(
    traces: list[Trace], interpreter: str = "micropython", form: str = "source", locked=()
) -> dict[str, str]:
    """Fails at the first output that differs. The checked form returns the values past 31 bits, by place.

    The methods in `locked`, as module:Class.method, must be called, and run with the heap locked.
    """
    modules = {module for trace in traces for module in role_modules(trace.role, trace.settings)}
    with tempfile.TemporaryDirectory() as temporary:
        code, path = Path(temporary, "code"), Path(temporary, "trace.jsonl")
        write_sources([*modules, "swarmtrack_firmware.settings", "swarmtrack_firmware.ports.ccm"], form, code)
        with path.open("w") as file:
            for trace in traces:
                trace.write(file)
        printed = run_micropython(interpreter, ONBOARD / "replay.py", path, *locked, path=[code, ONBOARD])
    result = json.loads(printed.splitlines()[-1])
    assert result["events"] == sum(len(trace.lines) for trace in traces)
    assert all(result["locked"].values()), result["locked"]
    return result["too_wide"]


def scenario_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("scenario")
    parser.add_argument("--scheme")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    return parser


def main() -> None:
    parser = scenario_parser("Replay a run under MicroPython, and check that no value passes 31 bits.")
    parser.add_argument("--nodes", type=int, help="only the sink and this many of the busiest nodes")
    parser.add_argument(
        "--wasm", action="store_true", help="check on the 31-bit build itself, which is slower"
    )
    options = parser.parse_args()
    traces = record(load_site(options.scenario, options.set, options.scheme), options.seed)
    if options.nodes:
        traces = [traces[0], *busiest(traces[1:], options.nodes)]
    replay(traces)
    print(f"{len(traces)} nodes gave the same output in {sum(len(trace.lines) for trace in traces)} events.")
    too_wide = replay(traces, "wasm" if options.wasm else "micropython", "checked")
    for place, value in sorted(too_wide.items()):
        print(f"{place}: {value}")
    sys.exit(
        f"Values pass 31 bits in {len(too_wide)} places." if too_wide else print("No value passes 31 bits.")
    )


if __name__ == "__main__":
    main()
