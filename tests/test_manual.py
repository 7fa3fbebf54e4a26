"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import click
import pytest

from perpend.cli import perpend as group
from perpend.engine import services
from tests.tooling.manual import DOCS, command_page

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
# These run for long or until they are stopped, and have tests of their own: here they must parse.
PARSED_ONLY = {"serve", "review", "bench", "--ray"}
PROSE = "# Tides\n\nThe ferry is late.\n\nIt costs 15 euros.\n"
GERMAN = "# Gezeiten\n\nDie Fähre ist spät.\n\nSie kostet 15 Euro.\n"
FILES = {
    **dict.fromkeys(["notes.md", "manual.md", "docs/a.md", "en.txt", "complex.txt"], PROSE),
    **dict.fromkeys(["notes.de.md", "de.txt", "out.de", "other.de", "ref.de"], GERMAN),
    **dict.fromkeys(["simple.txt", "a.txt", "b.txt"], PROSE),
    "locales/en.json": '{"hi": "Hello, {name}"}',
    "film.srt": "1\n00:00:01,000 --> 00:00:02,000\nWe sail.\n",
    "terms.csv": "en,de,pl,ar,ja\nferry,Fähre,prom,عبّارة,フェリー\n",
    "products.csv": "id,title\n1,A red kettle\n",
    "reviews.csv": "id,text\n1,The kettle broke after a week.\n",
    "rows.jsonl": '{"source": "Hi", "candidates": ["Hallo", ""]}\n',
    "earlier.tmx": '<tmx version="1.4"><header/><body><tu><tuv xml:lang="en"><seg>Hi</seg></tuv><tuv xml:lang="de"><seg>Hallo</seg></tuv></tu></body></tmx>',
}


def examples(page):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(perpend, monkeypatch, page):
    """The starter runs for real, and `pseudo` stands in for every other model."""
    real = services.open_models

    def stand_in(spec, *more, **named):
        (model,) = real(spec if spec == "starter" else "pseudo", *more, **named)
        model.name = spec
        return [model]

    monkeypatch.setattr(services, "open_models", stand_in)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")
    for kind, code in examples(page):
        if kind == "python":
            exec(code, {"__name__": "example"})
        elif named := re.match(r"# (\S+\.toml)\n", code):
            Path(named[1]).write_text(code, "utf-8")
        for line in code.replace("\\\n", " ").splitlines() if kind == "sh" else ():
            words = shlex.split(line, comments=True)
            arguments = (
                words[words.index("perpend") + 1 :]
                if re.match(r"(\w+=\S+ )*perpend ", line)
                else []
            )
            if PARSED_ONLY & set(arguments):
                top = click.Context(group, **group.context_settings)
                group.commands[arguments[0]].make_context(arguments[0], arguments[1:], top)
            elif arguments:
                outcome = perpend(*arguments)
                assert outcome.status == 0, f"{line}\n{outcome.err}"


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
