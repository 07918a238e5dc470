import re
from pathlib import Path

import numpy as np
import pytest

from swarmtrack.errors import InputError
from swarmtrack.schemes import built_in_schemes, find_scheme, scheme_named
from swarmtrack.site import dump_site, load_layout, load_site, write_nodes
from swarmtrack.site.loader import built_in_scenarios
from swarmtrack.site.mistakes import all_keys
from swarmtrack.wire.format import WireFormat

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("range_m = 20", "rang_m = 20", "line 9: radio.rang_m: unknown key; did you mean 'range_m'?"),
        ("[radio]", "[Radio]", "line 8: Radio: unknown key; did you mean 'radio'?"),
        (
            "[radio]",
            "[radio]\nseed = 1",
            "line 9: radio.seed: unknown key; it belongs above the first [table]",
        ),
        ("[radio]", "", "line 9: nodes.range_m: unknown key; it belongs under [radio]"),
        ("range_m = 20", "", "line 8: radio.range_m: is missing"),
        ("range_m = 20", "range_m = nan", "line 9: radio.range_m: should be a finite number, not nan"),
        ("range_m = 20", "range_m = -1", "line 9: radio.range_m: should be greater than or equal to 0.1"),
        ("range_m = 20", "range_m = 2,5", "line 9: not valid TOML"),
        ("sink_m = [10, 10]", "sink_m = [10]", "line 6: nodes.sink_m: has too few numbers"),
        ("count = 9", "count = 10001", "line 4: nodes.count: should be less than or equal to 10000"),
        ("count = 9", "", "line 3: nodes: give either file, or count and field_m"),
        ("range_sigma_m = 0.5", "", "line 11: sensor: kind 'range-bearing' also needs range_sigma_m"),
        ("period_s = 1.0", "period_s = 0.3333", "line 1: period_s: must be a whole number of milliseconds"),
        ("period_s = 1.0", "period_s = 1\nversion = 3", "line 2: version: should be 1 or 2, not 3"),
        (
            "[target]",
            "[[masks]]\ncentre_m = [1, 1]\nradius_m = 1\n[[masks]]\nradius = 1\n[target]",
            "line 24",
        ),
        (
            "[motion]",
            "[sensors.ear]\nrech_m = 1\n[motion]",
            "sensors.ear.rech_m: unknown key; did you mean 're",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(small_site, old, new, message):
    small_site.write_text(small_site.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"site.toml, .*{re.escape(message)}"):
        load_site(small_site)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("radio.los=0.1", "--set radio.los: unknown key; did you mean 'loss'?"),
        ("raido.loss=0.1", "--set raido.loss: raido: unknown key; did you mean 'radio'?"),
        ("radio.loss=lots", "--set radio.loss: should be a valid number"),
        ("radio.loss", "--set radio.loss: write section.key=value"),
        ("period_s.x=1", "--set period_s.x: period_s has no part 'x'"),
    ],
)
def test_a_wrong_override_is_blamed_and_not_the_file(override, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_site("walk", [override])


def test_overrides_take_numbers_lists_bare_words_and_nothing():
    changes = [
        "radio.loss=0.1",
        "nodes.field_m=[7,8]",
        "nodes.sink_m.0=3",
        "radio.profile=lora",
        "sensor.detection=",
    ]
    site = load_site("walk", changes, "tcat")
    assert (site.radio.loss, site.nodes.field_m, site.nodes.sink_m) == (0.1, (7, 8), (3, 50))
    assert (site.radio.profile, site.sensor.detection, site.scheme) == ("lora", None, "tcat")


def test_file_names_are_relative_to_where_they_were_written(small_site, monkeypatch):
    small_site.write_text(f'scheme = "own.py"\n{small_site.read_text()}[recording]\nreadings = "r.csv"\n')
    (elsewhere := small_site.parent / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    site = load_site(small_site, ["nodes.file=n.csv"])
    assert site.recording.readings == small_site.with_name("r.csv")
    assert site.scheme == str(small_site.with_name("own.py"))
    assert site.hardware.key_file == small_site.with_name("site.key")
    assert (site.nodes.file, site.nodes.count) == (elsewhere / "n.csv", None)


def test_a_file_from_windows_reads_the_same(small_site):
    clean = load_site(small_site)
    small_site.write_bytes(b"\xef\xbb\xbf" + small_site.read_bytes().replace(b"\n", b" \r\n"))
    assert load_site(small_site) == clean


@pytest.mark.parametrize("name", built_in_scenarios())
def test_a_saved_site_is_the_same_site(name, tmp_path):
    site = load_site(name)
    layout = load_layout(site, 7)
    write_nodes(site, layout, tmp_path / "nodes.csv")
    (tmp_path / "saved.toml").write_text(dump_site(site, {"nodes.file": "nodes.csv"}))
    saved = load_site(tmp_path / "saved.toml")
    again = load_layout(saved)
    assert saved.model_dump(exclude={"nodes", "hardware"}) == site.model_dump(exclude={"nodes", "hardware"})
    assert np.array_equal(again.xy_m, layout.xy_m)
    assert WireFormat.of(saved, again) == WireFormat.of(site, layout)
    assert WireFormat.of(saved, again).fingerprint == WireFormat.of(site, layout).fingerprint < 1 << 30


def test_the_layout_depends_on_the_seed_and_not_on_the_scheme():
    first, same, other = (
        load_layout(load_site("walk", scheme=scheme), seed).xy_m
        for scheme, seed in [("ctci", 1), ("tcat", 1), ("ctci", 2)]
    )
    assert np.array_equal(first, same) and not np.array_equal(first, other)


def test_the_fingerprint_changes_only_with_what_the_gateway_must_agree_on():
    def of(*overrides):
        site = load_site("walk", overrides)
        return WireFormat.of(site, load_layout(site)).fingerprint

    assert len({of(), of("scheme=ctci"), of("period_s=2"), of("sensor.reach_m=3")}) == 4
    assert of("radio.loss=0.2", "seed=4") == of()


def test_every_built_in_scheme_is_found_by_its_name():
    names = [spec.name for spec in built_in_schemes()]
    assert [scheme_named(name).name for name in names] == names
    with pytest.raises(InputError, match="did you mean 'frugal'"):
        scheme_named("frugl")


def test_a_scheme_with_the_wrong_sensor_names_those_that_can_use_it():
    with pytest.raises(
        InputError, match="'ctci' cannot use acoustic sensors.*that can: frugal, csifp.*central"
    ):
        find_scheme(load_site("csifp", scheme="ctci"))


def test_every_key_is_in_the_docs():
    text = " ".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", text))))
    assert [".".join(path) for path in all_keys() if path[-1] not in words] == []
