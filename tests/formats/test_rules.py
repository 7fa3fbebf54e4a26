"""Six rules that hold in every format, each tried with seeded variations.

The contract and sample tests beside this one ask each format's independent reader as well.
"""

import random
import re
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from perpend.formats.base import Reading
from perpend.formats.registry import detect_format, load_format
from perpend.languages import language
from perpend.masks import TOKEN, Masked
from perpend.models.pseudo import pseudo_text
from perpend.system import plugins
from perpend.text.remask import remask, reply_faults
from tests.formats.catalogs.support import SAMPLES as CATALOGS
from tests.formats.documents.support import SAMPLES as DOCUMENTS
from tests.formats.documents.support import unzipped
from tests.formats.test_reply_structure import INVENTED
from tests.tooling.chat import answer, kind_of, texts_of
from tests.tooling.server import error

SAMPLES = DOCUMENTS | {name: text.encode() for name, text in CATALOGS.items()}
FOLDERS = "android arb ass docx epub html json markdown po srt strings vtt xliff12 xliff20 yaml"
MODES = [("--redo",), ("--overwrite",), ("--bilingual",), ("--format", "lines")]
GERMAN = Reading(target=language("de"))
every_format = pytest.mark.parametrize("name", SAMPLES)


def format_name(name):
    return {"icu": "json", "xliff2": "xliff"}.get(name, name)


@pytest.fixture(params=[*SAMPLES, *(f"files/{folder}" for folder in FOLDERS.split())])
def files(request):
    """A format's own small sample, or a folder of real files: each with its format and a seed."""
    name = request.param
    if name in SAMPLES:
        return [(load_format(format_name(name))[1], SAMPLES[name], random.Random(name))]
    found = {path: path.read_bytes() for path in (request.getfixturevalue("data") / name).iterdir()}
    return [
        (load_format(detect_format(path, data))[1], data, random.Random(path.name))
        for path, data in found.items()
    ]


@pytest.fixture
def translate(perpend, chat, name):
    """Runs the command on the format's sample. `translate.output` is the file that it makes."""
    source, output = (Path(n + load_format(format_name(name))[1].suffixes[0]) for n in ("en", "de"))
    source.write_bytes(SAMPLES[name])
    columns = ("--column", "text") if name in ("csv", "tsv", "jsonl") else ()

    def run(*flags):
        pair = ("--from", "en", "--to", "de", "--format", format_name(name), *columns)
        return perpend("translate", source, "-o", output, *pair, *chat.flags, *flags)

    run.output = output
    return run


def test_every_format_has_a_sample():
    own_tests = {"pdf", "picture", "lines"}
    assert {*map(format_name, SAMPLES)} | own_tests == {*plugins.names("formats")}


def with_other_words(text, rng):
    word = re.compile(rf"{TOKEN.pattern}|[a-z]{{2,}}")
    return word.sub(lambda w: pseudo_text(w[0]) if rng.random() < 0.7 else w[0], text)


def test_nothing_but_the_text_changes(files):
    for format, data, rng in files:
        plain = not format.binary and b"\0" not in data
        data = re.sub(rb"\r?\n", rng.choice([b"\r\n", b"\n"]), data) if plain else data
        document = format.read(data, GERMAN)
        texts = {s.id: Masked(with_other_words(s.text, rng), s.masks) for s in document.segments}
        output = document.merge(texts)
        if plain:
            assert {*re.findall(rb"\r?\n", output)} == {*re.findall(rb"\r?\n", data)}
        if format.kind == "catalog":
            again = format.read(data, Reading(GERMAN.target, previous=output)).segments
            written = [segment.existing for segment in again]
        else:
            written = format.read(output, Reading()).segments
        assert list(map(placeholders, written)) == list(map(placeholders, document.segments))


def placeholders(text):
    """A format may number an argument, or give a link the label that its words were."""
    kinds = ("placeholder", "code", "url", "email")
    return Counter(re.sub(r"\d+\$", "", m.shown) for m in text.masks if m.kind in kinds)


def test_a_reply_adds_no_structure(files):
    for format, data, rng in files:
        segments = format.read(data, GERMAN).segments
        for segment in rng.sample(segments, min(len(segments), 30)):
            assert not reply_faults(segment, remask(segment, segment.text))
            words = segment.text.split(" ")
            words.insert(rng.randint(0, len(words)), rng.choice(INVENTED[:6]))
            assert reply_faults(segment, remask(segment, " ".join(words))), words


