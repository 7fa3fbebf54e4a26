"""Programs that follow an earlier release's manual still run."""

from pathlib import Path

import pytest

import perpend
from tests.tooling.examples import run_examples, use_pseudo

MANUAL = Path(__file__).with_name("version-2") / "examples.md"
PAGES = dict(page.split("\n", 1) for page in MANUAL.read_text("utf-8").split("\n## ")[1:])
OF_ENGINE = "check check_file review select stream translate translate_all translate_file"
OF_RUN = """again ask chat deliberate draft estimates examples explain follows generate masked mine
    option readdress render sample select text"""
"""Those in the tables of python.md."""


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_still_run(perpend, monkeypatch, page):
    use_pseudo(monkeypatch)
    run_examples(perpend, PAGES[page])


def test_the_documented_methods_are_still_there():
    runs = []

    async def strategy(segment, run):
        runs.append(run)
        return perpend.Choice.only(await run.draft())

    perpend.translate("The ferry is late.", to="de", model="pseudo", strategy=strategy)
    assert set(OF_RUN.split()) - set(dir(runs[0])) == set()
    assert set(OF_ENGINE.split()) - set(dir(perpend.Engine)) == set()
