"""Real files, pseudo-translated, as independent readers see them."""

import html
import io
import json
import re

import docx
import lxml.etree
import lxml.html
import pysubs2
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from perpend.system.storage import decode
from perpend.text.widths import width
from tests.formats.documents.support import latin_words, read, skeleton, translate, unzipped

CODE = ("code", "pre", "script", "style", "kbd", "samp", "var", "tt", "textarea", "math")
TRANSLATED = ("alt", "title", "placeholder", "value", "content", "aria-label", "charset")
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def samples(data, name):
    """Each sample's bytes, and those of its pseudo-translation."""
    paths = sorted((data / "files" / name).iterdir())
    assert paths
    for path in paths:
        old = path.read_bytes()
        new = translate(name, old)
        document, back = read(name, old), read(name, new)
        assert document.merge({}) == old
        assert len(back.segments) == len(document.segments)
        corrected = document.merge({segment.id: segment for segment in back.segments})
        assert skeleton(name, corrected) == skeleton(name, new)
        yield old, new


def local(element):
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else "comment"


def tree(root):
    """Tags, nesting, attributes and code."""
    return [
        (
            local(element),
            len(element),
            {key: value for key, value in element.items() if key not in TRANSLATED},
            "".join(element.itertext()) if local(element) in CODE else "",
        )
        for element in root.iter()
    ]


def prose(root):
    outside_code = " and ".join(f"not(ancestor::*[local-name()='{tag}'])" for tag in CODE)
    return " ".join(root.xpath(f"//text()[{outside_code}] | //@alt | //*[local-name()='a']/@title"))


def page(body):
    return lxml.html.document_fromstring(f"<body>{body}</body>")


def test_commonmark_examples_keep_tags_code_and_link_targets(data):
    examples = json.loads((data / "files/commonmark/spec-0.31.2.json").read_bytes())
    assert len(examples) == 652
    render = MarkdownIt("commonmark").render
    changed, untranslated = [], []
    for example in examples:
        old = example["markdown"]
        document, new = read("markdown", old), translate("markdown", old)
        assert document.merge({}) == old.encode()
        assert len(read("markdown", new).segments) == len(document.segments), example
        if tree(page(render(old))) != tree(page(render(new))):
            changed.append((example["example"], old, new))
        # Some examples are about tags and addresses that are not quite valid. Those stay masked.
        if latin_words(prose(page(render(new)))) and not re.search(r"<|&\w+;|\[\[|\$", old):
            untranslated.append((example["example"], old, new))
    assert changed == []
    assert untranslated == []


def test_markdown(data):
    parser = MarkdownIt("commonmark").enable("table")
    for plugin in (admon_plugin, deflist_plugin, footnote_plugin, front_matter_plugin):
        parser.use(plugin)

    def parsed(content):
        text = re.sub(r'<a id="[\w-]+"></a>', "", content.decode()).replace("\n\n\n", "\n\n")
        text = re.sub(r'(?m)^( *)=== "', r'\1!!! tab "', text)
        # The reader would show an admonition's type as its title.
        text = re.sub(r'(!!!|\?\?\?\+?) [\w -]+?( ".*")?$', r"!!! x\2", text, flags=re.MULTILINE)
        # Nor does it find an admonition within a definition, where a list has the same shape.
        return page(parser.render(text.replace(":   !!! x", "-   -   0")))

    for old, new in samples(data, "markdown"):
        assert tree(parsed(old)) == tree(parsed(new))
        text = re.sub(r":[\w-]+:|\{[^{}]*\}|\+\+\S+\+\+", "", prose(parsed(new)))
        assert latin_words(text) == []


def test_html(data):
    for old, new in samples(data, "html"):
        before, after = (lxml.html.document_fromstring(each.decode()) for each in (old, new))
        assert tree(before) == tree(after)
        assert latin_words(prose(after)) == []


def test_epub(data):
    for old, new in samples(data, "epub"):
        before, after = unzipped(old), unzipped(new)
        assert list(before) == list(after)
        assert new[30:58] == b"mimetypeapplication/epub+zip"
        for name in before:
            if not name.endswith((".xhtml", ".ncx", ".opf")):
                assert before[name] == after[name]
                continue
            root = lxml.etree.fromstring(after[name])
            source = lxml.etree.fromstring(before[name])
            lxml.etree.strip_elements(source, "{*}rt", "{*}rp", "{*}rtc", with_tail=False)
            lxml.etree.strip_tags(source, "{*}ruby", "{*}rb")  # Readings are the source's alone.
            assert tree(source) == tree(root)
            if name.endswith(".xhtml"):
                lxml.etree.strip_elements(root, "{*}case")  # Chemical markup.
                assert latin_words(prose(root)) == []


def test_docx(data):
    def looks(paragraph):
        return {(run.bold, run.italic, run.underline) for run in paragraph.runs if run.text.strip()}

    def outline(content):
        document = docx.Document(io.BytesIO(content))
        paragraphs = [
            (p.style.name, len(p.text), looks(p), [link.url for link in p.hyperlinks])
            for p in document.paragraphs
        ]
        cells = [[len(row.cells) for row in table.rows] for table in document.tables]
        return paragraphs, cells, len(document.inline_shapes)

    def objects(root):
        names = "p drawing txbxContent footnoteReference bookmarkStart fldChar instrText tab br"
        return [element.tag for element in root.iter(*(W + name for name in names.split()))]

    for old, new in samples(data, "docx"):
        assert outline(old) == outline(new)
        before, after = unzipped(old), unzipped(new)
        assert list(before) == list(after)
        for name in before:
            if b"</w:t>" not in before[name]:
                assert before[name] == after[name]
                continue
            root = lxml.etree.fromstring(after[name])
            assert objects(root) == objects(lxml.etree.fromstring(before[name]))
            assert latin_words(" ".join(text.text or "" for text in root.iter(W + "t"))) == []


@pytest.mark.parametrize("name", ["srt", "vtt", "ass"])
def test_subtitles(data, name):
    def cues(content):
        return pysubs2.SSAFile.from_string(decode(content).text)

    def outline(cue):
        tags = re.findall(r"\{.*?\}", cue.text)
        return cue.start, cue.end, cue.style, cue.name, tags

    def fits(cue):
        return all(width(line) <= 42 for line in cue.plaintext.splitlines())

    for old, new in samples(data, name):
        assert list(map(outline, cues(old))) == list(map(outline, cues(new)))
        for source, cue in zip(cues(old), cues(new), strict=True):
            assert cue.text.count("\\N") == source.text.count("\\N") or not fits(source)
            # This reader takes a note that follows a cue for part of it.
            assert latin_words(html.unescape(cue.plaintext).split("NOTE")[0]) == []


def test_licences_as_plain_text(data):
    for path in (data / "files/licences").iterdir():
        old = path.read_text()
        new = translate("text", old)
        assert len(read("text", new).segments) == len(read("text", old).segments)
        assert [len(p.split()) for p in old.split("\n\n")] == [
            len(p.split()) for p in new.split("\n\n")
        ]
        assert latin_words(re.sub(r"<\S+>|\{\w+\}", "", new)) == []
