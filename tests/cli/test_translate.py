import json
import re
import shutil
from pathlib import Path

import pytest

from tests.formats.pdf.test_pdf import needs_a_font
from tests.tooling.chat import answer, knowledge_of, source_of

PSEUDO = ("--model", "pseudo")


def files():
    return sorted(str(p) for p in Path().rglob("*") if p.is_file() and not p.name.startswith("."))


def write(**texts):
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_text_goes_to_standard_output_and_messages_to_standard_error(perpend):
    outcome = perpend("translate", "--text", "Hello {name}", "--to", "GERMAN", *PSEUDO)
    assert (outcome.status, outcome.out) == (0, "Ĥéļļó {name}\n")
    assert "1 segment" in outcome.err


def test_json_follows_the_contract(perpend):
    command = ("translate", "--text", "The ferry", "--to", "de,fr", "--strategy", "maps", "--json")
    german, french = perpend(*command, *PSEUDO).rows
    assert (german["lang"], french["lang"], german["file"], german["id"]) == ("de", "fr", None, "0")
    assert (german["source"], german["status"], german["findings"]) == ("The ferry", "ok", [])
    assert {"origin", "text", "score"} <= german["candidates"][0].keys()
    assert {"calls", "input_tokens", "output_tokens"} <= german["usage"].keys()
    assert german["knowledge"]["keywords"][1]["source"] == "ferry"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_keep_their_count_and_ends(perpend, encoding):
    stdin = "One\r\n\r\n  two\u2028three\r\n42".encode(encoding)
    outcome = perpend(
        "translate", "-", "--format", "lines", "--to", "de", *PSEUDO, "-o", "out", stdin=stdin
    )
    assert outcome.status == 0
    assert Path("out").read_bytes().decode() == "Óñé\r\n\r\n  ţŵó\u2028ţĥŕéé\r\n42"


def test_a_failed_line_keeps_its_source(perpend, chat):
    echo = "This whole sentence comes back from the model as it went in."
    chat.script = lambda seen: echo if echo in seen.prompt else answer(seen)
    stdin = f"One\n{echo}\n".encode()
    outcome = perpend("translate", "--format", "lines", "--to", "de", *chat.flags, stdin=stdin)
    assert (outcome.status, outcome.out) == (1, f"Óñé\n{echo}\n")


def test_drafts_are_refined_line_by_line(perpend, chat):
    write(a="One\nTwo\n", drafts="Uno\nDos\n", short="Uno\n")
    command = ("translate", "a", "--format", "lines", "--to", "de", *chat.flags, "--draft")
    assert perpend(*command, "drafts").out == "Óñé\nŢŵó\n"
    assert [source_of(seen) for seen in chat.requests if ": Dos\n" in seen.prompt] == ["Two"]
    assert "1 lines" in perpend(*command, "short").err


def test_explain_shows_knowledge_diffs_and_the_reason(perpend, chat, snapshot):
    drafts = {"topics": "Die Fähre hat [b]Verspätung\x1b."}
    chat.script = lambda s: answer(
        s, lambda _: drafts.get("".join(knowledge_of(s)), "Die Fähre ist spät dran.")
    )
    command = ("translate", "--text", "The ferry is late.", "--to", "de", "--strategy", "maps")
    err = perpend(*command, "--select", "consensus", "--explain", "-q", *chat.model).err
    assert "\n".join(map(str.rstrip, err.splitlines())) == snapshot


