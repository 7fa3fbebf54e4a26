"""How time and memory grow from a 1 MB to a 10 MB file, to extract and merge.

Run as `python -m benchmarks.file_size [FORMAT...]`. Linear growth is a ratio of 10. Each file is
generated, and measured in a process of its own. For an archive, the size is that of the XML.
A PDF has a tenth of the size, in drawing instructions: about 40 and 400 pages.
"""

import io
import json
import resource
import sys
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context

import pikepdf

from perpend.formats.base import Reading
from perpend.formats.registry import load_format
from perpend.languages import language
from perpend.masks import Masked
from perpend.models.pseudo import pseudo_text

SIZES = (10**6, 10**7)
LEAD, STRESS, REST = "Ferry @ leaves the quay at ", "noon", ", unless the tide turns before then."
PLAIN = LEAD + STRESS + REST
TAGGED = f"{LEAD}<b>{STRESS}</b>{REST}"
RUN = '<w:r><w:rPr>{}</w:rPr><w:t xml:space="preserve">{}</w:t></w:r>'.format
UNIT = {"stringUnit": {"state": "translated", "value": PLAIN}}

# The start of a file, one entry with @ for its number, and the end.
FILES: dict[str, tuple[str, str, str]] = {
    "lines": ("", f"{PLAIN}\n", ""),
    "text": ("", f"{PLAIN}\n{PLAIN}\n\n", ""),
    "markdown": ("", f"## Ferry @\n\n{LEAD}**{STRESS}**{REST}\nSee [it](a.md). {PLAIN}\n\n", ""),
    "html": ("<html><body>", f'<p title="Ferry @">{TAGGED} {PLAIN}</p>\n', "</body></html>"),
    "epub": ("<html><body>", f"<p>{TAGGED} {PLAIN}</p>\n", "</body></html>"),
    "docx": (
        '<w:document xmlns:w="w"><w:body>',
        f"<w:p>{RUN('', LEAD)}{RUN('<w:b/>', STRESS)}{RUN('', REST)}</w:p>",
        "</w:body></w:document>",
    ),
    "mdx": ("", f"<Tip n={{@}}>\n\n{LEAD}<b>{STRESS}</b>{REST} {PLAIN}\n\n</Tip>\n\n", ""),
    "rst": ("", f"Ferry @\n==========\n\n{LEAD}**{STRESS}**{REST}\n{PLAIN}\n\n", ""),
    "notebook": ('{"cells": [', f'{{"cell_type": "markdown", "source": ["{PLAIN}"]}},', "{}]}"),
    "odt": ("<office:text>", f"<text:p>{PLAIN} {PLAIN}</text:p>", "</office:text>"),
    "pptx": ("<p:sld>", f"<p:sp><a:p><a:r><a:t>{PLAIN}</a:t></a:r></a:p></p:sp>", "</p:sld>"),
    "xlsx": (
        "<worksheet><sheetData>",
        f'<row><c r="A@" t="inlineStr"><is><t>{PLAIN}</t></is></c></row>',
        "</sheetData></worksheet>",
    ),
    "pdf": ("", f"({PLAIN}) '\n({PLAIN}) '\n(Ahoy.) ' T*\n", ""),
    "properties": ("", f"key@ = {PLAIN}\n", ""),
    "resx": ("<root>", f'<data name="key@"><value>{PLAIN}</value></data>\n', "</root>"),
    "qt": ("<TS><context>", f"<message><source>{PLAIN}</source></message>\n", "</context></TS>"),
    "fluent": ("", f"key@ = {PLAIN}\n", ""),
    "stringsdict": (
        "<plist><dict>",
        f"<key>@</key><dict><key>other</key><string>{PLAIN}</string></dict>\n",
        "</dict></plist>",
    ),
    "srt": ("", f"@\n00:00:01,000 --> 00:00:02,000\n{LEAD}\n<i>{STRESS}</i>{REST}\n\n", ""),
    "vtt": ("WEBVTT\n\n", f"00:01.000 --> 00:02.000\n{LEAD}\n<i>{STRESS}</i>{REST}\n\n", ""),
    "ass": ("[Events]\n", f"Dialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{{\\an8}}{PLAIN}\n", ""),
    "po": ("", f'msgid "{PLAIN}"\nmsgstr ""\n\n', ""),
    "xliff": (
        '<xliff version="1.2"><file source-language="en"><body>',
        f'<trans-unit id="@"><source>{PLAIN}</source></trans-unit>\n',
        "</body></file></xliff>",
    ),
    "json": ("{", f'"key@": "{PLAIN}",\n', '"last": "End"}'),
    "arb": ("{", f'"key@": "{PLAIN}",\n', '"last": "End"}'),
    "android": ("<resources>", f'<string name="key@">{TAGGED}</string>\n', "</resources>"),
    "strings": ("", f'"key@" = "{PLAIN}";\n', ""),
    "xcstrings": (
        '{"sourceLanguage": "en", "version": "1.0", "strings": {',
        f'"key@": {json.dumps({"localizations": {"en": UNIT}})},\n',
        '"End": {}}}',
    ),
    "yaml": ("en:\n", f"  key@: {PLAIN}\n", ""),
    "csv": ("id,text\n", f'@,"{PLAIN}"\n', ""),
    "tsv": ("id\ttext\n", f"@\t{PLAIN}\n", ""),
    "jsonl": ("", f'{{"id": @, "text": "{PLAIN}"}}\n', ""),
}
BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
    "book.opf": '<package><item href="a.xhtml" media-type="application/xhtml+xml"/></package>',
}