# Places where a reader sees words, and a plain reading of the format might not.
PLACES = {
    "a.md": [
        "![%s](a.png)",
        '[a](b.html "%s")',
        '!!! note "%s"\n    Text',
        "<details><summary>%s</summary></details>",
        "```mermaid\nA[%s] --> B\n```",
        "```{note}\n%s\n```",
        '{{< figure caption="%s" >}}',
        '<input value="%s">',
        "[^1]: %s",
    ],
    "a.mdx": [
        '<Tab label="%s" />',
        '<Quiz choices={[{text: "%s"}]} />',
        '<Card body="%s" />',
        '{"%s"}',
        'export const note = "%s"',
        ":::tip %s\nText\n:::",
        "<Note>\n    %s\n</Note>",
        "<Box top={<b>%s</b>} />",
    ],
    "a.html": [
        "<textarea>%s</textarea>",
        '<input type="submit" name="go" value="%s">',
        '<iframe srcdoc="<p>%s</p>"></iframe>',
        "<svg><text>%s</text></svg>",
        '<optgroup label="%s"></optgroup>',
        "<noscript>%s</noscript>",
        "<p><ruby>Pier<rt>%s</rt></ruby></p>",
        '<p>{%% trans "%s" %%}</p>',
    ],
    "a.rst": [
        ".. toctree::\n\n   %s <travel>",
        ".. unknown::\n\n   %s",
        ".. csv-table::\n\n   %s, 2",
        ".. |a| replace:: %s",
        ".. image:: a.png\n   :alt: %s",
        "+-----------------------+\n| %s |\n+-----------+-----------+\n| A         | B         |\n+-----------+-----------+",
        ".. raw:: html\n\n   <p>%s</p>",
        ":abbr:`ETA (%s)`",
    ],
    "a.vtt": ["00:01.000 --> 00:09.000\n<ruby>Pier<rt>%s</rt></ruby>"],
}


@pytest.mark.parametrize(("name", "place"), [(n, p) for n in PLACES for p in PLACES[n]])
def test_nothing_is_left_out_in_silence(perpend, name, place):
    rng = random.Random(place)
    words = " ".join(["Every", *rng.sample(["boat", "pier", "mast", "tide"], 3)]).ljust(21, "s")
    blocks = [place % words] + ["Plain text."] * (0 if name == "a.vtt" else 2)
    head = "WEBVTT\n\n" if name == "a.vtt" else ""
    Path(name).write_text(head + "\n\n".join(rng.sample(blocks, len(blocks))) + "\n")
    done = perpend("translate", name, "--from", "en", "--to", "de", "--model", "pseudo")
    assert (pseudo_text(words) in done.out) != (f"{name}: 1 not translated" in done.err)


def all_text(paths):
    def parts(path):
        data = path.read_bytes()
        return unzipped(data).values() if zipfile.is_zipfile(path) else [data]

    return b"".join(part for path in paths for part in parts(path))


@every_format
def test_no_mode_loses_a_persons_text(translate, chat, name):
    rng = random.Random(name)
    chat.script = lambda seen: answer(seen, lambda text: f"{pseudo_text(text)} Handarbeit")
    assert translate("--effort", "low", "--no-cache", "--mark", "none").status == 0
    theirs, count = translate.output.read_bytes(), all_text([translate.output]).count(b"Handarbeit")
    assert count
    chat.script = answer
    for number, mode in enumerate([(), rng.choice(MODES)]):
        for path in Path().glob("*de.*"):
            path.unlink()
        translate.output.write_bytes(theirs)
        with pytest.MonkeyPatch.context() as patch:  # Another machine does not know who wrote it.
            patch.setenv("PERPEND_HOME", f"home{number}")
            translate("--effort", "low", *mode)
        assert all_text(Path().glob(f"{translate.output}*")).count(b"Handarbeit") >= count, mode


@every_format
def test_a_project_file_writes_nothing_outside_its_folder(perpend, name, monkeypatch, tmp_path):
    rng, suffix = random.Random(name), load_format(format_name(name))[1].suffixes[0]
    Path("project").mkdir()
    monkeypatch.chdir("project")
    Path(f"en{suffix}").write_bytes(SAMPLES[name])
    Path("link").symlink_to(tmp_path)
    for folder in rng.sample(["..", "a/../..", "link", "{dir}/..", tmp_path.as_posix()], 2):
        entry = f'path = "en{suffix}", output = "{folder}/de{suffix}"'
        Path("perpend.toml").write_text(f'to = "de"\nfiles = [{{{entry}}}]')
        assert "outside the project's folder" in perpend("translate", "--model", "pseudo").err
    assert [path.name for path in tmp_path.iterdir()] == ["project"]


@every_format
def test_paid_work_is_found_again_under_other_flags(translate, chat, name):
    rng, paid = random.Random(name), []

    def until_the_quota_ends(seen):
        if kind_of(seen) in ("draft", "pack"):
            if paid:
                return error(429, "You exceeded your quota", code="insufficient_quota")
            paid.extend(texts_of(seen))
        return answer(seen)

    chat.script = until_the_quota_ends
    translate("--pack", rng.choice([2, 3]), "--concurrency", 1)
    chat.script = answer
    chat.requests.clear()
    flags = ("--pack", rng.choice([4, 50]), *rng.choice([("--rpm", 9000), ("--mark", "none")]))
    assert translate(*flags).status == 0
    resumed = Counter(chat.asked())
    chat.requests.clear()
    translate(*flags, "--redo", "--no-cache")
    assert paid and resumed + Counter(paid) == Counter(chat.asked())
