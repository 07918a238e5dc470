"""A draft becomes the site's files, and all else in them stays."""

import copy
from pathlib import Path

import numpy as np
import pytest

from swarmtrack.editing.draft import Draft
from swarmtrack.editing.editor import Editor
from swarmtrack.editing.saving import ChangedMeanwhileError
from swarmtrack.errors import InputError
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.loader import built_in_scenarios, site_path
from swarmtrack.site.survey import load_survey

SITE = """\
# My flat
period_s = 1
tags = [{ id = 1, name = "Ada" }]  # inline

[nodes]
file = "nodes.csv"
sink_m = [1, 1]  # by the router

# About the radio
[radio]
range_m = 30

[sensor]
kind = "rssi"
reach_m = 15
dbm_at_1m = -59
path_exponent = 2.2
rssi_sigma_db = 4
driver = { name = "beacon", addresses = { 1 = "C3:00:00:12:34:56" } }

# Downstairs
[[rooms]]
name = "hall"  # draughty
corners_m = [
  [0, 0],  # the front door
  [4, 0], [4, 4], [0, 4],
]

# Where we eat
[[rooms]]
name = "kitchen"
corners_m = [[4, 0], [8, 0], [8, 4], [4, 4]]

# Who lives here
[target]
sleeps_in = "Kitchen"
"""
NODES = 'Measured in May\nNode;X (m);Y (m);Room;Bought at\n1;0,5;2;hall;"a;\nb"\n2 ; 7,5 ; 2;kitchen;c\n'
PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "nodes.csv").write_text(NODES)
    (tmp_path / "site.toml").write_text(SITE)
    return tmp_path / "site.toml"


def saved(editor, change):
    state = editor.state()
    draft = copy.deepcopy(state["draft"])
    change(draft)
    return editor.save(state["revision"], Draft.model_validate(draft))["draft"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def comments(text):
    return [line[line.index("#") :] for line in text.splitlines() if "#" in line]


def rename_kitchen(draft):
    draft["rooms"][1]["name"] = draft["nodes"][1]["room"] = "=diner"


def test_a_draft_that_is_as_it_was_changes_no_byte(path):
    before = contents(path.parent)
    saved(Editor(path), lambda draft: None)
    assert contents(path.parent) == before


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_comments_other_columns_and_the_way_of_saving_stay(path, start, line_end):
    def change(draft):
        rename_kitchen(draft)
        draft["rooms"][0]["corners_m"][0] = (-0.5, 0)
        draft["rooms"].append(
            {"key": "a", "name": "attic", "floor": 1, "corners_m": [(0, 0), (8, 0), (8, 4)]}
        )
        draft["doors"].append({"key": "b", "between": ("hall", "attic"), "at_m": (3, 1)})
        draft["sinks"][0] |= {"x": 3.5, "y": 0.5, "floor": 1}
        draft["nodes"][0]["x"] = 1.25
        draft["nodes"].append({"key": "c", "node": "3", "x": 6, "y": 1, "room": "attic", "floor": 1})
        draft["tags"].append({"key": "d", "id": 2, "name": 'B "#" o', "address": "C3:00:00:00:00:02"})

    nodes = path.with_name("nodes.csv")
    for each in (path, nodes):
        each.write_text(start + each.read_text(), newline=line_end)
    nodes.chmod(0o640)
    saved(Editor(path), change)

    text = path.read_text()
    assert comments(text.replace('\\"#', "")) == comments(SITE)
    assert all(f"{above}\n[" in text for above in ("# About the radio", "# Where we eat"))
    assert "# Who lives here\n[target]" in text
    wanted = (
        NODES.replace("0,5", "1,25").replace("2 ; 7,5 ; 2;kitchen", "2 ;7,5 ;2;'=diner") + "3;6;1;attic;\n"
    )
    assert nodes.read_bytes() == (start + wanted.replace("\n", line_end)).encode()
    assert (nodes.stat().st_mode & 0o777, path.read_bytes().count(line_end.encode())) == (
        0o640,
        text.count("\n"),
    )
    site = load_site(path)
    assert (site.target.sleeps_in, site.tags[1].name, site.named_tags) == ("=diner", 'B "#" o', {1, 2})
    assert load_layout(site).floor.tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("gone", [[0], [1], [0, 1]])
def test_removing_rooms_keeps_the_comments_between_tables(path, gone):
    def change(draft):
        for index in reversed(gone):
            del draft["rooms"][index]
            draft["nodes"][index]["room"] = ""

    assert len(saved(Editor(path), change)["rooms"]) == 2 - len(gone)
    text = path.read_text()
    assert "# Who lives here\n[target]" in text and "# Downstairs" in text and "# Where we eat" in text


def test_a_new_column_is_added_to_every_row(path):
    def change(draft):
        draft["nodes"][0]["heading_deg"] = 22.5
        del draft["nodes"][1]

    saved(Editor(path), change)
    assert (
        path.with_name("nodes.csv").read_text().endswith('Bought at;heading_deg\n1;0,5;2;hall;"a;\nb";22,5\n')
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda draft: draft["rooms"][0].update(corners_m=[(0, 0), (6, 0), (6, 4)]), "overlap"),
        (lambda draft: draft["nodes"][0].update(x=7), r"^nodes.csv, line 3: x and y are 3.0 m outside"),
        (lambda draft: draft["nodes"].clear(), "needs a node"),
        (
            lambda draft: draft["plans"].append({"key": "", "file": "site.key", "box_m": (0, 0, 1, 1)}),
            "load it",
        ),
    ],
)
def test_an_invalid_draft_is_refused_and_nothing_is_written(path, change, message):
    before = contents(path.parent)
    with pytest.raises(InputError, match=message):
        saved(Editor(path), change)
    assert contents(path.parent) == before


