"""What a team sets for its project, and what it is shown."""

import json
from pathlib import Path
from types import SimpleNamespace

import polib
import pytest

from perpend.cli import main
from perpend.models.pseudo import pseudo_text
from tests.cli.test_init import ANDROID, JSON, PAGE, present, write
from tests.tooling.chat import answer

PSEUDO = ("--from", "en", "--model", "pseudo")


def test_a_folder_run_says_what_it_skips_and_copies_images(perpend):
    names = ("a.md", "a.fr.md", "drafts/b.md", "out/c.md", "package.json", "img/a.png", "own.png")
    write(
        {f"docs/{name}": PAGE for name in names} | {".gitignore": "out/\n", "de/own.png": "Theirs"}
    )
    before = present()
    done = perpend(
        "translate",
        "docs",
        "--to",
        "de",
        "-o",
        "de/",
        "--exclude",
        "drafts/",
        "--copy-assets",
        *PSEUDO,
    )
    assert present() - before == {"de/a.md", "de/.a.md.perpend-lock", "de/img/a.png"}
    assert Path("de/own.png").read_text() == "Theirs"
    for line in (
        "excluded: docs/drafts/",
        "ignored by git: docs/out/",
        "data: docs/package.json",
        "a translation: docs/a.fr.md",
    ):
        assert line in done.err
    assert perpend("translate", "docs/out", "--to", "de", *PSEUDO).status == 0


def test_keys_are_left_alone_everywhere(perpend):
    write({"en.json": '{"menu": {"open": "Open it", "id": "Main menu"}, "menus": "All menus"}'})
    write(
        {
            "perpend.toml": 'from = "en"\nto = "de"\nmodel = "pseudo"\n[[files]]\npath = "en.json"\nkeys = ["menu"]\nexclude-keys = ["*.id"]\n'
        }
    )
    assert [row["id"] for row in perpend("translate", "--json").rows] == ["menu.open"]
    assert json.loads(Path("de.json").read_text())["menus"] == "All menus"
    assert perpend("translate", "--frozen").status == 0
    assert [row["id"] for row in perpend("check", "--json").rows] == ["menu.open"]
    assert perpend("status", "--json").rows[0]["segments"] == 1
    rows = perpend("translate", "--json", "--key", "*").rows
    assert [(row["id"], row["status"]) for row in rows] == [("menu.open", "kept"), ("menus", "ok")]


def test_a_language_has_settings_of_its_own(perpend, chat):
    project = f"""from = "en"
to = ["de", "zh-Hans", "fr"]
model = "openai:usual"
base-url = "{chat.url}"
skip-check = ["language", "script"]
files = [{{path = "en.json", output = "{{lang}}.json"}}]
[languages.de]
formality = "formal"
instructions = "Be brief."
glossary = "de.csv"
[languages.zh-Hans]
name = "zh_Hans"
model = "openai:other"
"""
    write({"en.json": JSON, "de.csv": "oar,Ruder\n", "perpend.toml": project})
    done = perpend("translate", "--strategy", "direct")
    prompts = {seen.prompt.rsplit("\n", 1)[1]: seen for seen in chat.requests}
    assert [each.body["model"] for _, each in sorted(prompts.items())] == [
        "usual",
        "usual",
        "other",
    ]
    for words in ("Be brief.", '"Sie"', "Ruder"):
        assert (words in prompts["German:"].prompt, words in prompts["French:"].prompt) == (
            True,
            False,
        )
    assert Path("zh_Hans.json").exists()
    assert "3 calls" in done.err
    perpend("translate", "--redo", "--model", "openai:flag")
    assert {seen.body["model"] for seen in chat.requests[3:]} == {"flag"}


def test_android_gets_its_old_codes_unless_the_modern_one_is_in_use(perpend):
    write({"values/s.xml": ANDROID, "values-id/s.xml": "<resources/>"})
    perpend(
        "translate", "values/s.xml", "--to", "he,id,yi", "-o", "values-{android}/s.xml", *PSEUDO
    )
    assert {path.name for path in Path().glob("values-*")} == {
        "values-iw",
        "values-id",
        "values-ji",
    }


