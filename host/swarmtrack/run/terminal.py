"""What `emulate` shows while it runs, and when it has."""

import sys
from pathlib import Path
from typing import Any

from ..radios.profile import RADIOS
from ..site import Site
from .emulation import emulate
from .result import Run
from .summary import DAY_S


def emulate_with_progress(site: Site, seed: int | None) -> Run:
    if not sys.stderr.isatty():
        return emulate(site, seed)
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Emulating", total=1)
        return emulate(site, seed, progress=lambda share: bar.update(task, completed=share))


def headline(summary: dict[str, Any]) -> str:
    return "{scheme} on {nodes:,} nodes for {duration_s:.7g} s, seed {seed}".format_map(summary)


def accuracy(summary: dict[str, Any]) -> str:
    if summary.get("rmse_m") is None:
        count = summary["tracks"]
        return f"{count} track{'s' * (count != 1)}" if count else "no target was tracked"
    parts = [f"RMSE {summary['rmse_m']:.3g} m"]
    if summary.get("bound_m"):
        parts[0] += f" (bound {summary['bound_m']:.2g} m)"
    parts.append(f"coverage {summary['coverage']:.0%}")
    if "targets" in summary:
        parts += [f"GOSPA {summary['gospa_m']:.3g} m", f"{summary['id_switches']} id switches"]
    return ", ".join(parts)


def describe(summary: dict[str, Any], folder: Path) -> str:
    energy_j, network, batteries = summary["energy_j"], summary["network"], summary["batteries"]
    lines = {
        "track": accuracy(summary),
        "energy": "{tracking:.3g} J tracking, {setup:.3g} J set-up (first-order model)".format_map(energy_j),
        "radio": f"{network['packets']:,} packets, {network['bytes']:,} bytes",
    }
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
    if batteries.get("ran_out"):
        first = batteries["first_to_run_out"]
        lines["battery"] = (
            f"{batteries['ran_out']} ran out, node {first['node']} first, at {first['at_s']:.0f} s"
        )
    elif not RADIOS[batteries["profile"]].is_ideal and (first := batteries.get("first_to_run_out")):
        lines["battery"] = (
            f"node {first['node']} runs out first, after {first['at_s'] / DAY_S:.3g} days; "
            f"radios on {batteries['radio_on_share']:.2%} of the time ({batteries['profile']})"
        )
    if "warning" in summary:
        lines["warning"] = summary["warning"]
    lines["report"] = str(folder / "report.png")
    return "\n".join([headline(summary), *(f"  {name:8} {text}" for name, text in lines.items())])
