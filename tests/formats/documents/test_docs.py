"""MDX, reStructuredText and notebooks."""

import re

import docutils.core
import pytest

from perpend.errors import InputError
from tests.formats.documents.support import (
    MDX,
    RST,
    SAMPLES,
    latin_words,
    read,
    rst_elements,
    sources,
    translate,
)


def test_mdx_has_only_its_prose_translated():
    assert sources("mdx", MDX)[1] == "Press <x1/> or <g2>the <x3/></g2> now."
    new = translate("mdx", MDX)
    assert (new.count("Keep this"), "    keep(this)\n" in new, "Press" in new) == (2, True, False)


def test_text_does_not_become_mdx():
    assert translate("mdx", "a < b", ["import {a} <5"]) == r"import&#32;\{a} &lt;5"
    with pytest.raises(InputError, match="line 3: a brace is not closed"):
        read("mdx", "One\n\n{two")


def test_real_mdx(data):
    kept = re.compile(r"^```.*?^```|^<[A-Z].*?/>", re.DOTALL | re.MULTILINE)
    for path in (data / "more-files/mdx").iterdir():
        new = translate("mdx", path.read_text())
        props = re.compile(r'\b(?:text|explain|label|alt)(?:: |=)"(?:[^"\\]|\\.)*"')
        before, after = (kept.findall(props.sub("", each)) for each in (path.read_text(), new))
        assert after == before != []
        assert not latin_words(
            re.sub(r"<[^>]*>|`.*?`|\]\(.*?\)|\[.?[\[!].*?\]", "", kept.sub("", new))
        )


def test_a_link_to_a_notebooks_heading_still_reaches_it():
    assert '"# <a id=\\"Tide-table\\"></a>' in translate("notebook", SAMPLES["notebook"].decode())


def test_an_underline_fits_its_title_and_a_link_still_reaches_it():
    new = translate("rst", "See Tides_.\n\nTides\n=====\n", ["<g1>潮</g1>を見る", "潮汐表と時刻"])
    assert new.endswith("潮汐表と時刻\n============\n")
    page = docutils.core.publish_string(new, writer="html5").decode()
    assert '<a class="reference internal" href="#tides">潮</a>を見る' in page


def test_rst_keeps_its_code_and_draws_its_tables_again():
    new = translate(
        "rst", RST, lambda text: text.replace("Dover", "Port of Dover").replace(":", "：")
    )
    assert "For example::\n\n    keep this\n" in new
    assert "| Port of Dover | At noon  |\n|               | or later |\n" in new
    assert not {"keep this", "keep = this"} & {*sources("rst", RST)}
    assert {"Some code", "Mind the gap.", "Inside the note.", "Skiff"} < {*sources("rst", RST)}


def test_real_rst(data):
    for path in (data / "more-files/rst").iterdir():
        old, new = path.read_text(), translate("rst", path.read_text())
        before, after = (rst_elements(text) for text in (old, new))
        assert {*(before - after), *(after - before)} <= {"target"}
        tree = docutils.core.publish_doctree(new, settings_overrides={"report_level": 5})
        prose = (
            n
            for n in tree.findall(docutils.nodes.Text)
            if n.parent.tagname in ("title", "paragraph")
        )
        own = (n for n in prose if n.parent.parent.tagname != "system_message")
        assert not latin_words(re.sub(r"%\(\w+\)\w|<\w+>", "", " ".join(own)))