@pytest.mark.parametrize(
    ("mark", "fuzzy"), [("all", [True, True]), ("flagged", [False, True]), ("none", [False, False])]
)
def test_unreviewed_text_can_ship_and_stays_the_models(perpend, chat, mark, fuzzy):
    write({"a.pot": 'msgid "One oar"\nmsgstr ""\n\nmsgid "It has 25 sails"\nmsgstr ""\n'})
    chat.script = lambda seen: answer(seen, lambda text: pseudo_text(text).replace("25", "52"))
    command = ("translate", "a.pot", "--to", "de", "-o", "de.po", *chat.flags)
    assert ("marked for review" in perpend(*command, "--mark", mark).err) == any(fuzzy)
    assert [entry.fuzzy for entry in polib.pofile("de.po")] == fuzzy
    assert perpend(*command, "--mark", mark, "--frozen").status == 0
    assert {row["origin"] for row in perpend(*command, "--json").rows} == {"lock"}
    calls = len(chat.requests)
    for other in ("none", "all"):
        perpend(*command, "--mark", other)
        assert [entry.fuzzy for entry in polib.pofile("de.po")] == [other == "all"] * 2
    assert len(chat.requests) == calls


def test_status_counts_each_state_and_the_cost(perpend, chat):
    source = {"a": "One oar", "b": "A mast", "c": "It has 25 sails", "d": "A keel", "e": "A rope"}
    write(
        {
            "en.json": json.dumps(source),
            "perpend.toml": 'from = "en"\nto = "de"\nfiles = ["en.json"]\n',
        }
    )
    chat.script = lambda seen: answer(seen, lambda text: pseudo_text(text).replace("25", "52"))
    perpend("translate", *chat.flags)
    write(
        {
            "de.json": json.dumps(
                json.loads(Path("de.json").read_text()) | {"b": "Ein Mast", "d": "Ein Kiel"}
            )
        }
    )
    write({"en.json": json.dumps(source | {"d": "A new keel", "e": "A new rope", "f": "A flag"})})
    before = {name: Path(name).read_bytes() for name in present()}
    (row,) = perpend("status", "--json", "--model", "openai:x", "--price", "1000000,0").rows
    assert [row[state] for state in ("person", "model", "flagged", "outdated", "missing")] == [
        1,
        1,
        1,
        2,
        1,
    ]
    assert row["cost"] == row["input_tokens"] > 0
    assert "at no charge" in perpend("status").out
    assert before == {name: Path(name).read_bytes() for name in present()}


def test_ci_gets_files_and_lines_and_text_stays_text(perpend):
    source = '{\n"a": "One oar",\n"b": {\n"n_one": "{{count}} oar",\n"n_other": "{{count}} oars"\n},\n"c": "Go | `x`\\n::error::@all"\n}'
    theirs = '{\n"b": {\n"n_one": "{{count}} Ruder",\n"n_other": "{{n}} {{m}} Ruder"\n},\n"a": "Ein Ruder"\n}'
    write(
        {
            "en.json": source,
            "de.json": theirs,
            "perpend.toml": 'from = "en"\nto = "de"\nfiles = ["en.json"]\n',
        }
    )
    flags = ("--annotations", "--summary", "summary.md")
    out = perpend("check", *flags).out
    assert "::error file=de.json,line=4,title=perpend%3A placeholders::{{count}} is missing." in out
    assert "::warning file=en.json,line=7," in out
    out = perpend("translate", "--frozen", *flags).out
    assert (
        out
        == "::error file=en.json,line=7,title=perpend%3A missing in de::Not translated: Go | `x`%0A::error::@all\n"
    )
    assert "| `Not translated: Go \\| 'x' ::error::@all` |" in Path("summary.md").read_text()
    assert Path("summary.md").read_text().count("### perpend") == 2


