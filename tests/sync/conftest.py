import json
from pathlib import Path

import pytest

from tests.sync.support import PAGE


@pytest.fixture
def run(perpend, chat):
    """Translates with an empty cache each time, as on a fresh CI machine."""

    def run(source, output, *flags):
        chat.requests.clear()
        return perpend(
            "translate", source, "-o", output, "--to", "de", "--no-cache", *chat.flags, *flags
        )

    return run


@pytest.fixture
def pseudo(perpend):
    """Translates with no server."""
    languages = "--from", "en", "--to", "de"
    return lambda source, output, *flags: perpend(
        "translate", source, "-o", output, *languages, "--model", "pseudo", *flags
    )


@pytest.fixture
def page(run):
    Path("a.md").write_text(PAGE)
    assert run("a.md", "de.md").status == 0
    return lambda *flags: run("a.md", "de.md", *flags)


@pytest.fixture
def catalog(run):
    Path("en.json").write_text(json.dumps({"hi": "Hello, {name}", "bye": "See you soon"}, indent=1))
    assert run("en.json", "de.json").status == 0
    return lambda *flags: run("en.json", "de.json", *flags)
