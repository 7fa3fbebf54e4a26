"""Five jobs that people bring, each through the installed command.

The slow tier repeats them with perpend installed from a wheel and from a git URL, outside the
checkout and with no torch, SciPy or NLTK.
"""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import threading
import urllib.request
import venv
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.tooling.chat import answer, source_of
from tests.tooling.command import finish
from tests.tooling.server import Answer

ROOT = Path(__file__).resolve().parents[2]
SLOW = [pytest.param(way, marks=pytest.mark.slow) for way in ("wheel", "git")]


@pytest.fixture(scope="module", params=["checkout", *SLOW])
def python(request, tmp_path_factory):
    if request.param == "checkout":
        return Path(sys.executable)
    folder = tmp_path_factory.mktemp(request.param)
    venv.create(folder / "env", with_pip=True)
    python = folder / "env/bin/python"
    wanted = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([sys.executable, "-m", "build", "-o", folder, ROOT], check=True)
        wanted = next(folder.glob("*.whl"))
    no_compiler = os.environ | {"CC": "false", "CXX": "false"}
    subprocess.run([python, "-m", "pip", "install", "-q", wanted], check=True, env=no_compiler)
    for heavy in ("torch", "scipy", "nltk"):
        assert subprocess.run([python, "-c", f"import {heavy}"], capture_output=True).returncode
    return python


