"""Runs the examples of a page of the manual, in a folder with the files that they name."""

import re
import shlex
from pathlib import Path

import click

from perpend.cli import perpend as group
from perpend.engine import services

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


def examples(markdown):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", markdown, re.S | re.M)


def use_pseudo(monkeypatch, but=""):
    """Let `pseudo` stand in for every model but one."""
    real = services.open_models

    def stand_in(spec, *more, **named):
        (model,) = real(spec if spec == but else "pseudo", *more, **named)
        model.name = spec
        return [model]

    monkeypatch.setattr(services, "open_models", stand_in)


def run_examples(perpend, markdown):
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")
    for kind, code in examples(markdown):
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
