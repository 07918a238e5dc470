"""Battery mode beside radios that are always on: the shortest lives, and what sleep costs the track."""

import numpy as np

from swarmtrack.run import Emulation, emulate
from swarmtrack.site import load_site
from swarmtrack.studies import pooled_rmse
from swarmtrack_protocol.serial import frames
from tests.benchmarks.bench_profiles import PASTURE
from tests.benchmarks.seeded import line, main

DAY_S = 86_400
HOUR_S = 3600
HERD_S = 6 * HOUR_S
SEASON_DAYS = 10  # raise it for a whole one: a day takes about two minutes
OUTAGE_DAYS = 3


def summaries(scenario, changes, seeds):
    return [emulate(load_site(scenario, changes), seed).summary for seed in seeds]


def rmse_m(runs):
    return pooled_rmse([run["rmse_m"] for run in runs], [run["rows"] for run in runs]).value


def lives_days(runs, boards):
    """Of each run, the shortest among those boards."""
    return [min(run["batteries"]["life_days"][str(board)] for board in boards) for run in runs]


def compare(label, scenario, changes, seeds):
    """Returns the runs in battery mode."""
    site = load_site(scenario, changes)
    asleep, awake, lossy = (
        summaries(scenario, [*changes, f"radio.battery_mode={mode}", f"radio.loss={loss}"], seeds)
        for mode, loss in (("true", 0), ("false", 0), ("true", 0.1))
    )
    tags = [tag.id for tag in site.tag_boards]
    nodes = [board for board in asleep[0]["batteries"]["life_days"] if int(board) not in tags]
    for name, boards in (("node", nodes), ("tag", tags)):
        if boards:
            days, awake_days, lossy_days = (lives_days(runs, boards) for runs in (asleep, awake, lossy))
            others = f"always on {np.mean(awake_days):.1f}; with 10% loss {np.mean(lossy_days):.1f}"
            line(f"{label}: first {name} to die", f"{np.mean(days):.1f} days (least {min(days):.1f})", others)
    line(f"{label}: RMSE", f"{rmse_m(asleep):.3f} m", f"{rmse_m(asleep) / rmse_m(awake):.2f} of always on")
    line(f"{label}: RMSE with 10% loss", f"{rmse_m(lossy):.3f} m")
    coverage, awake_coverage = (np.mean([run["coverage"] for run in runs]) for runs in (asleep, awake))
    line(f"{label}: coverage", f"{coverage:.1%}", f"always on {awake_coverage:.1%}")
    return asleep


def pasture(seeds, _):
    """16 nodes on 20 kJ at a period of 10 s, with one target always there"""
    for radio in ("espnow", "lora"):
        compare(radio, "walk", [*PASTURE, f"radio.profile={radio}"], seeds)


def walk(seeds, _):
    """`walk`"""
    runs = compare("espnow", "walk", ["radio.profile=espnow"], seeds)
    line("espnow: radios on", f"{np.mean([run['batteries']['radio_on_share'] for run in runs]):.1%}")
    setups_j = [run["energy_j"]["setup"] for run in summaries("walk", [], seeds)]
    line("first-order: set-up", f"{np.mean(setups_j):.3f} J (most {max(setups_j):.3f})")


def herd(seeds, _):
    """Six hours of `herd`, on the first two seeds"""
    runs = compare("frugal", "herd", [f"target.duration_s={HERD_S}"], seeds[:2])
    least = min(tag["coverage"] for run in runs for tag in run["targets"].values())
    line("frugal: least coverage of a tag", f"{least:.1%}")


def season(seeds, _):
    """A season of `herd`, in which the busiest relay dies and the gateway is away for three days"""
    outage = {"at_s": 2 * DAY_S, "for_s": OUTAGE_DAYS * DAY_S}
    site = load_site("herd", {"target.duration_s": SEASON_DAYS * DAY_S, "faults.serial_outages": [outage]})
    emulation = Emulation(site, seeds[0])
    network = emulation.network
    airtime_s = network.medium.profile.airtime_s
    recent, busiest_s, reports = (
        {board.id: [] for board in network.boards},
        [0.0],
        {"sink": 0, "gateway": set()},
    )

    def note_airtime(time_s, sender, packet, *_):
        sent = recent[sender.id]
        sent.append((time_s, airtime_s(len(packet))))
        while sent[0][0] + sent[0][1] < time_s - HOUR_S:
            del sent[0]
        busiest_s[0] = max(busiest_s[0], sum(length_s for _, length_s in sent))

    network.medium.observers.append(note_airtime)
    emulation.advance(emulation.start_s + 1)
    sink, feed = network.boards[0].node, emulation.gateway.feed
    deliver = sink.deliver

    def count_at_sink(kind, payload):
        reports["sink"] += 1
        deliver(kind, payload)

    def count_at_gateway(data):
        update = feed(data)
        reports["gateway"].update(frame.sequence for frame in update.frames if frame.type == frames.REPORT)
        return update

    sink.deliver, emulation.gateway.feed = count_at_sink, count_at_gateway
    emulation.advance(DAY_S)
    relay = max(network.nodes, key=lambda board: board.node.beacons.children)
    network.cut_power(relay)
    summary = emulation.finish().summary

    nodes = [board.id for board in network.nodes if board is not relay]
    line(f"{SEASON_DAYS} days: first node to die", f"{lives_days([summary], nodes)[0]:.0f} days")
    line("first tag to die", f"{lives_days([summary], [board.id for board in network.tags])[0]:.0f} days")
    line("least coverage of a tag", f"{min(tag['coverage'] for tag in summary['targets'].values()):.1%}")
    line("reports that reached the sink", f"{summary['network']['delivery_ratio']:.2%}")
    line("of those, lost", f"{reports['sink'] - len(reports['gateway'])} of {reports['sink']}")
    line("the most that a board sent in an hour", f"{busiest_s[0] / HOUR_S:.2%}")
    assert reports["sink"] == len(reports["gateway"]) and busiest_s[0] <= site.radio.duty_cycle * HOUR_S


if __name__ == "__main__":
    main(__doc__, [pasture, walk, herd, season], last_seed=9)
