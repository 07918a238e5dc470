"""Knows by their content the files that 0.1.0 wrote, which no manifest lists.

The patterns spell out that version's formats, so they stay as they are when a format moves on.
"""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

# Files that one command wrote together are this close in time; a later one has been edited.
_WRITTEN_TOGETHER_S = 10
_HEAD_BYTES = 4096
_NUMBER = r"-?\d[\d.e+-]*"
_FLOAT = r"-?\d+(?:\.\d+|(?:\.\d+)?e[+-]\d+)"  # as Python prints it, so never a bare 7
_TRACK_HEADER = "time,target,x,y,vx,vy,sxx,sxy,syy"
_TRACK_ROW = rf"{_NUMBER},.+(,-?\d+\.\d{{4}}){{4}}(,{_NUMBER}){{3}}"
_TABLES = {  # the header, and every row
    "nodes.csv": ("node,x,y,z,heading_deg,bias,name,sensor", rf"\d+(,{_FLOAT}){{5}},.*"),
    "readings.csv": (r"time,node(,tag)?(,(range|bearing|energy|rssi))+", rf"{_FLOAT},\d+,.*"),
    "truth.csv": (r"time,x,y(,target)?", rf"{_FLOAT},{_FLOAT},{_FLOAT}(,.+)?"),
    "track.csv": (_TRACK_HEADER, _TRACK_ROW),
    "smoothed.csv": (_TRACK_HEADER, _TRACK_ROW),
    "air.csv": ("time,sender,to,kind,bytes,reach_m,receivers", r"-?\d+\.\d{6},.*"),
}


def is_of_run(path: Path) -> bool:
    summary_file = path.with_name("summary.json")
    summary = _run_summary(summary_file)
    if summary is None:
        return False
    if path.name == "report.png":  # drawn after the summary
        return _is_plot(path)
    if _is_later(path, summary_file):
        return False
    if path.name in _TABLES:
        rows = _count_rows(path, *_TABLES[path.name])
        return rows is not None and rows == summary.get(path.stem, rows)  # it counts nodes and readings
    if path.name == "scenario.toml":
        return bool(_dumped_site(path).get("seed") == summary["seed"])
    return path.name in ("summary.json", "serial.bin")


def _run_summary(path: Path) -> dict[str, Any] | None:
    try:
        summary: dict[str, Any] = json.loads(path.read_bytes())
        is_whole = {"scheme", "seed", "nodes", "readings", "energy_j", "network"} <= set(summary)
        return summary if is_whole and summary["version"] == "0.1.0" else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _dumped_site(path: Path) -> dict[str, Any]:
    """Its settings if it is laid out as a program does it, with no comment; else nothing."""
    try:
        text = path.read_text(encoding="utf-8")
        settings = tomllib.loads(text)
    except (OSError, ValueError):
        return {}
    return settings if tomli_w.dumps(settings) == text else {}


def _count_rows(path: Path, header: str, row: str) -> int | None:
    """None unless every line has its pattern."""
    count, is_row = 0, re.compile(f"(?:{row})\n").fullmatch
    with path.open(encoding="utf-8", errors="replace", newline="\n") as lines:
        if not re.fullmatch(f"(?:{header})\n", lines.readline(_HEAD_BYTES)):
            return None
        for line in lines:
            if not is_row(line):
                return None
            count += 1
    return count


def _is_later(path: Path, last_written: Path) -> bool:
    return path.stat().st_mtime > last_written.stat().st_mtime + _WRITTEN_TOGETHER_S


def _is_plot(path: Path) -> bool:
    return b"tEXtSoftware\0Matplotlib" in _head(path)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)
