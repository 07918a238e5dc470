"""The figures of `frugal` in docs/results.md.

python -m tests.benchmarks.bench_frugal [--seeds FIRST LAST] [--only PART]... [--keep FOLDER] [--jobs N]
"""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np

from swarmtrack.run import emulate
from swarmtrack.run.emulation import plain_node
from swarmtrack.site import load_site
from swarmtrack.studies import Case, pooled_rmse, ratio_interval
from swarmtrack.studies.intervals import show
from swarmtrack_firmware.filters.gaussian_sum import GaussianSum
from swarmtrack_firmware.filters.hypothesis import COST, ROW
from swarmtrack_firmware.filters.mixture import Mixture
from swarmtrack_firmware.schemes.frugal.reporting import Reporter
from tests.benchmarks.seeded import ENERGY, line, main, run

RECORDINGS = Path(__file__).parents[3] / "shared" / "recordings"
REFERENCES_M = {"woods": 0.048, "woods-bearing": 0.086, "labyrinth": 0.165, "office-rssi": 2.63}
FRONTIER = {
    "walk": ([0.5, 1, 2], ["ctci", "tcat", "dcttp", "central"]),
    "csifp": ([1.5, 3, 6], ["csifp", "csip1", "csip2", "csip3", "central"]),
}


def scenarios(seeds, options):
    """The built-in scenarios"""
    names = ["ctci", "walk", "csifp", "turns"]
    results = run([Case(name, "frugal") for name in names], seeds, options)
    for case, name in enumerate(names):
        rmse_m, bound_m, rows, inside, coverage, largest_m = (
            results.values(figure)[case]
            for figure in ("rmse_m", "bound_m", "rows", "inside_95", "coverage", "max_error_m")
        )
        line(f"{name}: pooled RMSE (m)", show(results.interval("pooled_rmse_m", case)))
        line(f"{name}: smoothed", show(pooled_rmse(results.values("smoothed_rmse_m")[case], rows)))
        line(f"{name}: median RMSE ÷ bound", f"{np.median(rmse_m / bound_m):.2f}", "at most 1.6; aim 1.25")
        line(f"{name}: coverage", f"{coverage.mean():.2%}", "at least 99%")
        line(
            f"{name}: inside the 95% ellipse", f"{np.average(inside, weights=rows):.1%}", "90-99%; aim 93-97%"
        )
        line(f"{name}: energy (J)", show(results.interval(ENERGY, case)))
        line(f"{name}: largest error, 95th percentile (m)", f"{np.percentile(largest_m, 95):.2f}")


def papers(seeds, options):
    """Against the papers' schemes, in the same worlds"""
    for scenario, scheme in (("walk", "ctci"), ("csifp", "csifp")):
        results = run([Case(scenario, "frugal"), Case(scenario, scheme)], seeds, options)
        line(f"{scheme} on {scenario}: pooled RMSE (m)", show(results.interval("pooled_rmse_m", 1)))
        line(f"energy ÷ {scheme}'s", show(ratio_interval(*results.values(ENERGY))), "at most 0.5; aim 0.25")


def idle(seeds, options):
    """An hour of csifp's site with no target"""
    results = run([Case("csifp", "frugal", {"target": {"count": 0, "duration_s": 3600}})], seeds, options)
    line("energy (J)", show(results.interval(ENERGY, 0)), "at most 0.5; aim 0.2")


def recordings(seeds, options):
    """Real recordings, where they are at hand"""
    for name, reference_m in REFERENCES_M.items():
        if (RECORDINGS / name).is_dir():
            summary = emulate(load_site(RECORDINGS / name / "scenario.toml", scheme="frugal")).summary
            text = f"{summary['rmse_m']:.3f} m = {summary['rmse_m'] / reference_m:.2f} × reference"
            line(name, text, f"coverage {summary['coverage']:.1%}, inside {summary['inside_95']:.1%}")


