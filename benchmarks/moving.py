"""Moving to the next line on the review page, in 10,000 segments against 100.

`python -m benchmarks.moving`. Needs Chromium and Playwright. Both projects are open at once and
take turns. A time runs from the key press until the browser has drawn the next line.
"""

import json
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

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
        for key, name in KEYS.items():
            turns = [[page.evaluate(PRESS, key) for page in pages] for _ in range(TURNS)]
            small, large = zip(*turns, strict=True)
            slow = [quantiles(times, n=10)[-1] for times in (small, large)]
            print(
                f"{name}: {median(large) / median(small):.2f}× at the median "
                f"({median(large):.0f} ms against {median(small):.0f}), "
                f"{slow[1] / slow[0]:.2f}× at the 90th percentile"
            )
        browser.close()
