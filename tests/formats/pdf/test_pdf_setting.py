"""New text is set as the old was, and what does not fit is shortened or named."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

from perpend.formats.pdf.writing import fonts
from tests.formats.documents.support import translate
from tests.formats.pdf.pdfs import (
    Word,
    image_of,
    needs_a_font,
    needs_liberation,
    pdf_of,
    text,
    text_of,
)
from tests.formats.pdf.test_pdf_layout import LINES, WHOLE
from tests.tooling.chat import answer, kind_of

pytestmark = [needs_a_font, needs_liberation]

SNAPSHOTS = Path(__file__).parent / "rendered"
LONGER = f"{WHOLE} Then it sails again at first light with the post and the bread."
TABLE = "".join(f"{x} {y} 110 16 re S " for x in (30, 140) for y in (112, 128, 144))
NOTICE = (
    text(110, 312, "Ferry timetable", font="B", size=18)
    + text(30, 282, "The ferry leaves the northern pier at noon and comes back with", "the evening tide. In a strong wind it stays in the harbour until", "the next morning.", font="T", size=11, step=14)
    + text(30, 226, "Before you board", font="B", size=12)
    + text(30, 208, "1. Buy your ticket at the kiosk.", "2. Keep dogs on a lead.", step=14)
    + "67.2 192.3 21.7 .5 re f 0.85 0.92 1 rg 30 144 220 16 re f 0 g .5 w " + TABLE
    + text(34, 149, "Passenger", font="B") + text(144, 149, "Fare", font="B")
    + text(34, 133, "Adult", "Child under six", step=16) + text(144, 133, "8.50", "Free", step=16)
    + "30 79 8 8 re S 130 79 8 8 re S" + text(43, 80, "One way") + text(143, 80, "Return")
    + "0 1 -1 0 335 112 cm" + text(0, 0, "Valid all summer", size=9)
)  # fmt: skip
TRANSLATIONS = {
    "de": [
        "Fahrplan der Fähre",
        "Die Fähre legt mittags am nördlichen Anleger ab und kehrt mit der Abendflut zurück. Bei starkem Wind bleibt sie bis zum nächsten Morgen im Hafen.",
        "Bevor Sie an Bord gehen",
        "Kaufen Sie Ihre Fahrkarte am Kiosk.",
        "Führen Sie <g1>Hunde</g1> an der Leine.",
        *("Fahrgast", "Fahrpreis", "Erwachsene", "Kind unter sechs Jahren", "Kostenlos"),
        *("Einfache Fahrt", "Hin und zurück", "Gültig den ganzen Sommer"),
    ],
    "ar": [
        "مواعيد العبارة",
        "تغادر العبارة الرصيف الشمالي ظهرا وتعود مع مد المساء. وعند اشتداد الريح تبقى في الميناء حتى صباح اليوم التالي.",
        "قبل الصعود",
        "اشتر تذكرتك من الكشك.",
        "اربط <g1>الكلاب</g1> بمقود.",
        *(
            "الراكب",
            "الأجرة",
            "بالغ",
            "طفل دون السادسة",
            "مجانا",
            "ذهاب",
            "ذهاب وعودة",
            "صالح طوال الصيف",
        ),
    ],
}


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_the_page_looks_as_its_snapshot(language, monkeypatch):
    """After a change that is meant, delete the snapshot, run with DRAW_SNAPSHOTS=1, and look."""
    usual = [
        f
        for f in fonts._system_fonts()
        if f.family.startswith("Liberation") or (f.family == "DejaVu Sans" and not f.italic)
    ]
    monkeypatch.setattr(fonts, "_system_fonts", lambda: usual)
    old, path = pdf_of(NOTICE, size=(350, 350)), SNAPSHOTS / f"notice.{language}.png"
    new = image_of(translate("pdf", old, TRANSLATIONS[language], to=language, bilingual=True), 1.5)
    if os.environ.get("DRAW_SNAPSHOTS") and not path.exists():
        new.save(path, optimize=True)
    # The source's fonts are not embedded, and renderers smooth edges in their own ways.
    both = (
        each.convert("L").filter(ImageFilter.GaussianBlur(2)) for each in (new, Image.open(path))
    )
    one, other = (np.asarray(each, int)[:, new.width // 2 :] for each in both)
    assert np.abs(one - other).max() < 30


def test_family_weight_and_centring_are_kept():
    old = pdf_of(text(262, 740, "Ferry timetable", font="B") + text(50, 700, *LINES, font="T"))
    new = translate("pdf", old, ["Sommerfahrplanübersicht", WHOLE.replace("ferry", "boat")])
    title = Word(new, "Sommerfahrplanübersicht")
    assert (title.left + title.right) / 2 == pytest.approx(298, abs=2)
    assert title.font.endswith("Sans-Bold") and Word(new, "boat").font.endswith("Serif")


def test_a_longer_paragraph_pushes_the_next_one_down_before_it_shrinks():
    old = pdf_of(text(50, 700, *LINES) + text(50, 644, *LINES))
    new = translate("pdf", old, [LONGER, WHOLE.replace("The", "Our")])
    assert Word(new, "bread").size == Word(new, "Our").size == 10
    assert Word(new, "Our").bottom < Word(new, "bread").bottom - 12


def test_paragraphs_of_one_size_shrink_alike_and_stay_off_a_rule():
    old = pdf_of(text(50, 700, *LINES) + "40 659 500 1 re f" + text(50, 600, *LINES))
    new = translate("pdf", old, [LONGER, WHOLE.replace("The", "Our")])
    assert Word(new, "bread").size == Word(new, "Our").size < 10
    assert Word(new, "bread").bottom > 660


def test_a_long_address_breaks_and_does_not_shrink_its_paragraph():
    address = "https://example.org/" + "harbour/timetable/" * 5
    new = translate("pdf", pdf_of(text(50, 700, *LINES)), [f"Siehe {address}"])
    assert Word(new, "Siehe").size == 10 and not text_of(new, 300, 0, 600, 800)


def test_a_blank_to_fill_in_outlasts_a_longer_text():
    old = pdf_of(text(50, 700, LINES[0], f"is signed off by: {'_' * 12}"))
    for length in range(60, 130, 10):
        assert "_" * 8 in text_of(translate("pdf", old, [LONGER[:length].strip()]))


def test_an_address_runs_from_the_left_within_arabic():
    new = translate(
        "pdf", pdf_of(text(50, 700, *LINES)), ["سلام https://example.org/tides"], to="ar"
    )
    assert Word(new, "https").left < Word(new, "example").left < Word(new, "tides").left


def test_a_table_with_a_chart_in_it_is_not_mirrored():
    row = ".9 g 50 650 500 70 re f 0 g" + text(60, 700, "Tides")
    for curve, mirrored in (("", True), ("400 655 m 440 718 l S", False)):
        new = translate(
            "pdf", pdf_of(row + curve + text(50, 500, *LINES)), ["مد DE", WHOLE], to="ar"
        )
        assert (Word(new, "DE").left > 400) == mirrored


@pytest.mark.parametrize(("shorter", "status"), [("Spätes Boot", "ok"), (None, "flagged")])
def test_what_does_not_fit_is_asked_for_shorter_and_else_its_page_is_named(
    perpend, chat, shorter, status
):
    long = "Das Boot kommt heute leider spät"
    chat.script = lambda seen: answer(
        seen, lambda _: (kind_of(seen) == "condense" and shorter) or long
    )
    Path("a.pdf").write_bytes(pdf_of("", text(50, 700, "The late boat") + "45 696 68 14 re S"))
    outcome = perpend("translate", "a.pdf", "--from", "en", "--to", "de", "--json", *chat.flags)
    (row,) = outcome.rows
    assert chat.asked("condense") and row["status"] == status
    assert ("Look at page 2 of a.pdf." in outcome.err) == (status == "flagged")
    assert text_of(Path("a.de.pdf").read_bytes(), 45, 690, 113, 712) == (shorter or long)


def test_text_beside_a_chart_stays_out_of_its_gaps():
    wide = f"{LINES[0].lower()} {LINES[1]}"
    chart = "320 698 100 10 re f 320 674 100 10 re f"
    source = pdf_of(text(50, 700, *LINES[:3], wide, "until morning.") + chart)
    result = translate("pdf", source, lambda old: f"{old} Then it sails again.")
    assert "sails again" in text_of(result)
    assert text_of(result, 300, 674, 600, 720) == ""
