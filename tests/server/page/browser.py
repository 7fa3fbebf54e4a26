"""Chromium for the page's tests, and what a person does in it."""

import re
import shutil

import pytest

from tests.server.support import finished, upload

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=8_000)


def open_window():
    """A new window costs several times as much as a new tab, so a blank tab keeps this one open."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=["--disable-gpu"])
        with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as window:
            window.set_default_timeout(8_000)
            window.new_page()
            yield window


def open_watched_tab(window):
    """It must throw no error, break no policy, and load nothing from elsewhere."""
    faults, origins = [], set()
    listeners = {
        "weberror": lambda failure: faults.append(failure.error),
        "console": lambda said: "Security Policy" in said.text and faults.append(said.text),
        "request": lambda sent: origins.add(re.match(r"(?:blob:)?(\w+:/*[^/]*)", sent.url)[1]),
    }
    for event, listener in listeners.items():
        window.on(event, listener)
    yield window.new_page()
    blank, *tabs = window.pages
    for tab in tabs:
        tab.close()
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    session = window.new_cdp_session(blank)
    for origin in origins:  # A later test's server may get the same port.
        session.send(
            "Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"}
        )
    session.detach()
    assert not faults
    assert all("//127.0.0.1:" in origin for origin in origins), origins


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
