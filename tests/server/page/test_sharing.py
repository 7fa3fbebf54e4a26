"""Two tabs, a slow server, and a project whose files change under the page."""

import re

import pytest

from perpend import translate_file
from perpend.models.pseudo import pseudo_text
from tests.server.page.browser import (
    detail,
    edit,
    editor,
    expect,
    go_to,
    open_job,
    open_review,
    second_tab,
    status,
    target,
)
from tests.server.page.test_saving import LATE, translated
from tests.server.support import serving
from tests.tooling.chat import answer, knowledge_of


def test_a_draft_outlasts_escape_and_a_reload_until_it_is_discarded(page, tmp_path):
    with serving(reviewed=translated(tmp_path)) as client:
        open_review(page, client.url)
        page.keyboard.press("e")
        editor(page).fill("Die Fähre")
        page.keyboard.press("Escape")
        expect(detail(page)).to_contain_text("Your draft, not saved")
        page.reload()
        expect(editor(page)).to_have_value("Die Fähre")
        page.get_by_role("button", name="Discard").click()
        open_review(page, client.url)
        expect(page.get_by_role("listbox")).not_to_contain_text("Your draft")


def test_a_save_on_stale_text_shows_both_and_each_tab_undoes_its_own(page, tmp_path):
    output = translated(tmp_path)
    with serving(reviewed=output) as client:
        open_review(page, client.url)
        other = second_tab(page)
        for tab in (page, other):
            go_to(tab, 0)
        other.keyboard.press("e")
        editor(other).fill("Die Fähre trödelt.")
        edit(page, LATE)
        other.keyboard.press("Control+Enter")
        expect(detail(other).get_by_role("alert")).to_contain_text("changed elsewhere")
        expect(detail(other).locator(".aside:visible")).to_contain_text(LATE)
        expect(editor(other)).to_have_value("Die Fähre trödelt.")
        assert output.read_text().startswith(LATE)
        other.keyboard.press("Control+Enter")
        expect(status(other)).to_have_text("Saved")
        expect(target(page)).to_have_text("Die Fähre trödelt.")

        go_to(page, 1)
        edit(page, "Wir warten.")
        other.reload()
        expect(other.get_by_role("button", name="Approved 2")).to_be_visible()
        other.keyboard.press("u")
        expect(target(other)).to_have_text(LATE)
        expect(status(other)).to_have_text("Saved")
        expect(other.get_by_role("button", name="Undo")).to_be_disabled()
    assert output.read_text() == f"{LATE}\n\nWir warten.\n"


def test_no_key_waits_for_a_server_that_has_not_answered(page, client, model):
    model.script = lambda seen: (
        f"Anders {text}" if (text := answer(seen)) and "topics" in knowledge_of(seen) else text
    )
    lines = ["The ferry is late.", "We wait here.", "Tea is ready.", "Hello, {name}.", "It rains."]
    job = open_job(page, client, "\n\n".join(lines), "a.txt", strategy="maps")
    page.get_by_label("Order").select_option("at")
    go_to(page, 0)
    held = []
    page.route("**/api/**", lambda route: held.append(route))
    for key in ("a", "2", "j", "e", "Control+a", *"Tee.", "Control+Enter"):
        page.keyboard.press(key)
    for key in ("j", "e", "Control+a", *"Hallo.", "Control+Enter", "j", "a"):
        page.keyboard.press(key)
    expect(status(page)).to_have_text("Saving…")
    page.route("**/api/**", lambda route: route.continue_())
    for route in held:
        route.continue_()
    expect(page.get_by_role("button", name="Approved 4")).to_be_visible()
    texts = client.get(f"{job}/output").text.split("\n\n")
    assert texts[1:3] == [f"Anders {pseudo_text(lines[1])}", "Tee."]
    warning = page.get_by_label("Warnings")
    expect(warning).to_contain_text("Segment 3: {name} is missing")
    warning.get_by_role("button", name="Show").click()
    expect(editor(page)).to_have_value("Hallo.")


def test_a_changed_source_holds_up_only_its_own_file(page, tmp_path):
    changed, other = translated(tmp_path), translated(tmp_path, "b.txt")
    with serving(reviewed=[changed, other]) as client:
        open_review(page, client.url)
        (tmp_path / "a.txt").write_text("All aboard.\n")
        edit(page, "Die Fähre trödelt.", saved=False)
        expect(status(page)).to_contain_text("a.txt has changed")
        page.get_by_label("File", exact=True).select_option(index=2)
        go_to(page, 0)
        edit(page, LATE, saved=False)
        expect(page.get_by_role("button", name="Approved 1")).to_be_visible()
        open_review(page, client.url)
        expect(page.get_by_label("Warnings")).to_contain_text("a.txt has changed")
        expect(page.get_by_role("button", name="All 2")).to_be_visible()
        translate_file(tmp_path / "a.txt", changed, "de", model="pseudo", source="en")
        open_review(page, client.url)
        expect(page.get_by_role("button", name="All 3")).to_be_visible()
        expect(page.get_by_label("Warnings")).to_contain_text("Die Fähre trödelt.")
    assert other.read_text().startswith(LATE)


@pytest.mark.slow
def test_a_changed_term_is_offered_for_all_files_and_undone_in_all(page, model, tmp_path):
    def script(seen):
        word = "Barke" if "= Barke" in seen.prompt and "full" not in seen.prompt[-40:] else "Fähre"
        return answer(seen).replace(pseudo_text("ferry"), word)

    model.script = script
    texts = {
        "a": "The ferry is late.\n\nTake a ferry.\n",
        "b": "No ferry today.\n\nOur ferry is full.\n",
    }
    outputs = [tmp_path / f"{name}.de.txt" for name in texts]
    for (name, text), output in zip(texts.items(), outputs, strict=True):
        (source := tmp_path / f"{name}.txt").write_text(text)
        translate_file(source, output, "de", source="en", **model.settings)
    glossary = tmp_path / "terms.csv"
    with serving(model.settings | {"glossary": glossary}, outputs) as client:
        open_review(page, client.url)
        page.get_by_role("button", name="Terms").click()
        expect(page.get_by_label("Learnt").get_by_label("Translation of ferry")).to_have_value(
            "Fähre"
        )
        page.keyboard.press("Escape")
        page.get_by_role("option").filter(has_text="is late").click()
        edit(page, target(page).text_content().replace("Fähre", "Barke"))
        before = [each.read_text() for each in outputs]
        expect(page.get_by_label("Offers")).to_contain_text("“ferry” in 3 other lines")
        page.get_by_role("button", name="Make it a term").click()
        page.keyboard.press("Enter")
        expect(detail(page).get_by_role("status")).to_contain_text("1 line could not be redone")
        expect(status(page)).to_have_text("Saved")
        assert [each.read_text().count("Barke") for each in outputs] == [2, 1]
        page.keyboard.press("u")
        expect(page.get_by_role("option").filter(has_text=re.compile("Fähre"))).to_have_count(3)
        expect(page.get_by_role("button", name="Need a look 0")).to_be_visible()
        expect(status(page)).to_have_text("Saved")
    assert [each.read_text() for each in outputs] == before
    assert "ferry" not in glossary.read_text()
