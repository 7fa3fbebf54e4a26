"""A page is read as a person reads it."""

import io

import pikepdf
import pytest
from pikepdf import Dictionary, Name

from tests.formats.documents.support import read, sources, translate
from tests.formats.pdf.pdfs import Word, needs_a_font, pdf_of, text

LINES = (
    "The ferry leaves the northern pier at noon and it",
    "comes back with the evening tide, unless the wind",
    "keeps it in the harbour on the far side of the sound",
    "until morning.",
)
WHOLE = " ".join(LINES)
RULES = (
    "Open to all of the boats that draw under six feet",
    "and have paid the harbour dues for a whole year",
    "Closed in winter",
)
FIGURES = "".join(text(x, 676, "12", "34", "56") for x in (250, 330))
BOATS = (("Gull", "Town"), ("Tern", "Docks"), ("Skua", "Fort"), ("Auk", "Mills"))

CASES = {
    "rows between rules": (
        text(50, 700, "Tickets for the night", "ferry and cabins", step=14) + "48 695 100 .6 re f",
        ["Tickets for the night", "ferry and cabins"],
    ),
    "cells beside a rule": (
        text(50, 700, "Pier") + text(71, 700, "north") + "69 690 .5 24 re f",
        ["Pier", "north"],
    ),
    "checkboxes": (
        "50 699 8 8 re S 82 699 8 8 re S"
        + text(61, 700, "Yes")
        + text(93, 700, "No")
        + text(118, 700, "Was the boat late?"),
        ["Yes", "No", "Was the boat late?"],
    ),
    "a list": (
        text(50, 700, "1. take the oars from the shed by the pier", "2. row to the buoy"),
        ["take the oars from the shed by the pier", "row to the buoy"],
    ),
    "an item that was broken early": (
        text(50, 700, "1.") + text(65, 700, "Boats For Hire", "Northern Pier"),
        ["Boats For Hire Northern Pier"],
    ),
    "contents": (
        text(50, 700, f"Tides of the sound {'.' * 40} 3", f"Boats for hire {'.' * 46} 9"),
        ["Tides of the sound", "Boats for hire"],
    ),
    "an address": (
        text(50, 700, "Harbour Office", "Quay Street 4", "Dover"),
        ["Harbour Office", "Quay Street 4", "Dover"],
    ),
    "a paragraph that narrows beside a picture": (
        text(50, 700, *LINES[:2], "keeps it in the harbour", "on the far side of the", "Sound until it can reach", "Dover in the morning."),
        [f"{LINES[0]} {LINES[1]} keeps it in the harbour on the far side of the Sound until it can reach Dover in the morning."],
    ),
    "a title beside a seal": (
        "".join(f"{x} 670 m {x + 16} 720 l S " for x in range(2, 34, 7)) + text(52, 700, "Request for", "A Berth", font="B", size=14, step=16) + text(50, 500, *LINES),
        ["Request for A Berth", WHOLE],
    ),
    "a larger phrase within a sentence": (
        text(50, 700, LINES[0]) + text(50, 688, "comes back with the evening tide, unless", size=12) + text(50, 676, "the wind keeps it in the harbour."),
        [f"{LINES[0]} <g1>comes back with the evening tide, unless</g1> the wind keeps it in the harbour."],
    ),
    "a faint texture behind justified words": (
        "q .92 G " + "".join(f"{x} 640 m {x + 40} 720 l S " for x in range(0, 300, 19)) + "Q 4 Tw" + text(50, 700, *LINES),
        [WHOLE],
    ),
    "entries that each start in bold": (
        "".join(f"BT /B 10 Tf 50 {700 - 12 * at} Td ({boat}, ) Tj /R 10 Tf (Northern Pier of the Old {end}) Tj ET " for at, (boat, end) in enumerate(BOATS)),
        [f"<g1>{boat},</g1> Northern Pier of the Old {end}" for boat, end in BOATS],
    ),
    "letters that are spaced out": ("4 Tc" + text(50, 700, "HARBOUR NEWS TODAY", size=12), ["HARBOUR NEWS TODAY"]),
    "words that are set tight": ("BT /R 10 Tf -.3 Tc 50 700 Td [(Our) -170 (timetable)] TJ ET", ["Our timetable"]),
    "a page's number in Roman": (text(50, 700, *LINES) + text(290, 30, "xii"), [WHOLE]),
    "a label of two lines before its blank": (
        text(50, 700, "Home", "Port", step=11) + "100 684 200 .6 re f" + text(50, 500, *LINES),
        ["Home Port", WHOLE],
    ),
    "an item that goes on below its drawn bullet": (
        "40 701 4 4 re f 40 673 4 4 re f" + text(50, 700, "Cabins With A Sea", "View Of Dover", step=11) + text(50, 672, "Free Tea"),
        ["Cabins With A Sea View Of Dover", "Free Tea"],
    ),
    "a blank with its hint in brackets": (
        text(50, 700, "I hand the boat to ____________ \\(name of buyer\\) today."),
        ["I hand the boat to <x1/> (name of buyer) today."],
    ),
    "double spacing": (text(50, 700, *LINES, step=24), [WHOLE]),
    "lines drawn from the bottom": (
        "".join(text(50, 664 + 12 * at, line) for at, line in enumerate(LINES[::-1])),
        [WHOLE],
    ),
    "columns drawn from the right": (
        text(320, 700, *LINES[2:]) + text(50, 700, *LINES[:2]),
        [WHOLE],
    ),
    "a heading": (text(50, 712, "Times and fares", font="B") + text(50, 700, *LINES), ["Times and fares", WHOLE]),
    "headers over figures": (
        text(245, 700, "Adult", "Fare") + text(325, 700, "Child", "Fare") + FIGURES,
        ["Adult Fare", "Child Fare"],
    ),
    "a subhead over rows": (
        text(50, 688, "Crossings in summer and in the early autumn")
        + text(58, 676, "Morning", "Noon", "Night")
        + FIGURES,
        ["Crossings in summer and in the early autumn", "Morning", "Noon", "Night"],
    ),
    "rows that start alike": (
        text(50, 700, "Sails between the pier and the northern island", "Sails between Dover and the southern sands too"),
        ["Sails between the pier and the northern island", "Sails between Dover and the southern sands too"],
    ),
    "numbered rows of a form": (
        text(21, 700, "7a", "b", font="B") + text(50, 700, f"Fares paid{' for the boat' * 9}", "Tick here"),
        [f"Fares paid{' for the boat' * 9}", "Tick here"],
    ),
    "a header over two columns": (
        text(250, 700, "Summer tickets") + text(250, 688, "Adult") + text(300, 688, "Child") + text(50, 688, "Pier") + text(250, 676, "12") + text(300, 676, "6"),
        ["Summer tickets", "Pier", "Adult", "Child"],
    ),
    "a row of names": (
        text(50, 700, "Harbour Office") + text(125, 700, "Ferry Company") + text(203, 700, "Pilot Service") + text(50, 688, LINES[0].replace("The", "Our")),
        ["Harbour Office", "Ferry Company", "Pilot Service", LINES[0].replace("The", "Our")],
    ),
    "a large initial": (
        text(50, 676, "T", size=40) + text(76, 700, LINES[0][1:], *LINES[1:3]) + text(50, 664, LINES[3]),
        [WHOLE],
    ),
    "rows with labels and no rules": (
        text(50, 700, "Pier", "Quay", step=24) + text(150, 700, *RULES),
        ["Pier", " ".join(RULES[:2]), "Quay", RULES[2]],
    ),
    "a name below a centred heading": (
        text(255, 700, "THE FERRY", font="B") + text(256.5, 688, "Summer list", font="B"),
        ["THE FERRY", "Summer list"],
    ),
    "another font within a sentence": (
        text(50, 700, *LINES[:2]) + text(50, 676, "Dover Star keeps in the harbour.", font="T"),
        [f"{LINES[0]} {LINES[1]} <g1>Dover Star keeps in the harbour.</g1>"],
    ),
    "amounts that stand close": (text(50, 700, "Fares 1,200 1,350 1,480"), ["Fares"]),
    "small capitals": (
        "BT /T 10 Tf 50 700 Td (By the H) Tj /T 8 Tf (ARBOUR) Tj /T 10 Tf ( at noon.) Tj ET",
        ["By the <g1>Harbour</g1> at noon."],
    ),
    "a formula with both scripts": (
        "BT /T 10 Tf 50 700 Td (The depth ) Tj /S 10 Tf (d) Tj /T 7 Tf 4 Ts [(2) 500] TJ -2 Ts (1) Tj"
        " 0 Ts /T 10 Tf ( is known.) Tj ET",
        ["The depth <x1/> is known."],
    ),
    "an accent drawn apart": (r"BT /T 10 Tf 50 700 Td [(Da) (\306) 400 (g lies east)] TJ ET", ["Dağ lies east"]),
    "thin spaces": ("BT /R 10 Tf 50 700 Td [(Boats) -110 (for) -110 (summer) -110 (hire)] TJ ET", ["Boats for summer hire"]),
    "a blank within a label": (text(50, 700, f"Date: {'_' * 20}, 20__"), ["Date: <x1/>, 20__"]),
    "checkboxes after their labels": (
        "BT /R 10 Tf 50 700 Td (Late? Yes ) Tj /Z 10 Tf (o) Tj /R 10 Tf ( No ) Tj /Z 10 Tf (o) Tj ET",
        ["Late? Yes <x1/> No <x2/>"],
    ),
    "a font of one sign": (
        "BT /R 10 Tf 50 700 Td (Winds of ) Tj /T 10 Tf (C) Tj /R 10 Tf (20 knots) Tj ET",
        ["Winds of <x1/>20 knots"],
    ),
    "rows beside code": (
        text(50, 700, "Long open boat for the rough outer sound", "Small skiff for the calm inner harbour", "Raft")
        + text(250, 700, "boat()", "skiff()", "raft()", font="C"),
        ["Long open boat for the rough outer sound", "Small skiff for the calm inner harbour", "Raft"],
    ),
    "turned text": ("0 1 -1 0 600 0 cm" + text(50, 500, *LINES), [WHOLE]),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_segments_are_what_a_reader_takes_together(case):
    content, expected = CASES[case]
    assert sources("pdf", pdf_of(content)) == expected
    assert not any(segment.findings for segment in read("pdf", pdf_of(content)).segments)


def test_a_sentence_runs_on_past_a_page_break_and_its_running_heads():
    head = text(50, 770, "Harbour news", size=8)
    first = head + text(50, 120, *LINES[:2]) + text(290, 30, "Page one", size=8)
    _, sentence, *rest = read("pdf", pdf_of(first, head + text(50, 700, *LINES[2:]))).segments
    assert (sentence.text, sentence.place) == (WHOLE, "page 1")
    assert [(area.page, round(area.top, 2)) for area in sentence.areas] == [(1, 0.84), (2, 0.12)]
    assert [(s.role, s.place) for s in rest] == [("running head", f"page {n}") for n in (1, 2)]


def test_tags_give_the_order_and_the_roles():
    def tag(file):
        page = file.pages[0].obj
        kids = [Dictionary(S=Name.H1, K=1, Pg=page), Dictionary(S=Name.TD, K=0, Pg=page)]
        file.Root.StructTreeRoot = Dictionary(K=kids)

    content = f"/P <</MCID 0>> BDC {text(50, 600, 'Pier')} EMC /P <</MCID 1>> BDC {text(50, 400, 'Tides')} EMC"
    segments = read("pdf", pdf_of(content, change=tag)).segments
    assert [(s.text, s.role) for s in segments] == [("Tides", "heading"), ("Pier", "table cell")]


def test_what_cannot_follow_the_new_text_is_reported():
    icon = "150 689 m 158 689 l 154 695 l f"
    page = text(50, 700, *LINES) + icon + text(50, 500, "total = fare(seats)", font="C")
    document = read("pdf", pdf_of(text(50, 700, *LINES), page))
    assert [[f.check for f in s.findings] for s in document.segments] == [[], ["layout"]]
    assert [(e.place, e.reason) for e in document.left_out] == [
        ("page 2", "words in a font for code")
    ]


def with_fields(page, *boxes):
    def add_fields(file):
        file.pages[0].Annots = [Dictionary(Subtype=Name.Widget, Rect=box) for box in boxes]
        fields = file.pages[0].Annots = list(map(file.make_indirect, file.pages[0].Annots))
        file.Root.AcroForm = Dictionary(Fields=fields)

    return pdf_of(page, change=add_fields)


@needs_a_font
def test_a_field_moves_with_the_blank_in_its_sentence_and_one_at_the_end_stays():
    page = text(50, 700, "I, Mr. __________, own the boat.") + text(50, 600, "Name __________")
    old = with_fields(page, [78, 697, 133, 709], [78, 597, 133, 609])
    assert [s.findings for s in read("pdf", old).segments] == [(), ()]
    new = translate("pdf", old, ["Das Boot gehört Herrn <x1/> allein.", "Nom"])
    with pikepdf.open(io.BytesIO(new)) as file:
        moved, kept = ([float(side) for side in field.Rect] for field in file.Root.AcroForm.Fields)
        assert len(file.pages[0].Annots) == 2
    assert Word(new, "Herrn").right < moved[0] < moved[2] < Word(new, "allein").left
    assert kept == [78, 597, 133, 609]


def test_a_field_on_a_sentences_words_flags_it():
    old = with_fields(text(50, 700, "I, the undersigned, own the boat."), [78, 697, 133, 709])
    assert [[f.check for f in s.findings] for s in read("pdf", old).segments] == [["layout"]]


def test_a_legend_under_one_tag_keeps_its_rows():
    def tag(file):
        kids = [Dictionary(S=Name.P, K=0, Pg=file.pages[0].obj)]
        file.Root.StructTreeRoot = Dictionary(K=kids)

    names = f"/P <</MCID 0>> BDC {text(90, 700, 'Ferries', 'Yachts')} EMC"
    content = text(50, 700, "60%", "40%") + names
    assert sources("pdf", pdf_of(content, change=tag)) == ["Ferries", "Yachts"]


def test_shaded_code_stays_in_its_sentence():
    shade = "q .8 g 86 696 30 13 re f Q"
    line = (
        text(50, 700, "Call the") + text(89, 700, "fare", font="C") + text(119, 700, "once a day.")
    )
    (segment,) = read("pdf", pdf_of(shade + line)).segments
    assert (segment.shown, segment.findings) == ("Call the fare once a day.", ())


DOUBTS = {
    "a sentence round a drawn blank": (
        text(50, 700, "Signed on") + "98 698 80 .6 re f" + text(182, 700, "in the harbour office."),
        "part of a sentence",
    ),
    "a sentence round a checkbox": (
        text(50, 700, "Tick here") + "94 699 7 7 re S" + text(104, 700, "if you own a boat."),
        "part of a sentence",
    ),
    "a sentence over an uneven step": (
        text(50, 700, *LINES[:2]) + text(50, 666, *LINES[2:]),
        "part of a sentence",
    ),
    "rows without rules": (
        text(50, 700, *RULES) + text(350, 700, "Free", "Paid", step=24),
        "several cells",
    ),
    "text on text": (text(50, 700, *LINES) + text(120, 689, "Cancelled", font="B"), "among its lines"),
}  # fmt: skip


@pytest.mark.parametrize("case", DOUBTS)
def test_a_doubtful_reading_is_flagged(case):
    content, reason = DOUBTS[case]
    findings = [f for s in read("pdf", pdf_of(content)).segments for f in s.findings]
    assert findings
    assert all(f.check == "layout" and reason in f.message for f in findings)


def test_a_ligature_is_read_by_its_name():
    def add_ligature(file):
        font = file.pages[0].Resources.Font.R
        font.Encoding = Dictionary(Differences=[35, Name.T_h])
        font.ToUnicode = file.make_stream(b"1 beginbfchar <23> <0068> endbfchar")

    assert sources("pdf", pdf_of(text(50, 700, "#e tide"), change=add_ligature)) == ["The tide"]


def test_a_font_for_the_rupee_gives_its_sign():
    def rename(file):
        font = file.pages[0].Resources.Font.C
        font.BaseFont, font.Encoding = Name("/ITFRupee"), Name.WinAnsiEncoding
        font.FirstChar, font.Widths = 96, [500]

    content = "BT /R 10 Tf 50 700 Td (The fare is ) Tj /C 10 Tf (`) Tj /R 10 Tf (40 a head.) Tj ET"
    (segment,) = read("pdf", pdf_of(content, change=rename)).segments
    assert segment.shown == "The fare is ₹40 a head."


def test_a_capital_that_is_listed_as_a_small_letter_is_read_as_it_shows():
    def mislead(file):
        font = file.pages[0].Resources.Font.R
        font.Encoding = Name.WinAnsiEncoding
        font.ToUnicode = file.make_stream(b"2 beginbfchar <49> <0069> <45> <0065> endbfchar")

    assert sources("pdf", pdf_of(text(50, 700, "TIDES"), change=mislead)) == ["TIDES"]


def test_a_weight_that_is_no_number_is_passed_over():
    def describe(file):
        file.pages[0].Resources.Font.R.FontDescriptor = Dictionary(FontWeight=Name.Normal)

    assert sources("pdf", pdf_of(text(50, 700, "Tides"), change=describe)) == ["Tides"]
