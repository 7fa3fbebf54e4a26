"""`perpend status` against parsing each file once: `python -m benchmarks.status`.

The project has PO, JSON and Markdown samples in two languages. Needs ../shared/data.
"""

import contextlib
import io
import os
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.samples import DATA
from perpend.cli import main
from perpend.formats.base import Reading
from perpend.formats.registry import format_of

SOURCES = {
    "po/allauth.en.po": "po{}/en.po",
    "json/i18next-excalidraw.en.json": "json{}/en.json",
    "markdown/mkdocs-code-blocks.md": "docs/page{}.md",
}


def seconds(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            work()
        times.append(time.process_time() - start)
    return min(times)


def parse(paths):
    for path in paths:
        data = path.read_bytes()
        format_of(path, data)[1].read(data, Reading())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        os.environ["PERPEND_HOME"] = home
        os.chdir(folder)
        for sample, pattern in SOURCES.items():
            for path in (Path(pattern.format(number)) for number in range(4)):
                path.parent.mkdir(exist_ok=True)
                shutil.copy(DATA / "files" / sample, path)
        Path("mkdocs.yml").touch()
        main(["init", "--to", "de,pl"])
        main(["translate", "--model", "pseudo", "--quiet"])
        files = [path for path in Path().rglob("*") if path.suffix in (".po", ".json", ".md")]
        parsing, project = seconds(lambda: parse(files)), Path("perpend.toml")
        for case, setting in (
            ("Unchanged files", ""),
            ("Files not seen before", "cache = false\n"),
        ):
            project.write_text(setting + project.read_text())
            status = seconds(lambda: main(["status", "--model", "pseudo"]))
            print(f"{case}: {status / parsing:.2f}× the time of parsing {len(files)} files")
