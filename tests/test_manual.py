"""The manual's links, structure and generated pages."""

import re
from pathlib import Path

import pytest

from osmq.cli.__main__ import render_reference
from osmq.pipeline import select_stages

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def read_prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def list_links(page):
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", read_prose(page))


def list_anchors(page):
    titles = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_have_targets(page):
    for name, anchor in list_links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in list_anchors(target), f"{name}#{anchor}"


def test_start_page_lists_every_page():
    assert {page.name for page in PAGES} - {name for name, _ in list_links(DOCS / "README.md")} == {"README.md"}


@pytest.mark.parametrize("stage", [stage.name for stage in select_stages()])
def test_stage_page_has_standard_sections(stage):
    sections = re.findall(r"^## (.*)", read_prose(DOCS / f"{stage}.md"), re.MULTILINE)
    assert sections == ["Use", "Method", "Limits"]


def test_render_reference_equals_committed_page():
    assert (DOCS / "cli.md").read_text("utf-8") == render_reference(), "python -m osmq.cli > docs/cli.md"


def test_render_reference_names_every_variable():
    variable_names = {
        name for file in (ROOT / "osmq").rglob("*.py") for name in re.findall(r"OSMQ_\w+", file.read_text("utf-8"))
    }
    assert variable_names <= set(re.findall(r"OSMQ_\w+", render_reference()))
