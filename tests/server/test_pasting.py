"""Pasted text keeps the lines that were meant."""

import textwrap

import pytest

from perpend.server.pasting import unwrap

PROSE = (
    "The harbour board met on Monday to discuss the new ferry. Captain Olsen asked the Ministry of "
    "Transport for a second ramp, since the old one floods in March. I think that Norway will pay."
)


@pytest.mark.parametrize("columns", [34, 45, 60, 72, 80, 100])
def test_wrapped_paragraphs_become_whole(columns):
    wrapped = textwrap.fill(PROSE, columns)
    assert unwrap(f"A title\r\n\r\n{wrapped}\n\n{wrapped}\n") == f"A title\n\n{PROSE}\n\n{PROSE}\n"


@pytest.mark.parametrize(
    "text",
    [
        "two large onions, peeled and finely chopped\nsalt and pepper\na cup of rice, washed twice",
        "check that the lifeboats are all in their places\ncount the passengers on the upper deck",
        "Bring these to the harbour office by Friday at noon:\nyour passport\nthe signed contract",
        "The grey boats lean against the morning tide\nand gulls go over, crying, one by one,\n"
        "while all the harbour waits on either side\nfor bread, for letters, and a little sun.",
        "The grey boats lean against the morning tide\nAnd gulls go over crying one by one\n"
        "While all the harbour waits on either side\nFor bread and letters and a little sun.",
        "Harbour Office\n12 Quay Street\nPortree",
        "The ferry to the islands leaves at nine every day.\nThe ferry to the mainland leaves at ten.",
        "- the first item of this list is a rather long one\n- the second is short.",
        "name of the ship\tnumber of seats on its upper deck and the\nferry\t12.",
    ],
)
def test_lists_verses_and_addresses_keep_their_lines(text):
    assert unwrap(text) == text


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("The board met on Monday with the ministers of\nNorway and Sweden.", " "),
        ("- The first item of this list is so long that it has\n  Two lines.", " "),
        ("The board met on Monday, and spoke to a well-\nknown captain.", ""),
        (
            "港の理事会は月曜日に集まり、新しいフェリーについて話し合いましたが、結論は\n出ませんでした。",
            "",
        ),
    ],
)
def test_one_wrap_is_joined(text, whole):
    assert unwrap(text) == whole.join(line.strip() for line in text.split("\n"))
