"""The manual's examples run, and its links lead somewhere."""

import re

import pytest

from tests.tooling.examples import examples, run_examples, use_pseudo
from tests.tooling.manual import DOCS, command_page

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if examples(page.read_text("utf-8"))]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(perpend, monkeypatch, page):
    use_pseudo(monkeypatch, but="starter")
    run_examples(perpend, page.read_text("utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S | re.M)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_command_page_is_current():
    assert (DOCS / "command.md").read_text("utf-8") == command_page()
