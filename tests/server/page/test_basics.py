"""The page, in Chromium."""

import signal

import pytest

from perpend import translate_file
from perpend.formats.base import Reading
from perpend.formats.registry import load_format
from tests.server.page.browser import download, expect, open_job
from tests.server.support import CUES, command, serving
from tests.tooling.chat import answer, kind_of, knowledge_of, source_of
from tests.tooling.server import error


@pytest.mark.slow
def test_a_cue_edited_after_a_starter_run_outlasts_a_restart(page, tmp_path):
    (cues := tmp_path / "ferry.srt").write_text(CUES)
    edit = "Wir warten am <i>uralten</i> Hafen."
    with command("serve", "--model", "starter", "--port", 0) as server:
        page.goto(server.url)
        page.get_by_label("Choose files").set_input_files(cues)
        page.get_by_role("combobox", name="To", exact=True).select_option("de")
        page.get_by_role("button", name="Translate").click()
        page.get_by_role("option").filter(has_text="harbour").click(timeout=600_000)
        page.keyboard.press("e")
        page.get_by_label("Translation", exact=True).fill(edit)
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("Saved", exact=True)).to_be_visible()
        server.send_signal(signal.SIGTERM)
        assert server.wait(60) == 0
    with command("serve", "--model", "starter", "--port", 0) as server:
        page.goto(server.url)
        page.get_by_role("link", name="ferry.srt").click()
        expect(page.get_by_role("listbox")).to_be_focused()
        file = download(page)
        data = file.path().read_bytes()
    texts = [each.shown for each in load_format("srt")[1].read(data, Reading()).segments]
    assert (file.suggested_filename, len(texts), texts[1]) == ("ferry.de.srt", 3, edit)
    assert "Fähre" in texts[0]
    timings = [line for line in CUES.splitlines() if "-->" in line]
    assert [line for line in data.decode().splitlines() if "-->" in line] == timings


def test_a_review_works_from_the_keyboard(page, client, model):
    def script(seen):
        text = answer(seen).replace("12", "21")
        if kind_of(seen) == "draft" and "late" in source_of(seen):
            text = "Die Fähre ist spät." if "topics" in knowledge_of(seen) else text
        return "Wir harren am Kai." if "Poetic" in seen.prompt else text

    model.script = script
    text = "The ferry is late.\n\nIt has 12 seats for {name}."
    open_job(page, client, text, "a.txt", strategy="maps")
    detail, press = page.get_by_role("region", name="Selected segment"), page.keyboard.press
    expect(detail.locator("mark").first).to_have_text("21")  # The riskiest comes first.
    press("e")
    page.get_by_label("Translation", exact=True).fill("Sie hat 12 Sitze.")
    press("Control+Enter")
    expect(detail.get_by_role("alert")).to_contain_text("{name}")
    detail.get_by_role("button", name="Discard").click()
    press("a")
    expect(detail.locator("ins")).to_have_text("Die Fähre ist spät")
    expect(detail).to_contain_text("Travel, boats")
    press("2")
    expect(detail.locator(".target")).to_have_text("Die Fähre ist spät.")
    press("t")
    page.keyboard.type("ferry")
    press("Tab")
    page.keyboard.type("Fähre\n")
    expect(detail.get_by_role("status")).to_contain_text("It occurs in 1 segment.")
    expect(page.get_by_role("button", name="Approved 2")).to_be_visible()
    press("r")
    page.keyboard.type("Poetic\n")
    expect(detail.get_by_role("status")).to_contain_text("new text")
    assert download(page).path().read_text().startswith("Wir harren am Kai.")


def test_markup_in_any_text_stays_text(page, client, model):
    markup = "<img src=x onerror=alert(1)><u>"
    model.script = lambda seen: f"{answer(seen)} {markup}"
    open_job(page, client, f"The ferry {markup} is late.", "<u>a.txt", strategy="maps")
    expect(page.locator(".candidates li").first).to_be_visible()
    expect(page.locator(".detail .source")).to_contain_text(markup)
    assert page.locator("main img, u").count() == 0


def test_pasted_text_gets_its_direction_and_a_stopped_job_goes_on(page, client, model):
    model.script = lambda seen: error(429, code="insufficient_quota")
    page.goto(client.url)
    page.get_by_role("combobox", name="To", exact=True).select_option("ar")
    page.get_by_label("Text").fill("The ferry is late.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Stopped")
    model.script = lambda seen: "العبّارة متأخرة."
    page.get_by_role("button", name="Go on").click()
    expect(page.locator(".detail .target[dir=rtl][lang=ar]")).to_have_text("العبّارة متأخرة.")


def test_the_page_asks_for_the_key(page):
    with serving(api_key="sesame") as client:
        page.goto(client.url)
        page.get_by_label("API key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not right")
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Translate")).to_be_visible()


@pytest.mark.parametrize("size", [120, pytest.param(10_000, marks=pytest.mark.slow)])
def test_a_long_file_from_the_command_line_shows_one_page_at_a_time(page, tmp_path, size):
    source, output = tmp_path / "a.txt", tmp_path / "a.de.txt"
    source.write_text("\n\n".join(f"Ferry {number} is late." for number in range(size)))
    translate_file(source, output, "de", model="pseudo", strategy="direct")
    with serving(reviewed=output) as client:
        page.goto(client.url)
        page.get_by_label("Order").select_option("at")
        assert page.locator("[role=option]").count() == 50
        page.get_by_role("listbox").press("End")
        page.keyboard.press("e")
        page.get_by_label("Translation", exact=True).fill(last := f"Fähre {size - 1} ist spät.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("Saved", exact=True)).to_be_visible()
        assert output.read_text().endswith(last)
