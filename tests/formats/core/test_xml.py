import pytest

from perpend.formats.base import splice
from perpend.formats.core import xml


def test_nodes_know_their_place():
    file = xml.parse('<a xmlns:w="u">é\r\n<w:b c=">"/><!--d--><![CDATA[<e>]]>&#x41;</a >'.encode())
    raws = [file.raw(node) for node in file.root.children]
    assert raws == ["é\r\n", '<w:b c=">"/>', "<!--d-->", "<![CDATA[<e>]]>", "&#x41;"]
    assert (file.root.text, file.end_tag(file.root)) == ("é\n<e>A", "</a >")
    inner = file.root.find("b")
    assert (inner.line, inner.self_closing) == (2, True)


def test_entities_are_neither_fetched_nor_expanded(tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("outside")
    declared = f'<!ENTITY a "inside"><!ENTITY b SYSTEM "{outside.as_uri()}">'
    text = f'<!DOCTYPE r SYSTEM "missing.dtd" [{declared}]><r t="&a;">&a;&b;&nbsp;</r>'
    root = xml.parse(text.encode()).root
    assert (root.text, root.get("t")) == ("&a;&b;&nbsp;", "&a;")
    assert {node.kind for node in root.children} == {"entity"}


@pytest.mark.parametrize(("declared", "written"), [("windows-1254", "utf-8"), ("UTF-16", "utf-16")])
def test_an_edit_keeps_the_declaration_true(declared, written):
    file = xml.parse(f'<?xml version="1.0" encoding="{declared}"?><a>ğ</a>'.encode(declared))
    output = file.encode(splice(file.text, [file.set_attribute(file.root, "b", '字"')]))
    assert output.decode(written).endswith(f'"{written.upper()}"?><a b="字&quot;">ğ</a>')
