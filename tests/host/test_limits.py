import pytest

from swarmtrack import limits
from swarmtrack.errors import InputError
from swarmtrack.site import load_layout, load_site
from swarmtrack.studies import Case, grid, sweep


def nodes(count):
    return "node,x,y\n" + "".join(f"{node},{node},0\n" for node in range(1, count + 1))


SITES = {
    "larger than the limit": "# long\n" * limits.MAX_SITE_FILE_BYTES,
    "limit of 65,536 characters": "#" * 70_000,
    "nested too deeply": "a = " + "[" * 5000 + "]" * 5000,
    "limit of 16 parts": "a." * 20_000 + "a = 1",
    "not valid TOML": "a = " + "9" * 5000,
}
NODE_LISTS = {
    "lists 10,001 nodes": nodes(limits.MAX_NODES + 1),
    "limit of 25,000 lines": nodes(1) + "\r" * 60_000,
    "over 100 characters": "node,x,y\n" + "n" * 101 + ",0,0",
    "found no header": "title\n" * limits.MAX_TITLE_LINES + nodes(1),
}


@pytest.mark.parametrize("message", SITES)
def test_an_oversized_site_file_is_refused(small_site, message):
    small_site.write_text(SITES[message])
    with pytest.raises(InputError, match=message):
        load_site(small_site)


@pytest.mark.parametrize("message", NODE_LISTS)
def test_an_oversized_node_list_is_refused(tmp_path, message):
    (tmp_path / "nodes.csv").write_text(NODE_LISTS[message], newline="")
    with pytest.raises(InputError, match=message):
        load_layout(load_site("walk", {"nodes.file": tmp_path / "nodes.csv"}))


def test_the_largest_node_list_is_read(tmp_path):
    (tmp_path / "nodes.csv").write_text(nodes(limits.MAX_NODES))
    layout = load_layout(load_site("walk", {"nodes.file": tmp_path / "nodes.csv"}))
    assert layout.ids.tolist() == list(range(limits.MAX_NODES + 1))


def test_an_oversized_sweep_is_refused():
    with pytest.raises(InputError, match="1,000,000,000 cases"):
        grid("walk", settings=dict.fromkeys("abc", range(1000)))
    with pytest.raises(InputError, match="4,000,000 runs"):
        sweep([Case("walk")] * 2000, range(2000))
