"""What the engine relies on, for every document and subtitle format."""

import io
import random
import re
from collections import Counter

import docx
import lxml.etree
import lxml.html
import nbformat
import openpyxl
import pptx
import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from perpend.errors import InputError
from perpend.masks import Masked
from tests.formats.documents.support import (
    SAMPLES,
    read,
    rst_elements,
    skeleton,
    translate,
    unzipped,
    zipped,
)
from tests.formats.fuzzing import capped, every_length, few_examples, mutated

every_format = pytest.mark.parametrize("name", SAMPLES)
ARCHIVES = ("docx", "epub", "pptx", "xlsx", "odt")
SYNTAX = [
    *" \t\n\r\0\x1b\u2028\xa0\"'&<>|#*_`~$[](){}!:=+-\\.,1「」語א",
    *("\n\n", "    ", "-->", "<!--", "<b>", "</p>", "&amp;", "]]>", "1. ", "- ", "---", "```"),
    *("[^1]", "!!! note", "::: a", ":smile:", "{#id}", "{name}", r"\N", r"{\b1}", "word", "Wort "),
    "00:00:05,000 --> 00:00:06,000",
]


def hostile(segment, rng):
    """A text that is all syntax, with the segment's masks in any balanced order."""
    todo = [mask.token for mask in segment.masks if not mask.token.startswith("</")]
    rng.shuffle(todo)
    out, opened = [], []
    while True:
        out += rng.choices(SYNTAX, k=rng.randrange(4))
        if opened and (not todo or rng.random() < 0.6):
            out.append(opened.pop().replace("<", "</"))
        elif todo:
            out.append(todo.pop())
            opened += [out[-1]] * out[-1].startswith("<g")
        else:
            return Masked("".join(out), segment.masks)


def structure(name, data):
    """What another program finds in the file, apart from its text."""
    if name in ("srt", "vtt", "ass"):
        cues = pysubs2.SSAFile.from_string(data.decode(), format_=name)
        return [(cue.start, cue.end, cue.style) for cue in cues]
    if name == "docx":
        body = docx.Document(io.BytesIO(data)).element.body
        assert not body.xpath(".//w:hyperlink//w:hyperlink")
        return Counter(e.tag for e in body.iter() if not re.search("}(r|rPr|t|b|i|rtl)$", e.tag))
    if name == "pptx":
        return [len(slide.shapes) for slide in pptx.Presentation(io.BytesIO(data)).slides]
    if name == "xlsx":
        return [cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(data)).active[1]]
    if name == "odt":
        root = lxml.etree.fromstring(unzipped(data)["content.xml"])
        return Counter(e.tag for e in root.iter() if not re.search("}(s|span)$", e.tag))
    if name == "notebook":
        nbformat.validate(notebook := nbformat.reads(data.decode(), 4))
        return [cell.cell_type == "markdown" or cell for cell in notebook.cells]
    if name == "rst":
        return rst_elements(data.decode())
    if name == "mdx":
        return sorted(re.findall(r"(?<!\\)(?:\\\\)*(\{|<(?!/?em>| )/?\w*)", data.decode()))
    if name == "text":
        return len(re.split(r"\n\s*\n", data.decode()))
    if name == "epub":
        root = lxml.etree.fromstring(unzipped(data)["b/one a.xhtml"])
    elif name == "html":
        root = lxml.html.document_fromstring(data.decode())
    else:
        page = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        body = data.decode().split("---\n", 2)[2].replace("\n    ", "\n")
        root = lxml.html.document_fromstring(page.render(body.replace("[^1]:", "Note:")))
        # Within an image's description, other markup is only text.
        blocks = ("h1", "h2", "p", "li", "blockquote", "td", "th", "div", "pre", "hr", "span")
        return [element.tag for element in root.iter(*blocks)]
    return Counter((e.tag, e.get("href"), e.get("src")) for e in root.iter())


