"""What holds for every catalog and table format."""

import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perpend.errors import InputError
from perpend.formats.base import Approved
from perpend.masks import TOKEN, Masked
from tests.formats.catalogs.support import (
    CATALOGS,
    SAMPLES,
    TABLES,
    existing,
    pseudo,
    read,
    sources,
    structure,
    translate,
)
from tests.formats.fuzzing import capped, every_length, few_examples

SYNTAX = [
    *"\"'&<>|#@?{}\\:;,=-*[]!`\n\r\t é字😀\x85\u2028",
    "-->",
    "]]>",
    "''",
    ": ",
    " #",
    "*/",
    "no",
]
PROSE = st.lists(st.sampled_from(SYNTAX), max_size=6).map("".join)
ANYTHING = st.lists(st.sampled_from([*SYNTAX, "%", "%s", "{a}"]) | st.characters(), max_size=6)


def with_text(document, text):
    """Each segment's tokens, with `text` around and between them."""
    return {
        s.id: Masked(text + text.join([*TOKEN.findall(s.text), "ø"]) + text, s.masks)
        for s in document.segments
    }


@pytest.mark.parametrize("name", SAMPLES)
def test_merging_nothing_keeps_the_bytes(name):
    assert read(name).merge({}) == SAMPLES[name].encode()


@pytest.mark.parametrize("name", [n for n in SAMPLES if n[:2] not in {"po", "xl", "xc", "qt"}])
def test_unchanged_text_keeps_its_bytes(name):
    document = read(name)
    assert document.merge({s.id: s for s in document.segments}) == SAMPLES[name].encode()


@pytest.mark.parametrize("name", SAMPLES)
@few_examples
@given(text=ANYTHING.map("".join))
def test_no_translation_changes_the_structure(name, text):
    document = read(name, to="pl")
    output = document.merge(with_text(document, text)).decode()
    assert structure(name, output) == structure(name, translate(name, to="pl"))


@pytest.mark.parametrize("name", CATALOGS)
@few_examples
@given(text=PROSE)
def test_a_translation_reads_back_as_it_was_given(name, text):
    document = read(name, to="ar")
    texts = with_text(document, f"ø{text}ø")
    output = document.merge(texts)
    again = read(name, to="ar", previous=output)
    assert again.merge({}) == output
    plain = str.maketrans("｛｝＃", "{}#")
    for id, found in existing(again).items():
        if name != "po" or not {"{", "}"} & {*text}:  # A brace format doubles them.
            assert found.translate(plain).strip() == texts.pop(id).shown
    assert name == "po" or not texts


@pytest.mark.parametrize("name", CATALOGS)
def test_any_one_segment_can_change_alone(name):
    output = translate(name, to="pl")
    document = read(name, to="pl", previous=output)
    for segment in document.segments:
        new = Approved("Ø" + segment.text, segment.masks)
        again = read(name, to="pl", previous=document.merge({segment.id: new}))
        assert existing(again) == existing(document) | {segment.id: new.shown}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_files_read_as_clean_ones_do(name, encoding):
    data = SAMPLES[name].replace("\n", "\r\n").encode(encoding)
    assert read(name, data).merge({}) == data
    document = read(name, data, "ar")
    assert document.segments == read(name, to="ar").segments
    output = document.merge(pseudo(document)).decode("utf-8" if name == "po" else encoding)
    assert output == translate(name, to="ar").replace("\n", "\r\n")


@pytest.mark.parametrize("name", [name for name in CATALOGS if name != "properties"])
def test_a_broken_translation_is_not_blamed_on_the_source(name):
    with pytest.raises(InputError, match=r"^its translation, line \d+: "):
        read(name, to="de", previous='<a>\n"b": [')


def mutated(text, rng):
    for _ in range(rng.randint(1, 3)):
        at, size = rng.randrange(len(text) + 1), rng.choice([0, 1, 1, 3, 12, 40])
        start = rng.randrange(len(text) + 1)
        lines = text.splitlines(keepends=True) or [""]
        new = rng.choice(
            ["", "", text[start : start + size], rng.choice([*SYNTAX, "\1", "\\ud800"])]
        )
        if rng.random() < 0.3:
            lines[rng.randrange(len(lines))] = rng.choice(["", rng.choice(lines)])
            text = "".join(lines)
        else:
            text = text[:at] + new + text[at + size :]
    return text


@pytest.mark.parametrize("name", SAMPLES)
@every_length
def test_a_damaged_file_is_refused_or_gives_a_readable_output(name, rounds):
    rng, translated, accepted = random.Random(name), translate(name, to="pl"), 0
    for _ in range(rounds):
        source, previous = mutated(SAMPLES[name], rng), None
        if name not in TABLES and rng.random() < 0.5:
            source, previous = SAMPLES[name], mutated(translated, rng)
        document = None
        with capped(), suppress(InputError):
            assert read(name, source).merge({}) == source.encode()
            document = read(name, source, rng.choice(["pl", "ja"]), previous)
        if document:
            accepted += 1
            assert len(sources(document)) == len(document.segments)
            with capped():
                output = document.merge(pseudo(document))
                assert read(name, source, None, output) if previous else read(name, output)
    assert accepted


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("json", "[" * 100_000),
        ("jsonl", '{"a":' * 100_000),
        ("yaml", "[" * 500),
        ("xliff", "<xliff>" + "<group>" * 100_000),
        ("fluent", "a = " + "{" * 100_000),
        ("fluent", "a = " + "{ $n ->\n *[other] " * 9 + "x" + "\n }" * 9),
        ("arb", '{"a": "' + "{g, select, other {" * 10_000 + '"}'),
        ("arb", '{"a": "' + "{n, plural, other {" * 9 + "x" + "}}" * 9 + '"}'),
        (
            "yaml",
            "a0: &a0 ha\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9)),
        ),
    ],
    ids=lambda value: value[:8],
)
def test_input_past_a_limit_is_refused(name, text):
    with capped(), pytest.raises(InputError, match=r"line \d+: .* the limit of"):
        read(name, text, "ar")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("po", 'msgid "a"\nmsgstr "b\n', "line 2: .*closed double quotes"),
        ("po", 'msgid "a"\nmsgid "b"\nmsgstr ""', "line 2: msgid cannot follow msgid"),
        ("json", '{\n"a": "b",\n}', "line 3: .*expected a string"),
        ("arb", '{\n"a": "{n, plural, one {x}}"}', "line 2: .*no 'other' branch"),
        ("yaml", "a: b\n c: d\n", "line 2: the YAML is broken"),
        ("strings", '"a" = "b";\n"c" = "d"\n', "line 2: .*semicolon"),
        ("android", "<resources>\n<string>a & b</string>", "line 2: the XML is broken"),
        ("xliff", "<html/>", "line 1: .*<xliff>"),
        ("properties", "a=b\nc=\\u12", "line 2: .*four hexadecimal digits"),
        ("fluent", "a = b\nc = { $n\n", "line 3: Expected token"),
        ("qt", "<html/>", "line 1: .*<TS>"),
        ("stringsdict", "<plist>\n<dict><key/></dict></plist>", "line 2: .*one value"),
        ("xcstrings", "{}", "sourceLanguage"),
        ("csv", 'id,text\n1,"Row\n', "line 2: .*quote is not closed"),
        ("csv", "id,text\n1,Row, rest\n2,Moor\n", "line 2: .*more cells than the header"),
        ("json", '{\r"a": "b",\r}', "line 3: "),
        ("jsonl", '{"a": "b"}\n[1]\n', "line 2: .*one JSON object"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)