@pytest.mark.parametrize(
    ("name", "source", "text", "line"),
    [
        ("a.md", "# Go\n\nIt has 25 sails.\n", "# Los\n\n\nEs hat 52 Segel.\n", 4),
        (
            "a.po",
            'msgid "It has 25 sails."\nmsgstr ""\n',
            '\n\nmsgid "It has 25 sails."\nmsgstr "Es hat 52 Segel."\n',
            3,
        ),
        (
            "a.xml",
            ANDROID.replace("One", "25"),
            '<resources>\n<string name="oar">52 Ruder</string></resources>',
            2,
        ),
    ],
)
def test_a_findings_line(perpend, name, source, text, line):
    write({name: source, f"de/{name}": text})
    assert (
        f"file=de/{name},line={line},"
        in perpend("check", name, f"de/{name}", "--from", "en", "--to", "de", "--annotations").out
    )


def test_the_prompts_that_are_shown_are_those_that_are_sent(perpend, chat):
    write({"a.md": PAGE, "b.md": "Nothing else.\n"})
    command = (
        "translate",
        "a.md",
        "b.md",
        "--from",
        "en",
        "--to",
        "de",
        "--show-prompts",
        "--effort=low",  # A review's prompt holds the drafts, which a dry run does not know.
        *chat.flags,
    )
    assert perpend(*command).status == 2
    planned = perpend(*command, "--dry-run").out
    assert not chat.requests
    explained = perpend(*command, "--explain-id", 1).err
    assert planned.count("--- Prompt") == len(chat.requests) == 2
    assert all(seen.prompt in planned for seen in chat.requests)
    assert explained.count("--- Prompt") == 1
    assert next(seen.prompt for seen in chat.requests if "ferry" in seen.prompt) in explained
    assert f'"2": "{pseudo_text("The ferry is late.")}"' in explained


def test_help_starts_with_what_everyone_needs(perpend):
    sections = perpend("translate", "--help").out.split("\n\n")
    first = next(each for each in sections if each.startswith("Options:"))
    assert first.split()[1] == "--to"
    assert first.count("\n  -") <= 9
    assert sections[-1].startswith("Research:")


def test_wildcards_name_files_and_stay_text_elsewhere(perpend, monkeypatch):
    """As on Windows, where no shell expands them."""
    write({"a.md": PAGE, "b.md": PAGE})
    assert perpend("translate", "*.md", "--to", "de", *PSEUDO).status == 0
    assert {"a.de.md", "b.de.md"} <= present()
    monkeypatch.setattr("click.core.os", SimpleNamespace(name="nt", environ={}))
    monkeypatch.setattr("sys.argv", ["perpend", "translate", "--text", "*", "--to", "de", *PSEUDO])
    assert main() == 0


def test_a_glossary_that_names_no_language_is_refused_for_several(perpend):
    Path("a.txt").write_text("The ferry is late.\n")
    glossaries = {
        "bare.csv": "ferry,Barke\n",
        "kept.csv": "ferry\nWi-Fi\n",
        "both.csv": "en,de,fr\nferry,Barke,bac\n",
        "own.de.csv": "ferry,Barke\n",
        "own.fr.csv": "ferry,bac\n",
    }
    for name, text in glossaries.items():
        Path(name).write_text(text)

    def prompts(*arguments):
        run = perpend("translate", *arguments, "--model", "pseudo", "--dry-run", "--show-prompts")
        return run.status, run.out + run.err

    for what in (["a.txt"], ["--text", "The ferry is late."]):
        status, said = prompts(*what, "--to", "de,fr", "--glossary", "bare.csv")
        assert (status, "does not say which language" in said, "en,de" in said) == (2, True, True)
    for to, name in (("de", "bare.csv"), ("de,fr", "kept.csv"), ("de,fr", "both.csv")):
        assert prompts("a.txt", "--to", to, "--glossary", name)[0] == 0
    project = 'to = ["de", "fr"]\nglossary = "{}"\nfiles = ["a.txt"]\n'
    Path("perpend.toml").write_text(project.format("bare.csv"))
    assert (prompts()[0], prompts("--to", "fr")[0]) == (2, 2)
    Path("perpend.toml").write_text(project.format("own.{lang}.csv"))
    said = perpend("translate", "--model", "pseudo", "--json").out.splitlines()
    assert [("Barke" in line, "bac" in line) for line in said] == [(True, False), (False, True)]


