"""The form that starts jobs, and the list of recent ones."""

import threading

import pikepdf

from perpend.models.pseudo import pseudo_text
from perpend.system.storage import home
from tests.formats.pdf.test_pdf import needs_a_font, pdf
from tests.server.page.browser import detail, download, edit, expect, go_to, target
from tests.server.support import CUES, finished, serving, upload
from tests.tooling.chat import answer
from tests.tooling.server import error


def file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def start(page, client, to="de"):
    page.goto(client.url)
    page.get_by_role("combobox", name="To", exact=True).select_option(to)


def test_pasted_text_is_rewritten(page, client, model):
    model.script = lambda seen: "The ferry is late."
    page.goto(client.url)
    page.get_by_label("Task").select_option("simplify")
    page.get_by_label("Text").fill("The ferry is subject to a considerable delay.")
    page.get_by_role("button", name="Rewrite").click()
    expect(detail(page).locator(".target")).to_have_text("The ferry is late.")
    expect(detail(page)).to_contain_text("Rewritten")


def test_files_go_into_several_languages_with_choices_that_are_remembered(page, client, model):
    prompts = []
    model.script = lambda seen: (prompts.append(seen.prompt), answer(seen))[-1]
    start(page, client)
    page.get_by_label("Also into").select_option("fr")
    page.get_by_label("From").select_option("en")
    page.get_by_label("Formality").select_option("formal")
    terms = file("terms.csv", "en,de,fr\nferry,Barke,bac\n")
    page.get_by_label("Choose a glossary").set_input_files(terms)
    table = file("boats.csv", "name,about\nOld Tom,A slow ferry\n")
    page.get_by_label("Choose files").set_input_files([file("talk.en.srt", CUES), table])
    page.get_by_role("checkbox", name="about").check()
    page.get_by_role("button", name="Translate").click()
    recent = page.get_by_label("Recent")
    expect(recent.get_by_role("button", name="Download")).to_have_count(4)
    assert any("Barke" in each and "Sie" in each for each in prompts)
    assert any("bac" in each and "vous" in each for each in prompts)
    recent.get_by_role("link", name="boats.csv").first.click()
    expect(page.get_by_role("button", name="All 1")).to_be_visible()
    assert f"Old Tom,{pseudo_text('A slow ferry')}" in download(page).path().read_text()
    page.goto(client.url)
    expect(page.get_by_label("Formality")).to_have_value("formal")
    for chip in ("French", "terms.csv"):
        expect(page.get_by_role("button", name=f"Remove {chip}")).to_be_visible()


def test_refusals_name_a_step_on_the_page(page, client):
    start(page, client)
    page.get_by_text("Which formats?").click()
    expect(page.get_by_text(".srt")).to_be_visible()
    page.get_by_label("Choose files").set_input_files(file("a.txt", ""))
    expect(page.get_by_role("alert")).to_contain_text("a.txt is empty")
    table = file("b.csv", "one,two\nThe ferry is late.,We wait at the harbour.\n")
    page.get_by_label("Choose files").set_input_files([file("a.doc", "x"), table])
    page.get_by_role("button", name="Translate").click()
    expect(page.get_by_role("alert")).to_contain_text("export it as .docx")
    expect(page.get_by_role("alert")).to_contain_text("Choose the columns")
    expect(page.get_by_role("alert")).not_to_contain_text("--")