@every_format
@pytest.mark.parametrize("bilingual", [False, True])
def test_unchanged_text_gives_the_same_bytes(name, bilingual):
    document = read(name, SAMPLES[name], bilingual=bilingual)
    assert [s.id for s in document.segments] == [str(n) for n in range(len(document.segments))]
    assert document.merge({}) == SAMPLES[name]
    assert translate(name, SAMPLES[name], str, bilingual=bilingual) == SAMPLES[name]


@every_format
@few_examples
@given(rng=st.randoms(use_true_random=True))
def test_any_translation_keeps_the_structure(name, rng):
    document = read(name, SAMPLES[name])
    merged = document.merge({s.id: hostile(s, rng) for s in document.segments})
    assert len(read(name, merged).segments) == len(document.segments)
    assert structure(name, merged) == structure(name, translate(name, SAMPLES[name]))


@pytest.mark.parametrize("name", ["markdown", "html", "epub", "docx", "vtt", "odt", "pptx"])
@few_examples
@given(words=st.lists(st.sampled_from([s for s in SYNTAX if s.isprintable()]), max_size=6))
def test_text_that_looks_like_syntax_reads_back_as_it_was(name, words):
    text = " ".join(f"{''.join(words)} end {''.join(words)}".split())
    back = read(name, translate(name, SAMPLES[name], lambda _: text)).segments
    assert text.lstrip("-> ") in {" ".join(segment.shown.split()).lstrip("-> ") for segment in back}


@every_format
def test_segments_of_the_translated_file_merge_into_the_source(name):
    translated = translate(name, SAMPLES[name])
    corrections = {segment.id: segment for segment in read(name, translated).segments}
    assert read(name, SAMPLES[name]).merge(corrections) == translated


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "pptx"])
def test_the_skeleton_does_not_depend_on_the_text(name):
    longer = translate(name, SAMPLES[name], lambda text: text.replace("e", "e and much more"))
    assert skeleton(name, longer) == skeleton(name, translate(name, SAMPLES[name]))


@every_format
def test_bilingual_output_has_both_texts(name):
    document = read(name, SAMPLES[name])
    both = read(name, translate(name, SAMPLES[name], upper, bilingual=True))
    assert len(both.segments) == len(document.segments)
    for old, new in zip(document.segments, both.segments, strict=True):
        for word in re.findall(r"\w+", old.prose):
            assert word in new.prose
            assert word.upper() in new.prose


def upper(text):
    return re.sub(r"(?<![</])[a-z]", lambda c: c[0].upper(), text)


@pytest.mark.parametrize("name", [name for name in SAMPLES if name not in ARCHIVES])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-8", "\r")]
)
def test_encodings_and_line_ends_are_kept(name, encoding, newline):
    saved = SAMPLES[name].decode().replace("\n", newline).encode(encoding)
    clean = translate(name, SAMPLES[name]).decode()
    assert translate(name, saved) == clean.replace("\n", newline).encode(encoding)


@every_format
@every_length
def test_a_damaged_file_is_read_or_refused(name, rounds):
    rng, accepted = random.Random(rounds), 0
    for _ in range(rounds):
        data = mutated(SAMPLES[name], rng, SYNTAX)
        if name in ARCHIVES and rng.random() < 0.8:
            members = unzipped(SAMPLES[name])
            member = rng.choice(list(members))
            data = zipped(members | {member: mutated(members[member], rng, SYNTAX)})
        try:
            with capped():
                assert read(name, data).merge({}) == data
                translate(name, data, to="ar")
            accepted += 1
        except InputError as error:
            assert error.hint
    assert accepted


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("html", '<p>See <img alt="A mast" src="m.png"> and <img alt="The keel" src="k.png"> here'),
        ("markdown", 'See [one](m.md "A mast") and [two](k.md "The keel") here\n'),
    ],
)
def test_text_within_markup_keeps_its_id_when_a_translation_moves_the_markup(name, text):
    def swapped(text):
        return re.sub(r"See (.*) and (.*) here", r"Sieh \2 und \1 hier", text)

    output = translate(name, text, swapped)
    assert output.index("keel") < output.index("mast")
    assert read(name, output).segments[1:] == read(name, text).segments[1:]