@pytest.fixture
def start(python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = python.with_name("perpend")
    return lambda *words: subprocess.Popen([command, *map(str, words)], text=True, **pipes)


@pytest.fixture
def run(start):
    return lambda *words: finish(start(*words))


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


def edit(name, old, new):
    assert old in Path(name).read_text("utf-8")
    write(name, Path(name).read_text("utf-8").replace(old, new))


def test_a_maintainer_keeps_catalogs_current_in_ci(run, chat, monkeypatch, tmp_path):
    strings = {
        "title": "Skua tide tables",
        "oars_one": "{{count}} oar",
        "oars_other": "{{count}} oars",
    }
    write("locales/en.json", json.dumps(strings | {"quit": "Leave the app"}, indent=2))
    write("terms.csv", "Product names\n\nterm;do not translate\nSkua;yes\n")
    write(
        "perpend.toml",
        f'from = "en"\nto = ["de", "pl", "ja"]\nmodel = "openai:test"\nbase-url = "{chat.url}"\n'
        'glossary = "terms.csv"\nskip-check = ["language", "script"]\nfiles = ["locales/en.json"]',
    )
    chat.script = lambda s: answer(s, lambda t: pseudo_text(t).replace(pseudo_text("Skua"), "Skua"))
    assert run("translate").status == 0
    polish = json.loads(Path("locales/pl.json").read_text("utf-8"))
    assert [key for key in polish if "oars" in key] == [
        "oars_one",
        "oars_few",
        "oars_many",
        "oars_other",
    ]
    edit("locales/de.json", pseudo_text("Leave the app"), "App beenden")
    edit("locales/en.json", "tide tables", "tide charts")

    monkeypatch.setenv("PERPEND_HOME", str(tmp_path / "fresh-machine"))
    chat.requests.clear()
    assert run("translate", "--frozen").status == 1
    assert run("translate").status == run("translate", "--frozen").status == 0
    assert all(
        "charts" in source_of(seen) and "Skua stays" in seen.prompt for seen in chat.requests
    )
    assert "App beenden" in Path("locales/de.json").read_text("utf-8")
    assert run("check").status == 0


def test_a_writer_translates_a_folder_with_the_starter_and_edits_two_pages(run):
    write(
        "docs/index.md", "# Welcome\n\nRead [the guide](guide.md#first-steps) before you start.\n"
    )
    write(
        "docs/guide.md",
        "# First steps\n\nOpen the door.\n\n```sh\nmake\n```\n\nClose the window.\n",
    )
    command = ("translate", "docs", "--to", "de", "--model", "starter", "--json")
    assert run(*command).status == 0
    guide = Path("docs.de/guide.md").read_text("utf-8")
    assert '<a id="first-steps"></a>' in guide
    assert "Tür" in guide
    edit("docs.de/guide.md", guide.split("\n\n")[1], "Mach die Tür auf.")
    edit("docs/guide.md", "window", "book")
    edit("docs/index.md", "Welcome", "Good morning")
    new = [row["source"] for row in run(*command).rows if row["status"] != "kept"]
    assert new == ["Close the book.", "Good morning"]
    assert "Mach die Tür auf.\n\n```sh\nmake\n```" in Path("docs.de/guide.md").read_text("utf-8")


def test_a_viewer_interrupts_resumes_and_reviews_subtitles(start, run, chat):
    cues = (
        f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\nWe sail in {n} days.\n" for n in range(11, 51)
    )
    write("film.srt", "\n".join(cues))
    reached = threading.Event()

    def slow_and_wrong_once(seen):
        if seen.number == 3:
            reached.set()
        return Answer(answer(seen, lambda t: pseudo_text(t).replace("17", "71")), delay=0.1)

    chat.script = slow_and_wrong_once
    command = (
        "translate",
        "film.srt",
        "--to",
        "de",
        "-o",
        "film.de.srt",
        "--concurrency",
        1,
        "--pack",
        5,
        *chat.flags,
    )
    first = start(*command)
    assert reached.wait(60)
    first.send_signal(signal.SIGINT)
    assert finish(first).status == 130
    assert "39 ok, 1 flagged" in run(*command).err.replace("1 flagged, 39 ok", "39 ok, 1 flagged")
    bodies = [json.dumps(seen.body) for seen in chat.requests if not seen.body["temperature"]]
    assert len(bodies) == len(set(bodies))

    review = start("review", "film.de.srt", "--no-browser")
    url = re.search(r"http://\S+", review.stderr.readline())[0].rstrip("/") + "/api/review/segments"
    try:
        with urllib.request.urlopen(url) as reply:
            doubtful = max(json.load(reply)["rows"], key=lambda row: row["risk"])
        assert doubtful["source"] == "We sail in 17 days."
        body, headers = b'{"text": "Wir segeln in 17 Tagen."}', {"Content-Type": "application/json"}
        urllib.request.urlopen(
            urllib.request.Request(f"{url}/{doubtful['at']}", body, headers, method="PUT")
        ).close()
    finally:
        review.terminate()
    assert finish(review).status == run(*command).status == 0
    assert "00:00:17,900\nWir segeln in 17 Tagen.\n" in Path("film.de.srt").read_text("utf-8")


NOTEBOOK = """
import asyncio, json, sys
import perpend

async def cell():  # A notebook's cells run inside a loop.
    return perpend.compare(
        ["The ferry is late.", "We sail at noon."], ["Ţĥé ƒéŕŕý íš ļáţé.", "Wir segeln."],
        ["direct", "dtg", "maps", "twice"], source="en", to="de", faithful=True, **json.loads(sys.argv[1]),
    )

comparison = asyncio.run(cell())
assert "<table" in comparison._repr_html_()
print(json.dumps(comparison.records()))
"""


def test_a_researcher_compares_an_outside_strategy(python, run, chat, monkeypatch, tmp_path):
    write(
        "site/twice.py",
        "async def twice(segment, run):\n    return await run.select([await run.draft(), await run.sample(1)])\n",
    )
    write("site/twice-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: twice\nVersion: 1\n")
    write("site/twice-1.dist-info/entry_points.txt", "[perpend.strategies]\ntwice = twice:twice\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    (row,) = run(
        "translate", "--text", "Hi", "--to", "de", "--strategy", "twice", "--json", *chat.flags
    ).rows
    assert [candidate["origin"] for candidate in row["candidates"]] == ["baseline", "sample1"]
    records = json.loads(
        subprocess.check_output(
            [python, "-c", NOTEBOOK, json.dumps({"model": "openai:test", "base_url": chat.url})]
        )
    )
    assert {r["system"]: r["calls"] for r in records} == {
        "direct": 1,
        "dtg": 1,
        "maps": 7,
        "twice": 2,
    }


def test_an_engineer_summarizes_and_simplifies_a_column_under_a_budget(run, chat):
    rows = "".join(
        f"{n};Kettle {n} broke. See https://shop.example/{n} for more.\r\n" for n in range(20)
    )
    Path("reviews.csv").write_bytes(f"Export\r\n\r\nID;Text\r\n{rows}".encode("utf-16"))
    chat.script = lambda seen: answer(seen, lambda text: "=" + text.split(". ")[0])
    flags = ("--column", "text", "--bilingual", "--price", "1000,1000", *chat.model)
    command = ("rewrite", "reviews.csv", "--task", "summarize", "-o", "short.csv", *flags)
    assert "20 calls" in run(*command, "--dry-run").out
    assert (run(*command, "--budget", "6usd").status, Path("short.csv").exists()) == (3, False)
    assert run(*command, "--budget", "6usd").status == 0
    assert len(chat.requests) == 20

    chat.script = lambda seen: answer(seen, lambda text: text.replace("broke", "is broken"))
    assert (
        run(
            "rewrite",
            "short.csv",
            "--task",
            "simplify",
            "-o",
            "done.csv",
            *flags,
            "--budget",
            "50k",
        ).status
        == 0
    )
    last = list(csv.reader(Path("done.csv").read_text("utf-16").splitlines(), delimiter=";"))[-1]
    assert last[2:] == [
        "Kettle 19 is broken. See https://shop.example/19 for more.",
        "'=Kettle 19 broke",
    ]
