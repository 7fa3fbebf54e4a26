"""What people have translated reaches the drafter and the reviewer of new text."""

import json
from pathlib import Path

import pytest

from tests.tooling.chat import answer, kind_of

THEIRS = {
    "Sleep timer": "Schlummerfunktion",
    "The sleep timer is off.": "Die Schlummerfunktion ist aus.",
    "Set the sleep timer for tonight.": "Stelle die Schlummerfunktion für heute Nacht ein.",
    "Play queue": "Warteschlange",
}


@pytest.fixture
def project(perpend, chat):
    for lang, texts in (("en", THEIRS), ("de", THEIRS.values())):
        Path(f"{lang}.json").write_text(json.dumps({f"k{n}": t for n, t in enumerate(texts)}))
    Path("en.md").write_text('Open "Play queue" and start the sleep timer.\n')
    files = "".join(
        f'[[files]]\npath = "en.{kind}"\noutput = "{{lang}}.{kind}"\n' for kind in ("json", "md")
    )
    Path("perpend.toml").write_text(f'from = "en"\nto = ["de"]\ndescription = "Podcasts"\n{files}')
    return lambda *flags: perpend("translate", *flags, "--json", *chat.model)


@pytest.mark.parametrize("paths", [(), ("en.md",)])
def test_a_page_gets_the_terms_and_labels_of_the_projects_catalog(project, chat, paths):
    german = "Öffne „Warteschlange“ und starte die Schlummerfunktion."
    chat.script = lambda seen: answer(seen, lambda text: german)
    assert project(*paths).rows[-1]["status"] == "ok"
    assert list(map(kind_of, chat.requests)) == ["draft", "review"]
    for seen in chat.requests:
        said = "\n".join(turn["content"] for turn in seen.body["messages"])
        assert "Play queue=Warteschlange" in said
        assert "=Schlummerfunktion" in said
        assert "Podcasts" in said


def test_a_label_that_the_catalog_lacks_is_flagged(project, chat):
    german = "Öffne „Wiedergabeliste“ und starte die Schlummerfunktion."
    chat.script = lambda seen: answer(seen, lambda text: german)
    row = project().rows[-1]
    assert (row["status"], row["findings"][0]["check"]) == ("flagged", "terms")
    assert "Warteschlange" in row["findings"][0]["message"]


def test_the_glossary_overrules_a_learnt_term(project, chat):
    Path("terms.csv").write_text("en,de\nsleep timer,Einschlaftimer\n")
    chat.script = lambda seen: answer(
        seen, lambda _: "Öffne „Warteschlange“ und den Einschlaftimer."
    )
    project("en.md", "--glossary", "terms.csv")
    assert "sleep timer = Einschlaftimer" in chat.requests[0].prompt
    assert "=Schlummerfunktion" not in chat.requests[0].prompt


def test_new_evidence_makes_nothing_be_paid_for_again(project, chat):
    project()
    catalog = Path("de.json")
    catalog.write_text(catalog.read_text().replace("Schlummerfunktion", "Einschlafuhr"))
    chat.requests.clear()
    assert {row["status"] for row in project("--no-cache").rows} == {"kept"}
    assert chat.requests == []


@pytest.mark.parametrize(
    ("theirs", "style"),
    [("", "です・ます"), ("船は遅れている。", "だ・である"), ("船は遅れました。", "です・ます")],
)
def test_japanese_goes_on_in_the_style_of_its_file(perpend, chat, theirs, style):
    Path("en.json").write_text('{"a": "The boat is late.", "b": "We wait.", "c": "It rains."}')
    Path("ja.json").write_text(json.dumps({"a": theirs} if theirs else {}))
    perpend("translate", "en.json", "-o", "ja.json", "--from", "en", "--to", "ja", *chat.flags)
    assert len(chat.requests) == 2
    assert all(style in seen.body["messages"][0]["content"] for seen in chat.requests)


@pytest.mark.parametrize(
    ("draft", "status"), [("Warteschlange", "ok"), ("Wiedergabeliste", "flagged")]
)
def test_a_string_that_people_have_translated_is_said_their_way(project, chat, draft, status):
    catalog = Path("en.json")
    catalog.write_text(catalog.read_text().replace("}", ', "menu": "Play queue"}'))
    chat.script = lambda seen: answer(seen, lambda text: draft)
    assert project("en.json", "-o", "de.json").rows[-1]["status"] == status
    assert "Play queue=Warteschlange" in chat.requests[0].prompt
