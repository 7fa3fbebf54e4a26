"""Moving to the next line on the review page, in 10,000 segments against 100.

`python -m benchmarks.moving`. Needs Chromium and Playwright. Both projects are open at once and
take turns. A time runs from the key press until the browser has drawn the next line. The
processor time is that of the page's own thread, which other work on the machine does not add to.
"""

import json
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from perpend import translate_file
from tests.server.support import serving

SIZES = (100, 10_000)
PER_FILE = 2500
TURNS = 45
KEYS = {"j": "Next line", "a": "Approve and go on"}
PRESS = """async (key) => {
  const title = () => document.querySelector(".detail h2").textContent;
  const [before, start] = [title(), performance.now()];
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  while (title() === before);
  return performance.now() - start;
}"""


def make_project(folder, size):
    """Return the outputs of JSON catalogs that hold `size` strings."""
    outputs = []
    for first in range(0, size, PER_FILE):
        numbers = range(first, min(first + PER_FILE, size))
        strings = {f"key{n}": f"Ferry {n} leaves from the old harbour at noon." for n in numbers}
        (source := folder / f"{size}-{first}.json").write_text(json.dumps(strings))
        outputs.append(source.with_suffix(".de.json"))
        translate_file(source, outputs[-1], "de", source="en", model="pseudo", strategy="direct")
    return outputs


def processor_time(session):
    """Return the milliseconds that a page's thread has worked so far."""
    metrics = session.send("Performance.getMetrics")["metrics"]
    return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")


if __name__ == "__main__":
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["PERPEND_HOME"] = str(folder / "home")
        servers = [stack.enter_context(serving(reviewed=make_project(folder, n))) for n in SIZES]
        driver = stack.enter_context(sync_playwright())
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        pages = [browser.new_page() for _ in SIZES]
        for page, server in zip(pages, servers, strict=True):
            page.goto(server.url)
            page.get_by_role("listbox").wait_for(timeout=120_000)
        sessions = [page.context.new_cdp_session(page) for page in pages]
        for session in sessions:
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
        for key, name in KEYS.items():
            before = list(map(processor_time, sessions))
            turns = [[page.evaluate(PRESS, key) for page in pages] for _ in range(TURNS)]
            small, large = map(median, zip(*turns, strict=True))
            work = [(processor_time(s) - b) / TURNS for s, b in zip(sessions, before, strict=True)]
            print(
                f"{name}: {large / small:.2f}× the median wait, and {work[1] / work[0]:.2f}× the "
                f"processor time ({work[1]:.0f} ms a key against {work[0]:.0f})"
            )
        browser.close()