@needs_a_font
def test_a_locked_pdf_takes_a_password_that_is_kept_nowhere(page):
    locked = pdf(encryption=pikepdf.Encryption(user="sesame", owner="b"))
    addresses = []
    page.on("request", lambda sent: addresses.append(sent.url))

    def type_password():
        page.get_by_label("Password").fill("oat")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("does not open")
        page.get_by_label("Password").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_role("listbox", name="Segments")).to_be_focused()
        go_to(page, 0)

    with serving() as first:
        start(page, first)
        page.get_by_label("Choose files").set_input_files(file("a.pdf", "") | {"buffer": locked})
        page.get_by_role("button", name="Translate").click()
        type_password()
        expect(page.get_by_label("Warnings")).to_contain_text("password is not stored")
        edit(page, "Ebbe")
    with serving(port=first.base_url.port) as second:
        page.reload()
        type_password()
        expect(target(page)).to_have_text("Ebbe")
        expect(page.get_by_label("In the file").get_by_role("img")).to_have_count(2)
    in_browser = page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert "sesame" not in str([first.said, second.said, in_browser, addresses])
    stored = b"".join(path.read_bytes() for path in home().rglob("*") if path.is_file())
    assert b"sesame" not in stored


def test_a_paste_passes_long_files_whose_progress_counts_any_segment(page, client, model):
    freed = threading.Event()
    model.script = lambda seen: ("Ferry 0 " in seen.prompt and freed.wait(60), answer(seen))[-1]
    text = "\n\n".join(f"Ferry {n} is late. " + "We wait here. " * 30 for n in range(12))
    try:
        jobs = [upload(client, text, f"{n}.txt", to=to) for n, to in enumerate(("de", "fr", "es"))]
        start(page, client)
        expect(page.get_by_label("Recent")).to_contain_text("11 of 12 segments")
        page.get_by_label("Text").fill("Tea is ready.")
        page.keyboard.press("Control+Enter")
        expect(detail(page).locator(".target")).to_have_text(pseudo_text("Tea is ready."))
    finally:
        freed.set()
    assert [finished(client, job)["state"] for job in jobs] == ["done"] * 3


def test_deleting_a_job_asks_first(page, client):
    finished(client, job := upload(client))
    page.goto(client.url)
    page.get_by_role("button", name="Delete cues.srt").click()  # The question is dismissed.
    assert client.get(job).status_code == 200
    asked = []
    page.on("dialog", lambda question: (asked.append(question.message), question.accept()))
    page.get_by_role("button", name="Delete cues.srt").click()
    expect(page.get_by_label("Recent")).to_be_hidden()
    assert client.get(job).status_code == 404
    assert "cues.srt (English → German)" in asked[0]


def test_pasted_text_outlasts_a_reload_and_a_stopped_job(page, client, model):
    model.script = lambda seen: error(429, code="insufficient_quota")
    start(page, client)
    text = "The ferry is late, and we are all waiting at the\nold harbour.\n\nmilk\ntea"
    page.get_by_label("Text").press_sequentially(text[:5])
    page.reload()
    expect(page.get_by_label("Text")).to_have_value(text[:5])
    page.get_by_label("Text").fill(text)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Stopped")
    page.get_by_role("button", name="Take the text back").click()
    expect(page.get_by_label("Text")).to_have_value(text)


def test_an_open_page_goes_on_with_the_model_of_a_restarted_server(page, model):
    with serving(model.settings) as client:
        start(page, client)
        page.get_by_label("Text").fill("Tea is ready.")
    with serving(port=client.base_url.port):
        page.keyboard.press("Control+Enter")
        expect(detail(page)).to_contain_text("by pseudo")


def test_doubtful_choices_get_a_word(page, client, tmp_path):
    start(page, client, "en")
    page.get_by_label("Also into").select_option("de")
    (table := tmp_path / "a.csv").write_text(
        "text,text\nThe ferry is late.,We wait here all day.\n"
    )
    for _ in range(2):
        page.get_by_label("Choose files").set_input_files(table)
    expect(page.get_by_role("status")).to_have_text("a.csv is chosen already.")
    page.get_by_label("From").select_option("en")
    page.get_by_role("checkbox", name="text (column 2)").check()
    page.get_by_role("button", name="Translate").click()
    expect(page.get_by_role("alert")).to_contain_text("a.csv is in English already")
    expect(page.get_by_label("Recent")).to_contain_text("1 segment, none flagged")
    assert download(page).path().read_text().strip().endswith(pseudo_text("We wait here all day."))
