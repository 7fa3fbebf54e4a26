"""What a reviewer can find, change and take back."""

import json
import re
from pathlib import Path

import pytest

from perpend import translate_file
from perpend.models.pseudo import pseudo_text
from perpend.sync.lockfiles import lock_path
from tests.formats.documents.support import SAMPLES
from tests.formats.pdf.test_pdf import needs_a_font, pdf
from tests.server.page.browser import (
    detail,
    download,
    edit,
    editor,
    expect,
    go_to,
    open_job,
    open_review,
    status,
    target,
)
from tests.server.page.test_saving import HEADER, LATE, translated
from tests.server.support import CUES, command, serving
from tests.tooling.chat import answer, kind_of


def test_the_reviews_finding_question_and_rewrite_are_shown(page, model, tmp_path):
    draft = "Die Fähre ist früh."
    error = {"line": 1, "severity": 3, "type": "sense", "words": "früh", "why": "Not early."}
    replies = {
        "review": {
            "errors": [error | {"fix": LATE}],
            "guesses": [{"line": 1, "question": "Which?"}],
        },
        "compare": {"1": "neither"},
    }
    model.script = lambda seen: (
        json.dumps(replies[kind])
        if (kind := kind_of(seen)) in replies
        else answer(seen, lambda text: draft)
    )
    (terms := tmp_path / "terms.csv").write_text("en,de\nferry,Fähre\n")
    (memory := tmp_path / "memory.csv").write_text(
        "en,de\nThe ferry is full.,Die Fähre ist voll.\n"
    )
    with serving(
        model.settings | {"strategy": None, "glossary": terms, "memory": memory}
    ) as client:
        open_job(page, client, "The ferry is late.", "a.txt")
        expect(target(page).locator("mark")).to_have_text("früh")
        for words in ("Not early.", "asksWhich?", "· reviewed", "ferry → Fähre", "ist voll."):
            expect(detail(page)).to_contain_text(words)
        both = page.get_by_label("Draft and rewrite")
        expect(both.locator("del, ins")).to_have_text(["früh", "spät"])
        for key, text in (("2", LATE), ("1", draft)):
            page.keyboard.press(key)
            expect(target(page)).to_have_text(text)
        open_job(page, client, "The ferry is slow.", "b.txt", effort="low")
        expect(detail(page)).to_contain_text("not reviewed by a model")


@pytest.mark.slow
def test_undo_and_history_outlast_a_restart(page, tmp_path):
    output = translated(tmp_path)
    first = output.read_text()
    with serving(reviewed=output) as client:
        open_review(page, client.url)
        go_to(page, 0)
        edit(page, LATE)
        edit(page, "Die Fähre trödelt.")
    with serving(reviewed=output) as client:
        open_review(page, client.url)
        go_to(page, 0)
        expect(page.get_by_label("History").get_by_role("listitem")).to_have_count(3)
        page.keyboard.press("u")
        expect(detail(page).locator(".target")).to_have_text(LATE)
        page.keyboard.press("u")
        expect(page.get_by_role("button", name="Approved 0")).to_be_visible()
        expect(status(page)).to_have_text("Saved")
        assert output.read_text() == first
        page.get_by_role("button", name="Restore").first.click()
        expect(detail(page).locator(".target")).to_have_text("Die Fähre trödelt.")


def test_an_undone_approval_leaves_a_shipped_entry_as_it_was(page, tmp_path):
    (source := tmp_path / "a.po").write_text(f'{HEADER}msgid "The ferry is late."\nmsgstr ""\n')
    output = tmp_path / "de.po"
    translate_file(source, output, "de", model="pseudo", source="en", mark="none")
    files = output, lock_path(output)
    before = [each.read_text() for each in files]
    with serving(reviewed=output) as client:
        open_review(page, client.url)
        page.keyboard.press("a")
        expect(page.get_by_role("button", name="Approved 1")).to_be_visible()
        page.keyboard.press("u")
        expect(page.get_by_role("button", name="Approved 0")).to_be_visible()
        expect(status(page)).to_have_text("Saved")
    assert [each.read_text() for each in files] == before