@pytest.mark.parametrize(
    ("arguments", "made"),
    [
        (["guide.MD", "--to", "de,pt-br"], ["guide.de.MD", "guide.pt-BR.MD"]),
        (["app_en.arb", "--to", "de,pt-br"], ["app_de.arb", "app_pt_BR.arb"]),
        (["docs", "--to", "de"], ["docs.de/a.md", "docs.de/sub/b.txt"]),
        (["docs", "--to", "de", "-o", "out"], ["out/a.md", "out/sub/b.txt"]),
        (["docs", "--to", "de", "-o", "docs/{lang}/{name}"], ["docs/de/a.md", "docs/de/sub/b.txt"]),
        (
            ["docs", "--to", "de", "-o", "{dir}/{stem}.{lang}.{ext}"],
            ["docs/a.de.md", "docs/sub/b.de.txt"],
        ),
        (
            ["guide.MD", "--to", "pt-BR,sr-Latn", "-o", "v-{android}/"],
            ["v-b+sr+Latn/guide.MD", "v-pt-rBR/guide.MD"],
        ),
        (["guide.MD", "--to", "de"], []),
    ],
)
def test_outputs_are_named_and_never_taken_for_sources(perpend, arguments, made):
    write(**{"guide.MD": "Hi", "app_en.arb": '{"a": "Hi"}', "docs/a.md": "Hi", "docs/sub/b.txt": "Hi", "docs/c.png": ""})  # fmt: skip
    before = files()
    for _ in range(2):
        assert perpend("translate", *arguments, *PSEUDO).status == 0
        assert files() == sorted(before + made)


def test_a_source_is_overwritten_only_when_named(perpend):
    write(**{"a.md": "Hi"})
    assert perpend("translate", "a.md", "--to", "de", "-o", ".", *PSEUDO).status == 2
    assert Path("a.md").read_text() == "Hi"
    assert perpend("translate", "a.md", "--to", "de", "-o", "a.md", *PSEUDO).status == 0
    assert Path("a.md").read_text() == "Ĥí"


@pytest.mark.parametrize(
    ("source", "output", "status"),
    [
        ("a.md", "b.docx", 2),
        ("a.txt", "b.SRT", 2),
        ("a.md", "b.markdown", 0),
        ("a.md", "b.txt", 0),
        ("a.txt", "b.md", 0),
        ("a.md", "b.de", 0),
    ],
)
def test_an_output_is_not_named_as_another_format(perpend, source, output, status):
    write(**{source: "Hello\n"})
    outcome = perpend("translate", source, "--to", "de", "-o", output, *PSEUDO)
    assert (outcome.status, Path(output).exists()) == (status, status == 0)
    assert ("keeps a file's format" in outcome.err) == (status == 2)


def test_a_file_of_all_languages_is_its_own_output(perpend):
    write(**{"a.xcstrings": '{"sourceLanguage": "en", "strings": {"Open": {}}, "version": "1.0"}'})
    command = ("translate", "a.xcstrings", "--to", "de,fr", *PSEUDO)
    assert perpend(*command).status == perpend(*command, "--frozen").status == 0
    strings = json.loads(Path("a.xcstrings").read_text())["strings"]
    assert strings["Open"]["localizations"].keys() == {"de", "fr"}


def test_a_malformed_file_does_not_stop_its_folder(perpend):
    write(**{"in/a.json": '{\n"a": ', "in/b.json": '{"a": "Hi"}'})
    outcome = perpend("translate", "in", "--to", "de", "-o", "out", *PSEUDO)
    assert outcome.status == 2
    assert "a.json: line 2" in outcome.err
    assert files() == ["in/a.json", "in/b.json", "out/b.json"]


def test_a_project_file_makes_the_bare_command_enough(perpend):
    write(**{"locales/en.json": '{"a": "Hi"}', "docs/x/a.md": "Hi", "docs/b.txt": "Hi"})
    Path("perpend.toml").write_text(
        'to = ["de", "fr"]\nfrom = "en"\nmodel = "pseudo"\n'
        '[[files]]\npath = "locales/en.json"\n'
        '[[files]]\npath = "docs/**/*.md"\noutput = "i18n/{lang}/{name}"\nto = "ja"\n',
        "utf-8-sig",
    )
    assert perpend("translate", "--frozen").status == 1
    assert perpend("translate").status == perpend("translate", "--frozen").status == 0
    assert {"locales/de.json", "locales/fr.json", "i18n/ja/x/a.md"} < set(files())
    assert len(files()) == 7
    assert perpend("translate", "--text", "Hi", "--to", "de").out == "Ĥí\n"


