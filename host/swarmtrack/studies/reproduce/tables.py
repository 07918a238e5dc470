"""The findings as text, Markdown and CSV. Every figure comes with its seeds."""

import csv
import io
from collections.abc import Iterable, Sequence

from ..intervals import show
from .claims import Finding, Settled
from .terms import COLUMNS
from .verdicts import Verdict

TOO_FEW = "too few seeds"
TERMS_NOTE = (
    "In the paper's terms the network is ideal, only the paper's own messages are paid for, and filters "
    "start as it says, from knowledge that no node has. On a real network every byte on every hop is paid "
    "for. Brackets hold 95% intervals."
)


def show_seeds(seeds: range) -> str:
    if not seeds:
        return ""
    return f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]}-{seeds[-1]}"


def show_finding(finding: Finding) -> str:
    return f"{finding.verdict or TOO_FEW}: {show(finding.interval)}, {show_seeds(finding.seeds)}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def claim_rows(settled: Iterable[Settled]) -> list[list[str]]:
    """The first is the header."""
    return [["Claim", "Published", *(terms.name for terms in COLUMNS), "Experiments"]] + [
        [
            claim.text,
            str(claim.expected),
            show_finding(papers),
            show_finding(real),
            " ".join(f"{tried.change}, it {_outcome(found)}." for tried, found in experiments),
        ]
        for claim, papers, real, experiments in settled
    ]


def _outcome(finding: Finding) -> str:
    words = {None: "is undecided", Verdict.CONTRADICTED: "does not return", Verdict.BETTER: "is bettered"}
    return f"{words.get(finding.verdict, 'returns')}: {show(finding.interval)}, {show_seeds(finding.seeds)}"


def claims_markdown(settled: Sequence[Settled]) -> str:
    header, *rows = claim_rows(settled)
    return f"{TERMS_NOTE}\n\n{markdown(header, rows)}"


def claims_csv(settled: Sequence[Settled]) -> str:
    header = (
        "claim",
        "published",
        "terms",
        "change",
        "value",
        "low",
        "high",
        "first_seed",
        "seeds",
        "verdict",
    )
    rows = [
        (claim.text, claim.expected, terms.name, change, *interval, seeds[0], len(seeds), verdict or TOO_FEW)
        for claim, papers, real, experiments in settled
        for terms, change, (interval, seeds, verdict) in [
            (COLUMNS[0], "", papers),
            (COLUMNS[1], "", real),
            *((tried.terms, tried.change, found) for tried, found in experiments),
        ]
    ]
    return as_csv(header, rows)


def tally(settled: Sequence[Settled]) -> str:
    sentences = []
    columns = [each.in_papers_terms for each in settled], [each.on_real_network for each in settled]
    for terms, findings in zip(COLUMNS, columns, strict=True):
        verdicts = [finding.verdict for finding in findings]
        counts = [
            f"{verdict or TOO_FEW} {verdicts.count(verdict)}"
            for verdict in (*Verdict, None)
            if verdict in verdicts
        ]
        sentences.append(f"{terms.name}: {', '.join(counts)}.")
    return "\n".join(sentences)
