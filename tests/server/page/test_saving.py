"""The page never loses work, and never says what is not so."""

import shutil
import subprocess
import threading

import pytest

from perpend import translate_file
from perpend.models.pseudo import pseudo_text
from perpend.sync.journal import exclusive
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
)
from tests.server.support import CUES, command, finished, serving, upload
from tests.tooling.chat import answer, source_of

LATE = "Die Fähre ist spät."
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'


def translated(folder, name="a.txt", text="The ferry is late.\n\nWe wait here.\n"):
    (source := folder / name).write_text(text)
    translate_file(source, output := folder / f"de.{name}", "de", model="pseudo", source="en")
    return output


def test_an_edit_made_while_the_server_is_down_outlasts_reloads_and_reaches_only_its_file(
    page, tmp_path
):
    output, other = translated(tmp_path), translated(tmp_path, "b.txt")
    before = other.read_text()
    with serving(reviewed=output) as client:
        open_review(page, client.url)
        go_to(page, 1)
        page.keyboard.press("e")
        editor(page).fill("Wir war")
        go_to(page, 0)
    edit(page, LATE, saved=False)
    expect(status(page)).to_contain_text("Not saved")
    with serving(reviewed=other, port=client.base_url.port):
        page.get_by_role("button", name="Save again").click()
        expect(status(page)).to_contain_text("opened for another file")
        open_review(page, client.url)
        expect(page.get_by_role("listbox")).not_to_contain_text(LATE)
    assert other.read_text() == before
    with serving(reviewed=output, port=client.base_url.port):
        open_review(page, client.url)
        expect(status(page)).to_have_text("Saved")
        assert output.read_text().startswith(LATE)
        page.get_by_role("option").filter(has_text="Draft").click()
        expect(editor(page)).to_have_value("Wir war")


@pytest.mark.slow
def test_an_edit_that_a_killed_server_had_taken_is_sent_again(page, tmp_path):
    output = translated(tmp_path)
    source, text = tmp_path / "a.txt", (tmp_path / "a.txt").read_text()
    with command("review", output, "--port", 0) as server:
        open_review(page, server.url)
        go_to(page, 0)
        held = []
        page.route("**/save?*", lambda route: held.append(route), times=1)
        with exclusive(output):  # So it stays in the server's memory.
            edit(page, LATE, saved=False)
            expect(page.get_by_role("button", name="Approved 1")).to_be_visible()
            while not held:
                page.wait_for_timeout(20)
            expect(status(page)).to_have_text("Saving…")
            server.kill()
            server.wait()
    assert LATE not in output.read_text()
    with serving(reviewed=output, port=int(server.url.rpartition(":")[2])):
        held[0].continue_()
        expect(status(page)).to_have_text("Saved")
        assert output.read_text().startswith(LATE)

        source.write_text(f"All aboard.\n\n{text}")
        translate_file(source, output, "de", model="pseudo", source="en")
        edit(page, "Die Fähre trödelt.", saved=False)
        expect(status(page)).to_contain_text("has changed since this page was opened")
        page.reload()
        expect(status(page)).to_have_text("Saved")
    assert output.read_text().split("\n\n")[:2] == [
        pseudo_text("All aboard."),
        "Die Fähre trödelt.",
    ]


def test_an_edit_wins_over_a_retry_that_is_under_way(page, client, model):
    job = open_job(page, client, "The ferry is late.", "a.txt")
    asked, edited = threading.Event(), threading.Event()
    model.script = lambda seen: (asked.set(), edited.wait(60), "Die Fähre trödelt.")[-1]
    page.keyboard.press("r")
    page.keyboard.type("Playful\n")
    expect(detail(page).get_by_role("status")).to_contain_text("Asking")
    assert asked.wait(60)
    edit(page, LATE)
    edited.set()
    expect(detail(page).get_by_role("status")).to_contain_text("your text stays")
    assert client.get(f"{job}/output").text == LATE


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
def test_a_plural_is_reviewed_form_by_form(page, tmp_path):
    entry = '#, python-format\nmsgid "%d lantern"\nmsgid_plural "%d lanterns"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    output = translated(tmp_path, "a.po", HEADER + entry)
    with serving(reviewed=output) as client:
        open_review(page, client.url)
        go_to(page, 1)
        edit(page, "Eine Laterne", saved=False)
        expect(detail(page).get_by_role("alert")).to_contain_text("%d is missing")
        editor(page).fill("%d Laterne")
        page.keyboard.press("Control+Enter")
        expect(status(page)).to_have_text("Saved")
        assert "fuzzy" in output.read_text()
        open_review(page, client.url)
        expect(page.get_by_role("button", name="Approved 1")).to_be_visible()
        page.keyboard.press("a")
        expect(status(page)).to_have_text("Saved")
    assert "fuzzy" not in output.read_text()
    subprocess.run(["msgfmt", "-c", "-o", tmp_path / "a.mo", output], check=True)


