"""Programs that follow an earlier release's manual still run."""

from pathlib import Path

import pytest

from perpend import Choice, Engine, Run
from tests.tooling.examples import run_examples, use_pseudo

MANUAL = Path(__file__).with_name("version-2") / "examples.md"
PAGES = dict(page.split("\n", 1) for page in MANUAL.read_text("utf-8").split("\n## ")[1:])
METHODS = {
    Choice: "only",
    Engine: "check check_file review select stream translate translate_all translate_file",
    Run: "again ask chat deliberate draft estimates examples explain follows generate masked mine "
    "option readdress render sample select text",
}
"""Those in the tables of python.md."""


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_still_run(perpend, monkeypatch, page):
    use_pseudo(monkeypatch)
    run_examples(perpend, PAGES[page])


@pytest.mark.parametrize("owner", METHODS)
def test_the_documented_methods_are_still_there(owner):
    known = {*dir(owner), *owner.__annotations__}
    assert set(METHODS[owner].split()) - known == set()
