"""Knows by their content the files that 0.1.0 wrote, which no manifest lists.

The patterns spell out that version's formats, so they stay as they are when a format moves on.
"""

import json
import re
import struct
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

# Files that one command wrote together are this close in time; a later one has been edited.
_WRITTEN_TOGETHER_S = 10
_HEAD_BYTES = 4096
_MAX_HEADER_CHARACTERS = 65_536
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
_UTC = r"\d{4}-\d\d-\d\dT[\d:.]{12}Z"
_EXPORTED_ROW = r'\{"time": [^,]+, "target": \d+, "x": .*, "syy": [^,]+, "utc": [^,]+\}'
_EXPORTS = (  # the first line, and every other
    (f"{_TRACK_HEADER},utc", f"{_TRACK_ROW},({_UTC})?"),
    (_EXPORTED_ROW, _EXPORTED_ROW),
    (
        r'\{"type": "FeatureCollection", "features": \[',
        rf'\{{"type": "Feature", "geometry": .*, "properties": {_EXPORTED_ROW}\}},?|\]\}}',
    ),
    (
        r'<\?xml version="1.0" encoding="UTF-8"\?>',
        (
            r'<gpx version="1.1" creator="swarmtrack" .*>|<trk><name>target \d+</name><trkseg>|'
            rf'<trkpt lat="{_NUMBER}" lon="{_NUMBER}">(<time>{_UTC}</time>)?</trkpt>|'
            r"</trkseg>(<trkseg>|</trk>)|</gpx>"
        ),
    ),
)
_STUDY_TABLES = {
    "runs.csv": (r"scenario,scheme,(.*,)?seed,error(,.*)?", r".*"),
    "summary.csv": (r"scenario,scheme,(.*,)?figure,runs,mean,low,high,ratio,ratio_low,ratio_high", r".*"),
    "tune.csv": ("theta1_m,theta2_m,rmse_m,energy_j,coverage", rf"({_NUMBER},){{2}}[^,]+,[^,]+,[^,]+"),
    "claims.md": (re.escape("| Claim | Paper | Ours (95% interval) | Reproduced | Cause |"), r"\| .* \|"),
    "table-4.md": (r"\|  \| .*CSIFP.* \|", r"\| (---|.+, paper|.+, ours) \| .* \|"),
}
_STUDY_PLOT_DENSITY = b"pHYs" + struct.pack(">II", 4331, 4331)  # 110 dots an inch, as dots a metre
# Only `check` draws a figure 15.6 inches wide: as PNG, SVG and PDF give it.
_SURVEY_WIDTHS = (b"IHDR" + struct.pack(">I", 1560), b' width="1123.2pt" ', b"/MediaBox [ 0 0 1123.2 ")
_MAX_SURVEY_BYTES = 1 << 26
_PCAP_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 250, 147)
_PCAP_TIMES_S = range(915_148_800, 978_307_200)  # 1999 and 2000: track time 0 is the start of 2000
_BUILD_MARKER = b"# Written by swarmtrack build. Every node's folder holds the site's key.\n*\n"


def is_export(path: Path) -> bool:
    return any(_count_rows(path, *patterns) is not None for patterns in _EXPORTS)


def is_pcap(path: Path) -> bool:
    header, found, packets = _head(path).partition(_PCAP_HEADER)
    is_in_time = not packets or int.from_bytes(packets[:4], "little") in _PCAP_TIMES_S
    return bool(found) and not header and is_in_time


def is_survey_picture(path: Path) -> bool:
    content = _head(path, _MAX_SURVEY_BYTES)
    return b"Matplotlib" in content and any(width in content for width in _SURVEY_WIDTHS)


def is_of_study(path: Path) -> bool:
    """Of `sweep`, `tune` or `reproduce`, whose files' names tell them apart."""
    if path.name in _STUDY_TABLES:
        return _count_rows(path, *_STUDY_TABLES[path.name]) is not None
    companion = path.with_name("runs.csv" if path.name == "sweep.png" else "runs.sqlite")
    return companion.exists() and _is_plot(path) and _STUDY_PLOT_DENSITY in _head(path)


def is_of_build(path: Path) -> bool:
    if path.name == ".gitignore":
        return _head(path) == _BUILD_MARKER
    node = next((folder for folder in path.parents if re.fullmatch(r"node-\d+", folder.name)), None)
    if node is None or not all((node / name).exists() for name in ("node.json", "site.key")):
        return False
    is_built = path.suffix == ".mpy" or path.name in ("main.py", "node.json", "site.key")
    return is_built and not _is_later(path, node / "site.key")


def is_of_calibration(path: Path) -> bool:
    site_file = path.with_name("site.toml")
    settings = _dumped_site(site_file)
    if "key_file" not in settings.get("hardware", {}) or "recording" not in settings:
        return False
    if path == site_file:
        nodes = path.with_name("nodes.csv")
        return nodes.exists() and not _is_later(path, nodes)
    if path.name not in _TABLES:  # a survey, which has always been listed
        return False
    return not _is_later(path, site_file) and _count_rows(path, *_TABLES[path.name]) is not None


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
        if not re.fullmatch(f"(?:{header})\n", lines.readline(_MAX_HEADER_CHARACTERS)):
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


def _head(path: Path, size: int = _HEAD_BYTES) -> bytes:
    with path.open("rb") as file:
        return file.read(size)
