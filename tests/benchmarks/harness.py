"""Times rivals on the same work, in turn within one run, and prints ratios with their spread."""

import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence


def cpu_s() -> float:
    """Of this process and of its finished children, so that other load on the machine counts little."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], object], items: int = 1) -> Callable[[], float]:
    """A measure: the CPU seconds that `work` takes for each of its items."""

    def measure() -> float:
        before_s = cpu_s()
        work()
        return (cpu_s() - before_s) / items

    return measure


def process(*command: object) -> Callable[[], float]:
    """A measure: the CPU seconds of a whole process."""
    return timed(
        lambda: subprocess.run([str(part) for part in command], check=True, stdout=subprocess.DEVNULL)
    )


def alternate(measures: Mapping[str, Callable[[], float]], rounds: int = 5, warm_up: bool = True) -> dict:
    """Each measure's results by name, taken in turn so that all meet the same conditions."""
    for measure in measures.values() if warm_up else ():
        measure()
    results = {name: [] for name in measures}
    for _ in range(rounds):
        for name, measure in measures.items():
            results[name].append(measure())
    return results


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [above / below for above, below in zip(numerators, denominators, strict=True)]


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median, then the least and the greatest."""

    def short(value: float) -> str:
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"

    return f"{short(statistics.median(values))}{unit} ({short(min(values))}-{short(max(values))})"


def show(label: str, values: Sequence[float], unit: str = "", note: str = "") -> None:
    print(f"{label:58} {spread(values, unit):32} {note}".rstrip(), flush=True)
