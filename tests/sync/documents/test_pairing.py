"""A page that people translated before the first run is adopted, however it differs."""

from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from perpend.sync.lock import read_lock
from tests.sync.support import edit

PAIRS = [
    ("# Mooring", "# Festmachen"),
    ("Call `moor()` before 18 o'clock.", "Rufe `moor()` vor 18 Uhr auf."),
    ("```\nmoor()  # slowly\n```", "```\nmoor()  # langsam\n```"),
    ("The rope is 12 metres long.", "Die Leine ist 12 Meter lang."),
    ("/// tip\n\nAsk Marta for help.\n\n///", "/// tip | Tipp\n\nFrag Marta um Hilfe.\n\n///"),
    ("See [the chart](chart.md) for berth 7.", "Liegeplatz 7 zeigt [die Karte](karte.md)."),
]
NEW = "Fenders hang on both sides, 4 of them."


def page(blocks):
    return "\n\n".join(blocks) + "\n"


@pytest.fixture
def adopt(pseudo):
    def adopt(sources, texts):
        Path("a.md").write_text(page(sources))
        Path("de.md").write_text(page(texts))
        outcome = pseudo("a.md", "de.md", "--json")
        assert outcome.status == pseudo("a.md", "de.md", "--frozen").status == 0
        return {row["source"]: row for row in outcome.rows}

    return adopt


@pytest.mark.parametrize("at", [1, 3, 4, 6])
def test_a_new_paragraph_goes_into_its_place_and_all_else_stays(adopt, at):
    sources, texts = map(list, zip(*PAIRS, strict=True))
    rows = adopt([*sources[:at], NEW, *sources[at:]], texts)
    assert Path("de.md").read_text() == page([*texts[:at], pseudo_text(NEW), *texts[at:]])
    assert [rows[sources[n]]["text"] for n in (1, 3, 5)] == [texts[n] for n in (1, 3, 5)]


def test_a_paragraph_that_the_source_lacks_stays_and_a_second_run_changes_nothing(adopt, pseudo):
    sources, texts = map(list, zip(*PAIRS, strict=True))
    texts.insert(3, "Bei Sturm bleibt der Hafen geschlossen, und niemand darf auslaufen.")
    rows = adopt(sources, texts)
    assert (rows[sources[3]]["text"], Path("de.md").read_text()) == (texts[4], page(texts))
    lock = Path(".de.md.perpend-lock").read_bytes()
    pseudo("a.md", "de.md")
    assert Path(".de.md.perpend-lock").read_bytes() == lock


def test_paragraphs_in_another_order_are_paired_by_their_content(adopt):
    sources = [f"Berth {n}0 takes the `boat{n}` of pier {n}{n}." for n in range(1, 7)]
    texts = [f"Platz {n}0 nimmt das `boat{n}` von Steg {n}{n}." for n in range(1, 7)]
    rows = adopt(sources, [texts[-1], *texts[:-1]])
    assert [rows[source]["text"] for source in sources] == texts


def test_a_pair_that_may_be_wrong_is_flagged(adopt):
    rows = adopt(
        ["# Pier 12", "The boats wait here.", "The gulls fly there.", "## Dock 34"],
        ["# Steg 12", "Die Boote warten hier.", "## Dock 34"],
    )
    (flagged,) = (row for row in rows.values() if row["text"] == "Die Boote warten hier.")
    assert [finding["check"] for finding in flagged["findings"]] == ["unclear"]


def test_a_quotation_left_in_a_translated_page_stays_but_an_untranslated_page_does_not(adopt):
    quotation = "A smooth sea never made a skilled sailor."
    sources, texts = map(list, zip(*PAIRS, strict=True))
    assert adopt([*sources, quotation], [*texts, quotation])[quotation]["text"] == quotation
    Path(".de.md.perpend-lock").unlink()
    rows = adopt([*sources, quotation], [texts[0], *sources[1:], quotation])
    assert (rows["Mooring"]["text"], rows[quotation]["status"]) == ("Festmachen", "ok")


def test_an_unrelated_file_is_not_adopted(pseudo):
    Path("a.md").write_text(page(source for source, _ in PAIRS))
    Path("de.md").write_text("Einkaufsliste\n")
    assert pseudo("a.md", "de.md").status == 2
    assert Path("de.md").read_text() == "Einkaufsliste\n"


def test_peoples_code_titles_and_links_outlast_changes_to_the_source(adopt, pseudo):
    sources, texts = map(list, zip(*PAIRS, strict=True))
    adopt(sources, texts)
    edit("a.md", "moor()  # slowly\n", "moor()  # slowly\nrest()\n")
    edit("a.md", "Ask Marta for help.\n", f"Ask Marta for help.\n\n{NEW}\n")
    assert pseudo("a.md", "de.md").status == 0
    wanted = page(texts).replace("langsam\n", "langsam\nrest()\n")
    assert Path("de.md").read_text() == wanted.replace(
        "Hilfe.\n", f"Hilfe.\n\n{pseudo_text(NEW)}\n"
    )
    assert not read_lock(Path(".de.md.perpend-lock")).retired


def test_an_old_translation_of_a_rewritten_item_is_flagged_and_not_doubled(adopt):
    item = (
        "- Write a translation of the charts, like [`marta`](m.md) did for [pier 56](p.md) in 2019"
    )
    texts = [
        "# Steg 12",
        "- Karten 2019",
        "## Dock 34",
        "`marta` [56](p.md)",
    ]
    rows = adopt(["# Pier 12", item, "## Dock 34", texts[-1]], texts)
    assert (rows[item[2:]]["status"], Path("de.md").read_text()) == ("flagged", page(texts))


def test_two_paragraphs_that_a_translator_joined_are_not_translated_again(adopt):
    sources = ["The ferry leaves pier 12 at dawn each day.", "It comes back to dock 34 after dark."]
    joined = "Die Fähre legt früh an Steg 12 ab. Nach Dunkelheit kehrt sie zu Dock 34 zurück."
    same = [f"Boat {n}0 waits at the long berth number {n}1." for n in range(5, 10)]
    texts = [f"Boot {n}0 wartet am langen Platz Nummer {n}1." for n in range(5, 10)]
    adopt([*same, *sources], [*texts, joined])
    assert Path("de.md").read_text() == page([*texts, joined])


def test_a_new_paragraph_brings_the_link_that_it_needs(adopt):
    sources, texts = map(list, zip(*PAIRS, strict=True))
    adopt([sources[0], "Read [the rules][r].", *sources[1:], "[r]: rules.md"], texts)
    assert Path("de.md").read_text().endswith("[r]: rules.md\n")
