"""The editor as its commands start it."""

import json
import re
from urllib.request import Request, urlopen

from swarmtrack.planning.starter import create_site
from tests.host.gateway.rig import stop, wait_for


def served(log, count=1):
    """The address that the command has printed, once it has printed so many."""
    wait_for(lambda: log.read_text().count("http://") >= count)
    return re.findall(r"http://\S+", log.read_text())[count - 1]


def ask(url, body=None):
    request = Request(url, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urlopen(request) as answer:
        return json.load(answer)


def test_edit_opens_where_nothing_is_and_writes_nothing_until_it_saves(launch, log, tmp_path):
    editor = launch("edit", tmp_path / "home", "--http", "0")
    with urlopen(served(log)) as answer:
        assert answer.url.endswith("/edit/")
    assert ask(f"{served(log)}edit/site")["is_new"]
    stop(editor)
    assert not (tmp_path / "home").exists()


def test_a_gateway_takes_up_at_once_what_needs_nothing_of_its_boards(launch, cable, log, out, tmp_path):
    create_site(tmp_path, "beacon", rooms_only=True)
    gateway = launch(
        "gateway", cable.path, "--site", tmp_path / "site.toml", "--out", out, "--http", "0", "--edit"
    )
    state = ask(f"{served(log)}edit/site")
    state["draft"]["rooms"].append({"key": "", "name": "attic"})
    assert ask(f"{served(log)}edit/save", {key: state[key] for key in ("revision", "draft")})["is_running"]
    assert ask(f"{served(log, 2)}edit/walk")["stays"] == []
    stop(gateway)