def test_a_cue_shows_its_place_and_speed_and_keeps_a_typed_break(page, client):
    open_job(page, client)
    go_to(page, "0:04")
    expect(detail(page)).to_contain_text("00:00:04")
    expect(detail(page).locator(".neighbour").first).to_have_text("The ferry is late.")
    page.keyboard.press("e")
    editor(page).fill("Wir warten immer noch geduldig am <i>alten</i> Hafen der Stadt.")
    expect(page.get_by_label("On screen").locator(".grave")).to_contain_text("22.4 a second")
    editor(page).fill("Wir warten\nam <i>alten</i> Hafen.")
    expect(page.get_by_label("On screen")).to_contain_text("10 and 15 of 42 characters")
    page.keyboard.press("Control+Enter")
    expect(status(page)).to_have_text("Saved")
    go_to(page, 3)
    edit(page, "- Ist sie voll?\n- Noch nicht.")
    text = download(page).path().read_text()
    assert "\nWir warten\nam <i>alten</i> Hafen.\n" in text
    assert text.endswith("\n- Ist sie voll?\n- Noch nicht.\n")


def test_a_cue_is_found_as_its_file_and_the_command_name_it(page, client):
    cues = f"7\n00:00:00,100 --> 00:00:00,900\n♪\n\n{CUES}".replace("\n2\n", "\n12\n")
    open_job(page, client, cues)
    found = {"12": 12, "segment 0": 1, "00:00:07,000": 3, "00:00:06,500": 12, "1": 1}
    for typed, number in found.items():
        go_to(page, typed)
        expect(detail(page).get_by_role("heading", level=2)).to_have_text(f"Cue {number}")
    expect(detail(page)).to_contain_text("00:00:01,000 → 00:00:03,000")
    for words, number in (("the old harbour", 12), ("full? - not", 3)):
        page.get_by_label("Search", exact=True).fill(words)
        expect(detail(page).get_by_role("heading", level=2)).to_have_text(f"Cue {number}")


@pytest.mark.parametrize(
    "name", [pytest.param("a.pdf", marks=[needs_a_font, pytest.mark.slow]), "a.pptx"]
)
def test_a_page_or_slide_is_shown_twice_and_drawn_again_after_an_edit(page, name):
    with serving() as client:
        open_job(page, client, pdf() if name == "a.pdf" else SAMPLES["pptx"], name, source="en")
        go_to(page, 0)
        pictures = page.get_by_label("In the file")
        expect(pictures.get_by_role("img")).to_have_count(2)
        assert pictures.locator(".area").count() == (2 if name == "a.pdf" else 0)
        source, new = pictures.get_by_role("img").all()
        before = [each.get_attribute("src") for each in (source, new)]
        drawn = new.screenshot()
        edit(page, f"Ja {target(page).text_content()}")
        expect(new).not_to_have_attribute("src", before[1])
        assert (source.get_attribute("src"), new.screenshot() != drawn) == (before[0], True)


def test_links_may_swap_and_added_markdown_is_markdown(page, client):
    open_job(page, client, "# Ways\n\nTake the [ferry](f.html) or the [bus](b.html).\n", "a.md")
    go_to(page, 1)
    expect(detail(page).locator(".place")).to_have_text("Ways")
    edit(page, typed := "Nimm den [Bus](b.html) oder **lieber** die [Fähre](f.html).")
    assert download(page).path().read_text().endswith(f"\n{typed}\n")