def mixed(seeds, options):
    """100 bearing nodes on walk's field, 100 range nodes, and both"""
    places_m = np.random.default_rng(0).uniform(0, 100, (200, 2)).round(2)
    rows = [f"{index + 1},{x},{y},{'ranger' * (index % 2)}" for index, (x, y) in enumerate(places_m)]
    sensors = {
        "sensor": {"kind": "bearing", "reach_m": 25, "detection": 1, "bearing_sigma_deg": 2},
        "sensors.ranger": {"kind": "range", "reach_m": 25, "detection": 1, "range_sigma_m": 0.5},
        "radio.range_m": 25,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, chosen in {"bearing": rows[::2], "range": rows[1::2], "both": rows}.items():
            path = Path(folder, f"{name}.csv")
            path.write_text("\n".join(["node,x,y,sensor", *chosen]))
            nodes = {"nodes": {"file": str(path), "sink_m": [50, 50], "field_m": [100, 100]}}
            results = run([Case("walk", "frugal", sensors | nodes)], seeds, options)
            line(f"{name}: pooled RMSE (m)", show(results.interval("pooled_rmse_m", 0)))


def _summary_only(self, belief):
    return belief[:ROW]


def _even(settle):
    def even(self):
        total = settle(self)
        for hypothesis in self.hypotheses:
            hypothesis[COST] = 0
        settle(self)
        return total

    return even


def ideas(seeds, options):
    """Each idea taken out in turn: pooled RMSE and energy on the first 12 seeds"""
    changes = {
        "nothing": {},
        "rivals at a handover": {"patch": (GaussianSum, "handed", _summary_only)},
        "the hypotheses' weights": {"patch": (Mixture, "settle", _even(Mixture.settle))},
        "silence as evidence": {"sensor": {"detection": None}},
        "choosing whom to ask": {"tuning": {"least_heard": 21}},
        "reporting only news": {"patch": (Reporter, "is_news", lambda *_: True)},
        "unacknowledged reports": {"tuning": {"careful_periods": 1}},
    }
    for idea, change in changes.items():
        cells = []
        for scenario in ("ctci", "turns", "csifp"):
            site = load_site(scenario, scheme="frugal")
            site = site.model_copy(update={"sensor": site.sensor.model_copy(update=change.get("sensor"))})

            def make_node(board, values, node_class, tuning=change.get("tuning", {})):  # noqa: B008
                return plain_node(board, values | {"tuning": values["tuning"] | tuning}, node_class)

            with mock.patch.object(*change["patch"]) if "patch" in change else nullcontext():
                runs = [emulate(site, seed, make_node=make_node).summary for seed in seeds[:12]]
            rmse_m = pooled_rmse([one["rmse_m"] for one in runs], [one["rows"] for one in runs]).value
            energy_j = np.mean([one["energy_j"]["tracking"] for one in runs])
            cells.append(f"{scenario} {rmse_m:.3f} m, {1000 * energy_j:.0f} mJ")
        line(f"without {idea}", "; ".join(cells))


def frontier(seeds, options):
    """Error against energy on the first 10 seeds, drawn to runs/frontier.png"""
    from matplotlib.figure import Figure

    figure = Figure((11, 4.2), layout="constrained")
    for axes, (scenario, (accuracies_m, others)) in zip(figure.subplots(1, 2), FRONTIER.items(), strict=True):
        cases = [Case(scenario, "frugal", label="frugal")]
        cases += [Case(scenario, "frugal", {"tracking.accuracy_m": m}, f"{m} m") for m in accuracies_m]
        cases += [Case(scenario, scheme, label=scheme) for scheme in others]
        results = run(cases, seeds[:10], options)
        points = np.array(
            [
                [results.interval(name, case).value for name in (ENERGY, "pooled_rmse_m")]
                for case in range(len(cases))
            ]
        )
        ours = len(accuracies_m) + 1
        axes.plot(*points[:ours].T, "o-", label="frugal, by tracking.accuracy_m")
        axes.plot(*points[ours:].T, "s", color="grey", label="other schemes")
        axes.axhline(
            np.sqrt(np.mean(results.values("bound_m")[0] ** 2)), linestyle=":", label="Cramér-Rao bound"
        )
        for case, point in zip(cases, points, strict=True):
            offset = (-20, -14) if case.label in ("central", "tcat") else (5, 4)  # each has a close neighbour
            axes.annotate(case.label, point, xytext=offset, textcoords="offset points")
            line(f"{scenario}: {case.label}", f"{point[1]:.3f} m, {1000 * point[0]:.0f} mJ")
        axes.set(
            title=scenario, xscale="log", yscale="log", xlabel="tracking energy (J)", ylabel="pooled RMSE (m)"
        )
        axes.margins(0.12)
        for axis in (axes.xaxis, axes.yaxis):
            axis.get_major_locator().set_params(subs=(1, 2, 5))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
        axes.legend(frameon=False)
    Path("runs").mkdir(exist_ok=True)
    figure.savefig("runs/frontier.png", dpi=100)


if __name__ == "__main__":
    main(__doc__, [scenarios, papers, idle, recordings, mixed, frontier, ideas])
