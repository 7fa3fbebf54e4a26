"""Chromium for the page's tests, and what a person does in it."""

import shutil

import pytest

from tests.server.support import finished, upload

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=8_000)


def launched():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


def watched(browser):
    """It must throw no error, break no policy, and load nothing from elsewhere."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(8_000)
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("console", lambda x: "Security Policy" in x.text and faults.append(x.text))
        context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        page = context.new_page()
        yield page
    assert not faults


def open_review(page, url):
    page.goto(url)
    expect(page.get_by_role("listbox", name="Segments")).to_be_focused()


def open_job(page, client, *file, **fields):
    job = finished(client, upload(client, *file, **fields))
    open_review(page, f"{client.url}/#{job['id']}")
    return f"/api/jobs/{job['id']}"


def detail(page):
    return page.get_by_role("region", name="Selected segment")


def editor(page):
    return page.get_by_label("Translation", exact=True)


def target(page):
    return detail(page).locator(".target")


def second_tab(page):
    """The same page again, in the same browser."""
    other = page.context.new_page()
    open_review(other, page.url)
    return other


def status(page):
    return page.locator("#bar > .actions").get_by_role("status")


def go_to(page, place):
    page.get_by_label("Go to").fill(str(place))
    page.keyboard.press("Enter")


def edit(page, text, saved=True):
    page.keyboard.press("e")
    editor(page).fill(text)
    page.keyboard.press("Control+Enter")
    if saved:
        expect(editor(page)).to_be_hidden()
        expect(status(page)).to_have_text("Saved")


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").first.click()
    return started.value
