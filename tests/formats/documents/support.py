"""Small documents of our own, and ways to translate them."""

import io
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter

import docutils.core
import nbformat
import openpyxl
import pptx
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from perpend.formats.base import Reading
from perpend.formats.registry import load_format
from perpend.languages import language
from perpend.masks import Masked
from perpend.models.pseudo import pseudo_text


def needs_libreoffice(part):
    """Skip without this part of LibreOffice. Linux installs each one on its own."""
    program = f"lo{part.lower()}" if sys.platform == "linux" else "soffice"
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs LibreOffice {part}")


def converted(files, kind):
    """Return the files as LibreOffice saves them in another format, or again in their own."""
    folder = files[0].parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "out", *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=600)
    return [folder / "out" / f"{file.stem}.{kind}" for file in files]


def read(name, data, to=None, **options):
    data = data.encode() if isinstance(data, str) else data
    reading = Reading(target=to and language(to), **options)
    return load_format(name)[1].read(data, reading)


def sources(name, data):
    return [segment.text for segment in read(name, data).segments]


def translate(name, data, change=pseudo_text, to=None, **options):
    """`change` is a function of a segment's text, or the new texts in order."""
    document = read(name, data, to, **options)
    new = map(change, (s.text for s in document.segments)) if callable(change) else change
    pairs = zip(document.segments, new, strict=True)
    merged = document.merge({s.id: Masked(text, s.masks) for s, text in pairs})
    return merged.decode() if isinstance(data, str) else merged


def skeleton(name, data):
    return translate(name, data, lambda _: "x")


def latin_words(text):
    """The words that pseudo-translation left as they were, but for addresses."""
    return re.findall(r"[A-Za-z]{2,}", re.sub(r"(?:https?://|www\.)\S+|\S+@\S+", "", text))


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, 0 if name == "mimetype" else 8)
    return out.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def docx(body):
    schemas = "http://schemas.openxmlformats.org"
    relations = f"{schemas}/officeDocument/2006/relationships"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
            '<Override PartName="/word/document.xml" ContentType="application/vnd.'
            'openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships">'
            f'<Relationship Id="r1" Type="{relations}/officeDocument" '
            'Target="word/document.xml"/></Relationships>',
            "word/document.xml": f'<w:document xmlns:w="{schemas}/wordprocessingml/2006/main">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, result):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    code = f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    return mark("begin") + code + mark("separate") + run(result) + mark("end")


def epub(body, **more):
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="b/p.opf"/></container>',
            "b/p.opf": '<package xmlns:dc="http://purl.org/dc/elements/1.1/" version="3.0" '
            'xml:lang="en"><metadata><dc:title>Tides</dc:title><dc:language>en</dc:language>'
            '</metadata><manifest><item id="a" href="one%20a.xhtml" '
            'media-type="application/xhtml+xml"/></manifest>'
            '<spine><itemref idref="a"/></spine></package>',
            "b/one a.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en">\n'
            f"<head><script src='a.js'/></head><body>{body}</body></html>",
        }
        | more
    )


def rst_elements(text):
    """The kinds of element that docutils finds. What only Sphinx knows is a problem to it."""
    quiet = {"report_level": 5, "halt_level": 5, "syntax_highlight": "none"}
    tree = docutils.core.publish_doctree(text, settings_overrides=quiet)
    for remark in [
        each for each in tree.findall(docutils.nodes.system_message) if each["level"] < 2
    ]:
        remark.parent.remove(remark)
    return Counter(node.tagname for node in tree.findall(docutils.nodes.Element))


def saved(document):
    document.save(out := io.BytesIO())
    return out.getvalue()


def slides(text="Turn ", width=6, wraps=True):
    """One box, so many inches wide and half an inch high, and a speaker's note."""
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    paragraph = slide.shapes.add_textbox(0, 0, width * 914_400, 457_200).text_frame.paragraphs[0]
    slide.shapes[0].text_frame.word_wrap = wraps
    paragraph.add_run().text = text
    (bold := paragraph.add_run()).text, bold.font.bold = "the lamp", True
    slide.notes_slide.notes_text_frame.text = "Speak up"
    return saved(deck)


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


def odt(body):
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "text", "style", "fo"))
    style = '<style:style style:name="{}"><style:text-properties {}/></style:style>'.format
    styles = style("B", 'fo:font-weight="bold"') + style("R", 'office:rsid="1"')
    styles += style("H", 'text:display="none"')
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f"<office:document-content {spaces}><office:automatic-styles>{styles}"
            f"</office:automatic-styles><office:body>{body}</office:body></office:document-content>",
        }
    )


