"""What a catalog holds besides plain strings: settings, plural rules, bare words, kept names."""

import gettext
import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from perpend.models.pseudo import pseudo_text
from tests.sync.support import edit, german

LATVIAN = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);"
OARS = 'msgid "%d oar"\nmsgid_plural "%d oars"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'
BOATS = 'msgid "a boat"\nmsgid_plural "%d boats"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def header(rule):
    return (
        'msgid ""\nmsgstr ""\n"Language: \\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
        f'"Plural-Forms: {rule}\\n"\n\n'
    )


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("source", ["a.pot", "lv.po"])
def test_a_files_own_plural_rule_stays(perpend, source):
    theirs = OARS.format("%d airis", "%d airi") + 'msgstr[2] "%d airu"\n'
    Path("a.pot").write_text(f"{OARS.format('', '')}\n{BOATS}")
    Path("lv.po").write_text(f"{header(LATVIAN)}{theirs}\n{BOATS}")
    perpend("translate", source, "-o", "lv.po", "--to", "lv", "--model", "pseudo", "--mark", "none")
    subprocess.run(["msgfmt", "lv.po", "-o", "lv.mo"], check=True)
    with Path("lv.mo").open("rb") as file:
        ngettext = gettext.GNUTranslations(file).ngettext
    assert [ngettext("%d oar", "", n) for n in (21, 2, 0)] == ["%d airis", "%d airi", "%d airu"]
    assert {ngettext("a boat", "", n) for n in (21, 2, 0)} == {"%d " + pseudo_text("boats")}


def test_a_rule_that_came_with_the_template_is_replaced(perpend):
    Path("a.pot").write_text(header("nplurals=2; plural=n != 1;") + BOATS)
    shutil.copy("a.pot", "pl.po")
    perpend("translate", "a.pot", "-o", "pl.po", "--to", "pl", "--model", "pseudo")
    assert "nplurals=3" in Path("pl.po").read_text()


def test_bare_words_in_yaml_are_labels(run):
    Path("a.yml").write_text("ok: Yes\nsteps: [No, OFF]\nanswer_no: no\nenabled: true\ndebug: no\n")
    run("a.yml", "de.yml")
    assert yaml.safe_load(Path("de.yml").read_text()) == {
        "ok": pseudo_text("Yes"),
        "steps": [pseudo_text("No"), pseudo_text("OFF")],
        "answer_no": pseudo_text("no"),
        "enabled": True,
        "debug": False,
    }


@pytest.mark.parametrize("ends", [("\r\n", "\r\n"), ("\n", "\r\n"), ("\r\n", "\n"), ("\r", "\r")])
@pytest.mark.parametrize("lead", ["- ", "{}: "])
def test_a_yaml_output_keeps_its_line_ends(run, lead, ends):
    def write(name, end, *values):
        lines = "".join(f"{lead.format(at)}{value}\n" for at, value in enumerate(values))
        Path(name).write_bytes(f"# Boats\n{lines}".replace("\n", end).encode())

    write("a.yml", ends[0], "|\n  Row the\n  boat")
    write("de.yml", ends[1], "|\n  Rudere das\n  Boot")
    write("a.yml", ends[0], "|\n  Row the\n  boat", "Tie up")
    write("wanted.yml", ends[1], "|\n  Rudere das\n  Boot", pseudo_text("Tie up"))
    assert run("a.yml", "de.yml").status == 0
    assert Path("de.yml").read_bytes() == Path("wanted.yml").read_bytes()


def test_values_follow_the_source_unless_a_person_set_them(run):
    def source(**values):
        Path("en.json").write_text(json.dumps({"hi": "Hello"} | values, indent=1))

    source(help="https://a.example/1", shop="https://a.example/en", seats=4, beta=True, note="Wait")
    run("en.json", "de.json")
    edit("de.json", "/en", "/de")
    source(help="https://a.example/2", shop="https://b.example/en", seats="Many", note=3)
    assert run("en.json", "de.json", "--frozen").status == 1
    assert "no longer" not in run("en.json", "de.json").err
    assert german() == {
        "hi": pseudo_text("Hello"),
        "help": "https://a.example/2",
        "shop": "https://a.example/de",
        "seats": pseudo_text("Many"),
        "note": 3,
    }
    assert run("en.json", "de.json", "--frozen").status == 0
    edit("en.json", ": 3", ": 5")
    assert run("en.json", "de.json", "--frozen").status == 1


def test_a_value_that_a_person_set_moves_with_its_item(run):
    def source(*names):
        links = [{"title": name, "url": f"https://a.example/{name}"} for name in names]
        Path("en.json").write_text(json.dumps({"links": links}, indent=1))

    source("Help", "Shop")
    run("en.json", "de.json")
    edit("de.json", "/Help", "/Hilfe")
    source("News", "Help", "Shop")
    run("en.json", "de.json")
    assert [link["url"][18:] for link in german()["links"]] == ["News", "Hilfe", "Shop"]


def test_a_string_that_was_wholly_kept_is_translated_once_it_is_not(run, chat):
    Path("en.json").write_text('{"a": "Harbour Master", "b": "Ask the pilot"}')
    run("en.json", "de.json", "--keep", "Harbour Master")
    assert run("en.json", "de.json", "--keep", "Harbour Master", "--frozen").status == 0
    assert (german()["a"], run("en.json", "de.json", "--frozen").status) == ("Harbour Master", 1)
    run("en.json", "de.json")
    assert german()["a"] == pseudo_text("Harbour Master")


@pytest.mark.parametrize(
    ("name", "to", "source", "theirs"),
    [
        ("a.yml", "de", "order:\n- :year\n- :day\n", "order:\n- :day\n- :year\n"),
        ("a.yml", "pl", "oars: Oars\n", "oars:\n  one: Wiosło\n  other: Wiosła\n"),
        ("a.yml", "tr", "oars:\n  one: An oar\n  other: Oars\n", "oars: Kürek\n"),
        ("a.json", "ja", '{"oars": ["%d oar", "%d oars"]}', '{"oars": ["オール%d本"]}'),
        ("a.json", "ja", '{"a_one": "An oar", "a_other": "Oars"}', '{"a": "オール"}'),
    ],
)
def test_a_translations_own_order_and_plural_forms_stay(perpend, name, to, source, theirs):
    def with_news(text, new):
        return f'{{"new": "{new}", {text[1:]}' if name == "a.json" else f"{text}new: {new}\n"

    Path(name).write_text(with_news(source, "Sail"))
    output = Path(f"{to}.{name}")
    output.write_text(theirs)
    command = ("translate", name, "--from", "en", "--to", to, "-o", output, "--model", "pseudo")
    for _ in range(2):
        assert perpend(*command).status == perpend(*command, "--frozen").status == 0
        assert output.read_text() == with_news(theirs, "Šáíļ")