@pytest.mark.slow
def test_a_project_opens_whole_with_the_riskiest_first(page, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.script = lambda seen: answer(seen).replace("12", "21")
    Path("en.json").write_text('{"wait": "We wait here.", "id": "Internal name"}')
    Path("seats.txt").write_text("The ferry is late.\n\nIt has 12 seats.\n")
    Path("perpend.toml").write_text(
        'source = "en"\nto = ["de"]\nmodel = "pseudo"\n'
        '[[files]]\npath = "en.json"\nexclude_keys = ["id"]\n[[files]]\npath = "seats.txt"\n'
    )
    translate_file("en.json", "de.json", "de", source="en", exclude_keys=["id"], **model.settings)
    translate_file("seats.txt", "seats.de.txt", "de", source="en", **model.settings)
    with command("review", "--port", 0) as server:
        open_review(page, server.url)
        rows = page.get_by_role("listbox").get_by_role("option")
        expect(rows).to_have_count(3)
        expect(rows.first).to_contain_text("12 seats")
        page.get_by_label("Finding", exact=True).select_option("numbers")
        expect(rows).to_have_count(1)
        page.get_by_label("Finding", exact=True).select_option("")
        page.get_by_label("File", exact=True).select_option(label="de.json (de)")
        rows.first.click()
        expect(detail(page).locator(".place")).to_have_text("wait")
        edit(page, "Wir warten hier.")
        expect(page.get_by_text("0 of 1 left")).to_be_visible()
        page.get_by_label("File", exact=True).select_option("")
        page.get_by_role("button", name="Unreviewed 2").click()
        expect(rows).to_have_count(2)
    assert "Wir warten hier." in Path("de.json").read_text()


def test_terms_are_listed_changed_and_removed(page, client, model):
    model.script = lambda seen: (
        f"Die {found[0]} ist spät." if (found := re.search("Fähre|Barke", seen.prompt)) else LATE
    )
    open_job(page, client, "The ferry is late.", "a.txt")
    page.get_by_role("button", name="Terms").click()
    terms = page.get_by_role("dialog", name="Terms")
    terms.get_by_label("New term").fill("ferry")
    terms.get_by_label("Its translation").fill("Fähre")
    page.keyboard.press("Enter")
    terms.get_by_label("Translation of ferry").fill("Barke")
    page.keyboard.press("Enter")
    expect(page.locator(".detail .target")).to_have_text("Die Barke ist spät.")
    terms.get_by_role("button", name="Remove ferry").click()
    expect(terms).to_contain_text("There are no terms yet.")


def test_a_correction_is_offered_for_repeats_and_has_one_row_in_the_memory(page, tmp_path):
    output = translated(tmp_path, text="The ferry is late.\n\nTea.\n\nThe ferry is late.\n")
    memory = tmp_path / "memory.csv"
    with serving({"model": "pseudo", "memory": memory}, output) as client:
        open_review(page, client.url)
        go_to(page, 0)
        edit(page, "Die Fähre trödelt.")
        edit(page, LATE)
        page.get_by_role("button", name="Use this text there too").click()
        expect(page.get_by_role("button", name="Approved 2")).to_be_visible()
        expect(status(page)).to_have_text("Saved")
    assert output.read_text() == f"{LATE}\n\n{pseudo_text('Tea.')}\n\n{LATE}\n"
    assert memory.read_text("utf-8-sig").splitlines()[1:] == [f"The ferry is late.,{LATE}"]


def test_placeholders_read_left_to_right_and_keys_work_on_an_arabic_layout(page, client, model):
    model.script = lambda seen: answer(seen).replace(pseudo_text("Hello"), "مرحبا")
    job = open_job(page, client, '{"hi": "Hello %1$s"}', "a.json", to="ar", source="en")
    expect(detail(page).locator(".target bdi[dir=ltr]")).to_have_text("%1$s")
    page.get_by_role("listbox").dispatch_event("keydown", {"key": "ث", "code": "KeyE"})
    expect(editor(page)).to_be_focused()
    editor(page).press_sequentially("!")
    page.keyboard.press("Control+Enter")
    expect(status(page)).to_have_text("Saved")
    assert client.get(f"{job}/output").json() == {"hi": "مرحبا %1$s!"}
