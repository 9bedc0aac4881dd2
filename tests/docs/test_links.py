"""What the pages point to exists: other pages, their headings, and the project's files."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(page for top in ["benchmarks", "docs", "tests"] for page in (ROOT / top).rglob("*.md")),
]
SOURCE_FOLDERS = "benchmarks|cli|cmake|device_headers|examples|include|python|src|tests|toolkit"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def links(page):
    """The file and the anchor of each link that stays within the project."""
    for target in re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path if path else page), anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


@each_page
def test_the_files_that_a_page_names_exist(page):
    named = re.findall(rf"`((?:{SOURCE_FOLDERS})/[\w./*-]+)[` ]", prose(page))
    assert [path for path in named if not any(ROOT.glob(path))] == []


def test_the_readme_links_every_page_of_the_manual():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert set((ROOT / "docs").rglob("*.md")) - linked == set()
