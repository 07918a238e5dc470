"""The manual's links lead somewhere, and so do the paths that it names."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE_FOLDERS = ("protocol", "firmware", "emulator", "host", "tests")
# A path is given from the checkout, or from within one of the packages.
BASES = [ROOT, *(package for folder in SOURCE_FOLDERS for package in (ROOT / folder).glob("swarmtrack*"))]
USERS_FOLDERS = {"live", "run", "runs", "calibrated", "backlog", ".venv", ".tools", ".."}
PLACEHOLDER = re.compile(r"[A-Z]{3,}|\bN\b")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_links_and_anchors_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []


@each_page
def test_named_source_paths_exist(page):
    named = re.findall(r"`([\w./]+/(?:\w+\.(?:py|cddl|ini))?)`", prose(page))
    modules = re.findall(r"python -m (tests[\w.]+)", page.read_text(encoding="utf-8"))
    paths = [path for path in named if path.split("/")[0] not in USERS_FOLDERS]
    paths += [module.replace(".", "/") + ".py" for module in modules]
    missing = [path for path in paths if not any((base / path).exists() for base in BASES)]
    assert [path for path in missing if not PLACEHOLDER.search(path)] == []


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)", prose(ROOT / "README.md"))
    assert set(linked) == {page.name for page in (ROOT / "docs").glob("*.md")}