RST = """\
Tide *tables*
=============

See `Tide rules`_, :ref:`the ferries <f>` and ``code`` in **bold**
text [1]_, or `a chart <https://a.org/x_y>`_. For example::

    keep this

- First *item*

  1. Second item

.. note:: Mind the gap.

   Inside the note.

.. code-block:: python
   :caption: Some code

   keep = this

+-------+----------+
| Port  | When     |
+=======+==========+
| Dover | At noon  |
|       | or later |
+-------+----------+

=====  =====
Boat   Oars
=====  =====
Skiff  Two
=====  =====

Tide rules
----------

.. [1] The footnote.
"""

MDX = """\
import {Tip} from "./tip"
export const keep = {a: "Keep this"}

# Tide *tables*

<Tip kind={a > b ? "Keep this" : `{`}>
    Press <Key name="go" /> or <b>the {thing}</b> now.

    ```js
    keep(this)
    ```
</Tip>

| Port | When |
|---|---|
| Dover | At `{noon` sharp |
"""

MARKDOWN = """\
---
title: Tide tables
layout: page
---

# The *tide* table

See [the table](#the-tide-table "Hover here"), [ferries] and `code` in **bold _and_
slanted** text.[^1] Write to <a@b.org> or ![a chart](c.png) at https://a.org/x_y today.

> Quoted ~~old~~ text\\
> over <span title="A hint">two</span> lines, <!-- note --> `a` or `b`.

- [ ] First *item*
  1. Second item

Underlined *heading* here
---

| Port | When |
|------|------|
| Dover `a\\|b` *pier* | At noon |

!!! note "Mind the *gap*"

    Inside the note.

<div title="A box">
Some <b>raw</b> text.
</div>

[^1]: The footnote.

[ferries]: f.md 'All ferries'
"""

BODY = (
    '<h1 id="a">Tide <i>table</i></h1><p>See <a href="#a" title="Go up">the <b>table</b></a>, '
    '<a href="b">boats</a>,<br/><code>x &lt; y</code> and <img src="c.png" alt="A chart"/> here.'
    "</p><ul><li><a href='c'>Home</a></li></ul>"
)

SAMPLES = {
    "text": b"Tides\n=====\n\nThe ferry leaves at noon and it\ncomes back at six.\n\n"
    b"Quay Street\nDover\n\n- One oar\n- Two oars\n",
    "markdown": MARKDOWN.encode(),
    "html": f'<!doctype html><html lang="en"><title>Tides</title><p title=Hint>Hi{BODY}'.encode(),
    "epub": epub(BODY),
    "docx": docx(
        f"<w:p>{run('Turn ')}{run('the lamp', '<w:b/>')}<w:r><w:tab/></w:r>"
        f'<w:hyperlink w:anchor="a">{run("off", "<w:i/>")}{run(" now")}</w:hyperlink>'
        f'{run(" or ")}<w:hyperlink w:anchor="b">{run("later")}</w:hyperlink>'
        f"{run(', see ')}{field('REF a', 'Table one')}{run(' on page ')}{field('PAGE', '3')}"
        f"{run('.')}</w:p><w:p>{run('Tides', '<w:b/>')}</w:p>"
    ),
    "rst": RST.encode(),
    "mdx": MDX.encode(),
    "notebook": nbformat.writes(
        nbformat.v4.new_notebook(
            cells=[
                nbformat.v4.new_markdown_cell("# Tide table\n\nSee *this* now.", id="a"),
                nbformat.v4.new_code_cell("print('Keep this')", id="b"),
                nbformat.v4.new_markdown_cell("Go [up](#Tide-table).", id="c"),
            ]
        )
    ).encode(),
    "pptx": slides(),
    "xlsx": workbook(["Port", CellRichText("Open ", TextBlock(InlineFont(b=True), "now"))]),
    "odt": odt(
        '<text:h>Tides</text:h><text:p>Tu<text:span text:style-name="R">rn</text:span> '
        '<text:span text:style-name="B">the <text:a>lamp</text:a></text:span> off<text:note>'
        "<text:note-body><text:p>A note</text:p></text:note-body></text:note>.</text:p>"
    ),
    "srt": b"1\n00:00:01,000 --> 00:00:02,000\n{\\an8}If the <i>tide</i>\nturns\n\n"
    b"2\n00:00:03,000 --> 00:00:04,000\n- Do we sail?\n- We sail.\n",
    "vtt": b"WEBVTT\nLanguage: en\n\nNOTE kept\n\nfirst\n00:01.000 --> 00:02.000 line:0\n"
    b"<v Ann>If the <i>tide</i>\nturns\n\n00:03.000 --> 00:04.000\n- Do we sail?\n- We sail.\n",
    "ass": b"[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
    b"Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    b"Dialogue: 0,0:00:01.00,0:00:02.00,A,Ann,0,0,0,,{\\an8}If, the {\\i1}tide{\\i0}\\Nturns\n"
    b"Dialogue: 0,0:00:03.00,0:00:04.00,A,,0,0,0,,- Do we sail?\\N- We sail.\n",
}
