"""Runs cases by seeds."""

import functools
import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from ..limits import MAX_SWEEP_RUNS
from ..schemes import find_scheme
from ..schemes.in_memory import scheme_name
from ..site import Site, load_layout, load_recording, load_site
from . import workers
from .cases import Case
from .results import Failure, Results
from .store import Store, measure_digest, site_digest

if TYPE_CHECKING:
    from ..run import Run

_OF_SINGLE_NODES = ("batteries.life_days.", "batteries.first_to_run_out.node")
_BY_KIND = ("energy_j.by_kind", "network.bytes_by_kind")
_LOG_LINES = 10  # in place of a progress bar

Measure = Callable[["Run"], Mapping[str, Any]]
Trial = Callable[[Site, int], Mapping[str, Any]]  # runs a site with a seed, and measures it


class _Task(NamedTuple):
    digest: str
    site: Site
    seed: int


def figures(run: "Run") -> dict[str, float | None]:
    """The summary's numbers, under dotted names such as `energy_j.tracking`; None where it lacks one."""
    found = {name: value for name, value in _numbers(run.summary) if not name.startswith(_OF_SINGLE_NODES)}
    # The summary leaves out a kind that was never sent, but a mean over seeds must count its zero.
    for table in _BY_KIND:
        for kind in run.air.kind_names:
            if not kind.startswith("kind-"):
                found.setdefault(f"{table}.{kind}", 0)
    return found


def sweep(
    cases: Iterable[Case],
    seeds: Iterable[int] = range(50),
    *,
    measure: Measure = figures,
    out: str | Path | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    progress: bool = False,
) -> Results:
    """Run each case with each seed, on `jobs` processes (all cores by default) or a Dask scheduler's workers.

    `measure` turns a run into JSON values or arrays. Runs kept in the folder `out` are not run again.
    """
    measured = measure_digest(measure) or uuid.uuid4().hex
    return run_cases(cases, seeds, functools.partial(_emulated, measure), measured, out, jobs, dask, progress)


def run_cases(
    cases: Iterable[Case],
    seeds: Iterable[int],
    trial: Trial,
    measured: str,
    out: str | Path | None,
    jobs: int | None,
    dask: str | None,
    progress: bool = False,
) -> Results:
    """`measured` is a digest of the trial, under which its results are kept."""
    cases, seeds = list(cases), list(map(int, seeds))
    if not 0 < len(cases) * len(seeds) <= MAX_SWEEP_RUNS:
        raise InputError(
            f"the sweep has {len(cases) * len(seeds):,} runs; it may have 1 to {MAX_SWEEP_RUNS:,}"
        )
    if min(seeds) < 0 or len(set(seeds)) < len(seeds):
        raise InputError("seeds must be distinct and not negative")
    sites = _checked_sites(cases)
    digests = [site_digest(site) for site in sites]
    site_of = dict(zip(digests, sites, strict=True))

    errors: dict[tuple[str, int], str] = {}
    with closing(Store(None if out is None else Path(out))) as store:
        texts = {digest: store.finished(digest + measured) for digest in site_of}
        # Seed by seed, so that an interrupted sweep has paired results for all its cases.
        tasks = [
            _Task(d, site, seed) for seed in seeds for d, site in site_of.items() if seed not in texts[d]
        ]
        with closing(_outcomes(tasks, trial, jobs, dask)) as outcomes:
            shown = _with_progress(outcomes, len(tasks), len(site_of) * len(seeds)) if progress else outcomes
            for task, outcome in shown:
                if isinstance(outcome, str):
                    store.keep(task.digest + measured, task.seed, outcome)
                    texts[task.digest][task.seed] = outcome
                else:
                    kind = "" if isinstance(outcome, InputError) else f"{type(outcome).__name__}: "
                    errors[task.digest, task.seed] = f"{kind}{outcome}"
    return Results(
        cases,
        seeds,
        [Path(site.scheme).stem for site in sites],
        [[texts[digest].get(seed, "{}") for seed in seeds] for digest in digests],
        [
            Failure(case, seed, errors[digest, seed])
            for case, digest in zip(cases, digests, strict=True)
            for seed in seeds
            if (digest, seed) in errors
        ],
    )


def _checked_sites(cases: list[Case]) -> list[Site]:
    """A mistake in any case stops the sweep before its first run."""
    schemes = {scheme: scheme_name(scheme) for scheme in {case.scheme for case in cases}}
    sites = [
        load_site(case.scenario, json.loads(_json(case.settings)), schemes[case.scheme]) for case in cases
    ]
    for site in sites:
        find_scheme(site)
    for site in {(site.nodes.file, site.recording): site for site in sites}.values():
        layout = load_layout(site)
        if site.recording:
            load_recording(site, layout)
    return sites


def _outcomes(
    tasks: list[_Task], trial: Trial, jobs: int | None, dask: str | None
) -> workers.Outcomes[_Task]:
    if dask is not None and tasks:
        return workers.on_dask(functools.partial(_run_elsewhere, trial), tasks, dask)
    if jobs is None:
        from joblib import cpu_count

        jobs = cpu_count()
    if min(jobs, len(tasks)) <= 1:
        return workers.in_process(functools.partial(_run, trial), tasks)
    return workers.on_cores(functools.partial(_run, trial), tasks, jobs)


def _with_progress(outcomes: Iterable[Any], left: int, total: int) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if left < total:
        console.print(f"Resuming: {total - left:,} of {total:,} runs are done.", highlight=False)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Running", total=total, completed=total - left)
        for done, outcome in enumerate(outcomes, total - left + 1):
            yield outcome
            bar.advance(task)
            if bar.disable and _LOG_LINES * done // total > _LOG_LINES * (done - 1) // total:
                console.print(f"{done:,} of {total:,} runs", highlight=False)


def _emulated(measure: Measure, site: Site, seed: int) -> Mapping[str, Any]:
    from ..run import emulate

    return measure(emulate(site, seed))


def _run(trial: Trial, task: _Task) -> str:
    return _json(trial(task.site, task.seed))


def _run_elsewhere(trial: Trial, task: _Task) -> str:
    if site_digest(task.site) != task.digest:
        raise InputError("a Dask worker has another version of swarmtrack or of the scenario's files")
    return _run(trial, task)


def _json(values: Mapping[str, Any]) -> str:
    return json.dumps(dict(values), separators=(",", ":"), default=_plain)


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value.tolist()


def _numbers(summary: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float | None]]:
    for name, value in summary.items():
        if isinstance(value, Mapping):
            yield from _numbers(value, f"{prefix}{name}.")
        elif isinstance(value, int | float | None):
            yield f"{prefix}{name}", value