def package(folder: str, root: str, listed: str, text: str) -> dict[str, str]:
    return {
        f"{folder}/{root}.xml": f'<{root}><{listed}s><{listed} r:id="a"/></{listed}s></{root}>',
        f"{folder}/_rels/{root}.xml.rels": '<all><Relationship Id="a" Target="a.xml"/></all>',
        f"{folder}/a.xml": text,
    }


def pages(lines: list[str]) -> bytes:
    file, name = pikepdf.new(), pikepdf.Name
    font = file.make_indirect({"/Subtype": name.Type1, "/BaseFont": name.Helvetica})
    for at in range(0, len(lines), 42):
        page, shown = file.add_blank_page(), "\n".join(lines[at : at + 42])
        page.Resources = pikepdf.Dictionary(Font={"/F": font})
        page.Contents = file.make_stream(f"BT /F 10 Tf 12 TL 50 750 Td {shown} ET".encode())
    file.save(out := io.BytesIO())
    return out.getvalue()


def generate(name: str, size: int) -> bytes:
    start, entry, end = FILES[name]
    size //= 10 if name == "pdf" else 1
    out = io.StringIO()
    out.write(start)
    for number in count(1):
        out.write(entry.replace("@", str(number)))
        if out.tell() >= size:
            break
    text = out.getvalue() + end
    if name == "pdf":
        return pages(text.splitlines())
    members = {
        "docx": {"word/document.xml": text},
        "epub": BOOK | {"a.xhtml": text},
        "odt": {"content.xml": text},
        "pptx": package("ppt", "presentation", "sldId", text),
        "xlsx": package("xl", "workbook", "sheet", text),
    }.get(name)
    if not members:
        return text.encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return packed.getvalue()


def translate(name: str, data: bytes) -> bytes:
    form = load_format(name)[1]
    columns = ("text",) if form.kind == "table" and name != "xlsx" else ()
    document = form.read(data, Reading(language("de"), language("en"), columns=columns))
    if not document.segments:
        raise SystemExit(f"The generated {name} file has no segment.")
    return document.merge({s.id: Masked(pseudo_text(s.text), s.masks) for s in document.segments})


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 10**6


def measure(name: str, size: int) -> tuple[float, float]:
    """CPU seconds, and the growth of peak memory in MB, after a small file has warmed up."""
    translate(name, generate(name, 1000))
    memory = peak_megabytes()
    data = generate(name, size)
    started = time.process_time()
    translate(name, data)
    return time.process_time() - started, peak_megabytes() - memory


def main() -> None:
    print("| Format | 1 MB (s) | 10 MB (s) | Ratio | 1 MB (MB) | 10 MB (MB) | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in sys.argv[1:] or FILES:
            (fast, small), (slow, large) = pool.map(measure, [name] * 2, SIZES)
            times = f"{fast:.2f} | {slow:.1f} | {slow / fast:.1f}"
            print(
                f"| {name} | {times} | {small:.0f} | {large:.0f} | {large / small:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
