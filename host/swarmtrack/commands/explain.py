"""`swarmtrack explain`."""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    run: Annotated[Path, typer.Argument(help="A folder that `emulate` wrote.")],
    nodes: Annotated[
        list[str] | None,
        typer.Option("--node", metavar="NODE", help="Only this node, by id or name; repeatable."),
    ] = None,
    from_s: Annotated[
        float | None, typer.Option("--from", metavar="S", help="From this time; the network forms before 0.")
    ] = None,
    until_s: Annotated[float | None, typer.Option("--to", metavar="S", help="Up to this time.")] = None,
    pcap: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the packets as pcap, and list nothing.")
    ] = None,
) -> None:
    """List the decoded packets, readings and role changes of an emulated run."""
    from ..errors import InputError
    from ..explain.history import History, Packet
    from ..explain.listing import concerning, lines
    from ..explain.pcap import write_pcap
    from ..run.network_faults import find_board
    from ..run.outputs import RUN_FILES
    from ..writing import Output, unlisted

    span_s = (-math.inf if from_s is None else from_s, math.inf if until_s is None else until_s)
    if not span_s[0] <= span_s[1]:
        raise InputError("--from must not be later than --to")
    output = None
    if pcap is not None:
        inputs = [run / name for name in RUN_FILES if (run / name).exists()]
        output = Output.file("explain", pcap, unlisted.is_pcap, inputs=inputs)
        output.check()
    history = History(run, *span_s)
    network, layout = history.emulation.network, history.emulation.layout
    chosen = {find_board(network, layout, node, "--node").id for node in nodes or ()}
    if output is None:
        sys.stdout.writelines(f"{line}\n" for line in lines(history, chosen))
        return
    packets = [entry for entry in concerning(history, chosen) if isinstance(entry, Packet)]
    with output.replacing_file() as staged:
        write_pcap(staged, packets)
    typer.echo(f"Wrote {len(packets):,} packets to {pcap}")