@pytest.mark.parametrize("name", ["site.toml", "nodes.csv"])
def test_a_file_that_changed_meanwhile_is_kept(path, name):
    def change(draft):
        rename_kitchen(draft)
        path.with_name(name).write_text(path.with_name(name).read_text() + "\n")

    with pytest.raises(ChangedMeanwhileError):
        saved(Editor(path), change)
    assert (path.read_text().strip(), path.with_name("nodes.csv").read_text().strip()) == (
        SITE.strip(),
        NODES.strip(),
    )


def test_a_save_that_fails_half_way_is_undone(path, monkeypatch):
    def replace(staged, target):
        if target == path:
            raise OSError(28, "No space left on device")
        return staged.rename(target)

    def change(draft):
        rename_kitchen(draft)
        draft["plans"].append({"key": "", "file": editor.pictures.take(PNG), "box_m": (0, 0, 8, 4)})

    editor, before = Editor(path), contents(path.parent)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(InputError, match="No space"):
        saved(editor, change)
    assert contents(path.parent) == before


def test_a_survey_follows_a_rename_and_forgets_a_node_that_moved(path):
    def change(draft):
        rename_kitchen(draft)
        draft["nodes"][0]["y"] = 3.5

    path.write_text(f'{SITE}[tracking]\nsurvey = "walk.csv"\n')
    path.with_name("walk.csv").write_text(
        "spot,room,x,y,seconds,node,dbm\n1,kitchen,6,2,9,1,-70\n1,kitchen,6,2,9,2,-60\n"
    )
    saved(Editor(path), change)
    site = load_site(path)
    survey = load_survey(site, load_layout(site))
    assert survey.room.tolist() == [1]
    np.testing.assert_array_equal(survey.level, [[np.nan, np.nan, -60]])


def test_the_one_plan_under_map_is_changed_where_it_is(path):
    path.write_text(f'{SITE}[map]\nplan = "old.png"  # scanned\n')
    saved(Editor(path), lambda draft: draft["plans"][0].update(box_m=(0, 0, 9, 5)))
    assert path.read_text().endswith('plan = "old.png"  # scanned\nplan_m = [0, 0, 9, 5]\n')


@pytest.mark.parametrize("name", built_in_scenarios())
def test_a_built_in_site_opens_but_is_not_saved(name):
    with pytest.raises(InputError, match="built in"):
        saved(Editor(site_path(name)), lambda draft: None)


def test_a_new_folder_may_have_the_name_of_a_built_in_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Editor("home").state()["is_new"]


def test_rooms_are_checked_before_there_is_any_node(tmp_path):
    rooms = [{"key": name, "name": name, "corners_m": [(0, 0), (4, 0), (4, 4)]} for name in "ab"]
    editor = Editor(tmp_path)
    tags = editor.state()["draft"]["tags"]
    assert not editor.check("new", Draft(rooms=rooms[:1], tags=tags))["is_complete"]
    with pytest.raises(InputError, match="^rooms: 'a' and 'b' overlap"):
        editor.check("new", Draft(rooms=rooms, tags=tags))


def test_places_in_degrees_are_left_as_they_are(path):
    path.write_text(SITE[: SITE.index("# Downstairs")].replace("sink_m = [1, 1]", "sink_deg = [52, 13]"))
    path.with_name("nodes.csv").write_text("node,lat,lon\n1,52.0001,13\n")
    zone = {"key": "", "name": "pond", "centre_m": (0, 5), "radius_m": 1}
    assert saved(Editor(path), lambda draft: draft["zones"].append(zone))["zones"][0]["name"] == "pond"
    with pytest.raises(InputError, match="places on Earth"):
        saved(Editor(path), lambda draft: draft["nodes"][0].update(x=1))