@pytest.mark.parametrize(
    ("project", "cause"),
    [("to = [", "not TOML"), ('modle = "x"', "modle"), ("pack = 0", "pack"), ("model = 3", "model"),
     ("[[files]]\noutput = 'x'", "path"), ("to = 'de'\nfiles = ['*.md']", "No file matches")],
)  # fmt: skip
def test_a_faulty_project_file_names_its_fault(perpend, project, cause):
    Path("perpend.toml").write_text(project)
    outcome = perpend("translate")
    assert outcome.status == 2
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--text Hi", "--to de"),
        ("--to de", "nothing to work on"),
        ("--text Hi --to klingonish", "not a known language"),
        ("--text Hi --to de --strategy best", "direct"),
        ("--text Hi --to de --concurrency 0", "concurrency"),
        ("--text Hi --to de --faithful", "--strategy maps"),
        ("--text Hi --to de --strategy dtg --shots 50", "--examples"),
        ("--text Hi --to de --skip-check lop", "loop"),
        ("--text Hi --to de --glossary none.csv", "none.csv"),
        ("--text Hi --to de --model starter --strategy dtg", "cannot follow"),
        ("--text Hi --to ja --model starter", "German, French and Romanian"),
        ("none.md --to de", "none.md"),
        ("a.xyz --to de", "--format"),
        ("a.md --to de,fr -o out.md", "{lang}"),
        ("a.md --to de -o {language}.md", "no field"),
        ("a.md --to de -o a.xyz/out.md", "could not be written"),
    ],
)
def test_a_wrong_call_gets_its_cause_and_status_2(perpend, arguments, cause):
    write(**{"a.md": "Hi", "a.xyz": "Hi"})
    outcome = perpend("translate", *PSEUDO, *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_every_sample_goes_through_and_is_then_up_to_date(perpend, data):
    others = ("commonmark", "licences", "tbx", "tmx", "README.md", "sources.json")
    shutil.copytree(
        data / "files", "in", ignore=shutil.ignore_patterns(*others), copy_function=shutil.copyfile
    )
    command = ("translate", "in", "--to", "de", "-o", "out", "--strategy", "direct", *PSEUDO)
    outcome = perpend(*command)
    assert outcome.status == 0, outcome.err
    made, given = ({p.stem for p in Path(top).rglob("[!.]*.*")} for top in ("out", "in"))
    assert len(made) > 50
    # Only people's translations of other samples are left out.
    assert all(re.search(r"[._](ar|de|fr|ja|pl|zh)\b", name) for name in given - made)
    assert perpend(*command, "--frozen").status == 0


@needs_a_font
def test_every_further_sample_goes_through_is_up_to_date_and_passes_check(perpend, data):
    others = ("licences", "README.md", "sources.json", "*password*", "*images-only*")
    ignored = shutil.ignore_patterns(*others, "*.de.*", "*.ko.*", "*.pl.*")
    shutil.copytree(data / "more-files", "in", ignore=ignored, copy_function=shutil.copyfile)
    flags = ("--from", "en", "--to", "de")
    command = ("translate", "in", *flags, "-o", "out", "--strategy", "direct", *PSEUDO)
    outcome = perpend(*command)
    assert outcome.status == 0, outcome.err
    assert perpend(*command, "--frozen").status == 0
    skipped = ("--skip-check", "language", "--skip-check", "script", "--skip-check", "untranslated")
    for source in (path for path in Path("in").rglob("*.*") if path.suffix != ".pdf"):
        outcome = perpend("check", source, "out" / source.relative_to("in"), *flags, *skipped)
        assert outcome.status == 0, (source, outcome.out)


def test_a_link_from_another_page_still_reaches_its_heading(perpend):
    write(**{"docs/a.md": "See [it](sub/b.md#tide-table).\n", "docs/sub/b.md": "# Tide table\n"})
    assert perpend("translate", "docs", "--to", "de", *PSEUDO).status == 0
    assert Path("docs.de/sub/b.md").read_text() == '# <a id="tide-table"></a>Ţíďé ţáƀļé\n'
    alone = ("docs/sub/b.md", "-o", "docs.de/sub/b.md", "--frozen")
    assert perpend("translate", *alone, "--to", "de", "--model", "pseudo").status == 0