_XLIFF = (
    '<xliff version="1.2"><file source-language="en"{}><body><trans-unit id="1">'
    "<source>Boats wait.</source><target>Boote warten.</target></trans-unit></body></file></xliff>"
)
_PO = 'msgid ""\nmsgstr "{}"\n\nmsgid "Boats wait."\nmsgstr "Boote warten."\n'


@pytest.mark.parametrize(
    ("suffix", "content", "naming"),
    [
        ("tsv", "{}Boats wait.\tBoote warten.\n", "en\tde\n"),
        ("po", _PO, "Language: de\\n"),
        ("xlf", _XLIFF, ' target-language="de"'),
    ],
)
def test_a_memory_that_names_no_language_is_refused_for_several(perpend, suffix, content, naming):
    Path("a.txt").write_text("Boats wait.\n")
    memory = Path(f"m.{suffix}")
    memory.write_text(content.format(""))
    command = ("translate", "a.txt", "--from", "en", "--model", "pseudo", "--memory", memory.name)
    refused = perpend(*command, "--to", "de,fr")
    assert (refused.status, "does not say which language" in refused.err) == (2, True)
    assert not Path("a.fr.txt").exists()
    assert perpend(*command, "--to", "de").out == "Boote warten.\n"
    memory.write_text(content.format(naming))
    assert "does not say which language" not in perpend(*command, "--to", "de,fr").err


def test_each_language_may_have_a_memory_of_its_own(perpend):
    Path("a.txt").write_text("Boats wait.\n")
    Path("m.de.tsv").write_text("Boats wait.\tBoote warten.\n")
    Path("m.fr.tsv").write_text("Boats wait.\tDes bateaux attendent.\n")
    project = 'from = "en"\nto = ["de", "fr"]\nmemory = "{}"\nfiles = ["a.txt"]\n'
    Path("perpend.toml").write_text(project.format("m.de.tsv"))
    assert perpend("translate", "--model", "pseudo", "--to", "fr").status == 2
    Path("perpend.toml").write_text(project.format("m.{lang}.tsv"))
    assert perpend("translate", "--model", "pseudo").status == 0
    written = [Path(f"a.{lang}.txt").read_text() for lang in ("de", "fr")]
    assert written == ["Boote warten.\n", "Des bateaux attendent.\n"]


def test_checks_that_a_project_skips_in_one_string_are_skipped_for_a_text(perpend, chat):
    Path("perpend.toml").write_text('skip-check = "language,script"\n')
    outcome = perpend("translate", "--text", "The ferry is late again.", "--to", "de", *chat.model)
    assert (outcome.status, outcome.out) == (0, answer(chat.requests[0]) + "\n")


PAGES = {
    "perpend.toml": 'from = "en"\nto = "de"\nmodel = "pseudo"\n'
    '[[files]]\npath = "docs/**/*.md"\noutput = "i18n/{lang}"\n',
    "docs/sub/a.md": "Boats wait.\n",
    "docs/b.md": "Gulls do not.\n",
}


@pytest.mark.parametrize(
    "flags, output",
    [
        (("-o", "out.md"), "out.md"),
        (("-o", "out.{lang}.md"), "out.de.md"),
        (("-o", "docs/sub/a.md"), "docs/sub/a.md"),
        (("-o", "out/"), "out/sub/a.md"),
        (("-o", "out/{name}"), "out/sub/a.md"),
        (("docs/b.md", "-o", "out"), "out/sub/a.md"),
        ((), "i18n/de/sub/a.md"),
    ],
)
def test_one_named_file_of_a_project_goes_to_the_named_output(perpend, flags, output):
    write(PAGES)
    assert perpend("translate", "docs/sub/a.md", *flags).status == 0
    assert Path(output).read_text() == pseudo_text("Boats wait.\n")


def test_a_named_page_of_a_project_takes_its_images_along(perpend):
    write(PAGES | {"docs/b.md": "![A gull](gull.png)\n", "docs/gull.png": "x"})
    perpend("translate", "docs/b.md", "--copy-assets")
    assert Path("i18n/de/gull.png").is_file()