def test_what_a_catalog_came_with_is_not_called_approved(page, client):
    fuzzy = (
        '#, fuzzy\nmsgid "Open the door"\nmsgstr "Die Tür schließen"\n\nmsgid "Tea"\nmsgstr "Tee"\n'
    )
    open_job(page, client, HEADER + fuzzy, "a.po", source="en")
    expect(page.get_by_role("button", name="Unreviewed 1")).to_be_visible()
    expect(page.get_by_role("button", name="Approved 1")).to_be_visible()

    spanish = {
        "The ferry is late": "El transbordador llega con retraso",
        "We wait at the harbour": "Nosotros esperamos en el puerto",
        "Save the changes": "Guardar los cambios",
    }
    entries = "\n".join(f'msgid "{a}"\nmsgstr "{b}"\n' for a, b in spanish.items())
    with serving() as plain:
        open_job(page, plain, HEADER + entries, "b.po", source="en")
        expect(page.get_by_label("Warnings")).to_contain_text("read as Spanish, not German")
        expect(page.get_by_role("button", name="Approved 0")).to_be_visible()


def test_a_job_opens_and_downloads_under_another_model(page, model):
    with serving(model.settings) as client:
        job = finished(client, upload(client, name="talk.en.srt", model="openai:test"))
    with serving() as client:
        open_review(page, f"{client.url}/#{job['id']}")
        file = download(page)
        assert file.suggested_filename == "talk.de.srt"
        assert pseudo_text("The ferry is late.") in file.path().read_text()


def test_a_paste_keeps_its_lines_and_says_what_is_untranslated(page, client, model):
    model.script = lambda seen: "" if "harbour" in source_of(seen) else answer(seen)
    page.goto(client.url)
    page.get_by_role("combobox", name="To", exact=True).select_option("de")
    page.get_by_label("Text").fill("milk and tea\nbread\n\nWe wait at the old harbour.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Warnings")).to_contain_text("1 segment without a translation")
    page.get_by_role("button", name="Copy text").click()
    expect(status(page)).to_contain_text("Copied, with 1 segment still as in the English")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == pseudo_text("milk and tea\nbread") + "\n\nWe wait at the old harbour."
    page.get_by_role("link", name="perpend").click()
    expect(page.get_by_label("Recent")).to_contain_text(
        "1 of 3 segments needs a look, 1 untranslated"
    )
    model.script = answer
    page.go_back()
    page.get_by_role("button", name="Ask the model again").click()
    expect(page.get_by_role("listbox")).to_contain_text(pseudo_text("harbour"))
    expect(page.get_by_label("Warnings")).to_be_empty()


def test_a_file_that_was_mended_on_disk_is_asked_for_again(page, client, tmp_path):
    (cues := tmp_path / "a.srt").write_text("Hello")
    page.goto(client.url)
    page.get_by_role("combobox", name="To", exact=True).select_option("de")
    page.get_by_label("Choose files").set_input_files(cues)
    translate = page.get_by_role("button", name="Translate")
    translate.click()
    expect(page.get_by_role("alert")).to_contain_text("a.srt: line 1")
    cues.write_text(CUES)
    translate.click()
    expect(page.get_by_role("alert")).to_contain_text("a.srt has changed or moved")
    page.get_by_label("Choose files").set_input_files(cues)
    translate.click()
    expect(page.get_by_role("button", name="All 3")).to_be_visible()
