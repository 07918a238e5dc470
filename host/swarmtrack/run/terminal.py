"""What `emulate` shows while it runs, and when it has."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import compiled
from ..errors import InputError
from ..radios.profile import RADIOS
from ..site import Layout, Site
from ..site.earth import describe_place, frame_of
from ..site.places import checked_frame
from .emulation import emulate, may_run_compiled
from .result import Run
from .scoring import GOSPA_CUTOFF_M
from .summary import DAY_S, HOUR_S

SLOW_RUN_S = 20  # a few such runs repay compiling


def emulate_with_progress(site: Site, seed: int | None) -> Run:
    started_s = time.process_time()
    run = with_progress(lambda progress: emulate(site, seed, progress=progress))
    if time.process_time() - started_s > SLOW_RUN_S and may_run_compiled(site) and not compiled.is_ready():
        print("After `swarmtrack compile`, such a run goes several times as fast.", file=sys.stderr)
    return run


def with_progress(finish: Callable[[Callable[[float], None] | None], Run]) -> Run:
    if not sys.stderr.isatty():
        return finish(None)
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Emulating", total=1)
        return finish(lambda share: bar.update(task, completed=share))


def headline(summary: dict[str, Any]) -> str:
    size, unit = time_unit(summary["duration_s"])
    length = f"{summary['duration_s'] / size:.{7 if size == 1 else 4}g} {unit}"
    return f"{summary['scheme']} on {summary['nodes']:,} nodes for {length}, seed {summary['seed']}"


def time_unit(duration_s: float) -> tuple[int, str]:
    """The seconds and the name of the largest unit of which a span has at least two."""
    units = ((DAY_S, "days"), (HOUR_S, "hours"))
    return next((unit for unit in units if duration_s >= 2 * unit[0]), (1, "s"))


def accuracy(summary: dict[str, Any]) -> str:
    if summary.get("rmse_m") is None:
        count = summary["tracks"]
        return f"{count} track{'s' * (count != 1)}" if count else "no target was tracked"
    parts = [f"RMSE {_rounded(summary['rmse_m'])} m"]
    if summary.get("bound_m"):
        parts[0] += f" (bound {_rounded(summary['bound_m'], 2)} m)"
    parts.append(f"coverage {summary['coverage']:.0%}" + " for the worst target" * ("targets" in summary))
    # Beyond its cut-off GOSPA only counts the targets, and no switch of id is seen.
    if "targets" in summary and summary["rmse_m"] < GOSPA_CUTOFF_M:
        parts += [f"GOSPA {summary['gospa_m']:.3g} m", f"{summary['id_switches']} id switches"]
    return ", ".join(parts)


def room_accuracy(rooms: dict[str, Any]) -> str:
    parts = [f"right room {rooms['right']:.1%} of the time"]
    if rooms["false_changes_an_hour"] is not None:
        parts.append(f"{_rounded(rooms['false_changes_an_hour'], 2)} false changes an hour when still")
    if rooms["median_delay_s"] is not None:
        parts.append(f"median delay {rooms['median_delay_s']:g} s")
    return ", ".join(parts)


def _room_lines(rooms: dict[str, Any]) -> dict[str, str]:
    lines = {"rooms": room_accuracy(rooms)}
    if "strongest_node" in rooms:
        lines["beside"] = f"the strongest node's rule: {room_accuracy(rooms['strongest_node'])}"
    return lines


def has_real_batteries(summary: dict[str, Any]) -> bool:
    """Whether the radio profile is a board's, under which a battery's life means something."""
    return _has_real_radios(summary) and bool(summary["batteries"]["shortest_lives"])


def _has_real_radios(summary: dict[str, Any]) -> bool:
    batteries = summary["batteries"]
    return not RADIOS[batteries["profile"]].is_ideal and "shortest_lives" in batteries


def key_figures(summary: dict[str, Any]) -> str:
    """One line, for the top of the report."""
    if not _has_real_radios(summary):
        return f"{accuracy(summary)}, {summary['energy_j']['tracking']:.3g} J for the whole network"
    lives = summary["batteries"]["shortest_lives"].items()
    parts = ["nodes are on mains"] * (summary["batteries"]["on_mains"] == summary["nodes"])
    parts += [f"{role}s last {_rounded(life['days'])} days" for role, life in lives]
    return f"{', '.join(parts).capitalize()}; {accuracy(summary)}"


def describe(summary: dict[str, Any], folder: Path, place: str | None = None) -> str:
    lines = (
        summary_lines(summary) | ({"place": place} if place else {}) | {"report": str(folder / "report.png")}
    )
    return "\n".join([headline(summary), *(f"  {name:8} {text}" for name, text in lines.items())])


def summary_lines(summary: dict[str, Any]) -> dict[str, str]:
    network, batteries = summary["network"], summary["batteries"]
    lines = _room_lines(summary["rooms"]) if "rooms" in summary else {}
    lines |= _lives(batteries) if _has_real_radios(summary) else {}
    if summary["tracks"] or "rooms" not in summary:  # rooms alone give no track
        lines["track"] = accuracy(summary)
    lines["energy"] = _energy(summary)
    if batteries.get("ran_out"):
        first = batteries["first_to_run_out"]
        lines["battery"] = (
            f"{batteries['ran_out']} ran out, node {first['node']} first, at {first['at_s']:.0f} s"
        )
    lines["radio"] = f"{network['packets']:,} packets, {network['bytes']:,} bytes"
    if network["reports"]:
        lines["radio"] += f", {network['delivery_ratio']:.1%} of {network['reports']:,} reports delivered"
    if network["resent_share"]:
        lines["radio"] += f", {network['resent_share']:.1%} sent again"
    if busiest := summary["busiest_processor"]:
        lines["load"] = "the busiest board, node {node}, computes for {share:.1%} of the time".format_map(
            busiest
        )
    if outside := summary["nodes"] - network["joined"]:
        lines["network"] = (
            f"{outside:,} of {summary['nodes']:,} nodes had not joined by time 0; "
            "`swarmtrack check` names those out of the radio's reach"
        )
    if update := summary.get("update"):
        took = "; it has not reached them all" if update["seconds"] is None else " after {seconds:.0f} s"
        lines["update"] = ("{done} of {nodes} boards run it" + took).format_map(update)
        if not update["nodes"]:
            lines["update"] = "it changes no board"
    if "warning" in summary:
        lines["warning"] = summary["warning"]
    return lines


def place_of(layout: Layout) -> str | None:
    """Where the sink is on Earth, since only a person can tell that a zone is wrong."""
    if frame_of(layout.map) is None:
        return None
    try:
        frame = checked_frame(layout.map, layout.xy_m, "an export in degrees")
    except InputError as error:
        return str(error)
    return f"the sink is at {describe_place(frame.to_earth(layout.xy_m[:1])[0])}"


def _lives(batteries: dict[str, Any]) -> dict[str, str]:
    lines = {
        f"{role}s": f"batteries last {_rounded(life['days'])} days: {role} {life['name']} runs out first, "
        f"and the median after {_rounded(life['median_days'])}"
        for role, life in batteries["shortest_lives"].items()
    }
    if on_mains := batteries["on_mains"]:
        others = lines.pop("nodes", None)
        return {"nodes": f"{others}; {on_mains:,} on mains" if others else "on mains"} | lines
    return lines


def _energy(summary: dict[str, Any]) -> str:
    if not _has_real_radios(summary):
        return "{tracking:.3g} J tracking, {setup:.3g} J set-up (first-order model)".format_map(
            summary["energy_j"]
        )
    batteries = summary["batteries"]
    return (
        f"{_rounded(batteries['tracking_j'])} J tracking, "
        f"with radios on {batteries['radio_on_share']:.2%} of the time ({batteries['profile']})"
    )


def _rounded(value: float, digits: int = 3) -> str:
    """To so many digits, without an exponent."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"
