"""Kills, full disks, a damaged cache and rival runs lose no finished work and no edit."""

import os
import random
import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.tooling.chat import answer
from tests.tooling.command import finish, start
from tests.tooling.server import Answer

CORRECTION = "Von einem Menschen geschrieben."
CONCURRENCY = 4


def write_source(edition, paragraphs=30):
    texts = [f"Edition {edition}, paragraph {n}, tells of the sea." for n in range(paragraphs)]
    Path("a.md").write_text("\n\n".join(["The opening never changes.", *texts]) + "\n")
    return "\n\n".join([CORRECTION, *map(pseudo_text, texts)]) + "\n"


def cache_file():
    return Path(os.environ["PERPEND_HOME"], "cache.sqlite")


@pytest.fixture
def command(perpend, chat):
    """The command of a finished run, whose output a person has corrected since."""
    flags = ("--to", "de", "--from", "en", "--strategy", "direct", "--concurrency", CONCURRENCY)
    command = ("translate", "a.md", "-o", "de.md", "--pack", 2, *flags, *chat.flags)
    corrected = write_source(0)
    assert perpend(*command).status == 0
    Path("de.md").write_text(corrected)
    return command


@pytest.mark.slow
def test_fifty_kills_at_random_moments(perpend, chat, command):
    chance = random.Random(0)
    for edition in range(1, 51):
        before, after = Path("de.md").read_text(), write_source(edition)
        # Half of the kills fall among the calls, and half around the writing of the files.
        calls = chance.randrange(1, 15) if edition % 2 else 15
        reached = threading.Event()
        chat.requests.clear()

        def script(seen, calls=calls, reached=reached):
            if seen.number + 1 == calls:
                reached.set()
            return Answer(answer(seen), delay=0.003)

        chat.script = script
        process = start(*command)
        assert reached.wait(60)
        time.sleep(chance.uniform(0, 0.04))
        process.kill()
        finish(process)
        assert Path("de.md").read_text() in (before, after)
        assert perpend(*command).status == 0
        assert Path("de.md").read_text() == after
        assert sum(times > 1 for times in Counter(chat.asked()).values()) <= 2 * CONCURRENCY
    assert sorted(os.listdir()) == [".de.md.perpend-lock", "a.md", "de.md"]


def test_an_interrupt_ends_quietly_and_the_same_command_resumes(perpend, chat, command):
    after = write_source(1)
    reached = threading.Event()
    chat.requests.clear()
    chat.script = lambda s: (s.number == 6 and reached.set()) or Answer(answer(s), delay=0.1)
    process = start(*command)
    assert reached.wait(60)
    process.send_signal(signal.SIGINT)
    outcome = finish(process)
    assert (outcome.status, "Traceback" in outcome.err) == (130, False)
    assert perpend(*command).status == 0
    assert (Path("de.md").read_text(), len(chat.requests)) == (after, 15)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--no-cache",)], ids=["cache", "output"])
def test_a_disk_that_fills_up(perpend, command, flags):
    resource = pytest.importorskip("resource")
    before, after = Path("de.md").read_text(), write_source(1, paragraphs=1000)

    def no_file_past_40_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    outcome = finish(start(*command, *flags, preexec_fn=no_file_past_40_kb))
    assert (outcome.status, "Traceback" in outcome.err) == (2, False)
    assert ("File too large" if flags else "Free disk space") in outcome.err
    assert Path("de.md").read_text() == before
    assert not list(Path().glob("*.tmp"))
    assert perpend(*command).status == 0
    assert Path("de.md").read_text() == after


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_device_as_the_output(perpend, command):
    outcome = perpend(*command, "-o", "/dev/full")
    assert (outcome.status, "No space left" in outcome.err) == (2, True)


@pytest.mark.parametrize("damage", [b"not a database" * 300, b""], ids=["overwritten", "emptied"])
def test_a_damaged_cache(perpend, command, damage):
    after = write_source(1)
    cache_file().write_bytes(damage)
    outcome = perpend(*command)
    assert (outcome.status, Path("de.md").read_text()) == (0, after)
    assert ("damaged" in outcome.err) == bool(damage)


def test_a_second_run_on_one_output_is_turned_away(perpend, chat, command):
    after = write_source(1)
    reached, go_on = threading.Event(), threading.Event()
    chat.script = lambda seen: reached.set() or (go_on.wait(60) and answer(seen))
    first = start(*command)
    assert reached.wait(60)
    second = perpend(*command)
    go_on.set()
    assert (second.status, "Another run is writing" in second.err) == (2, True)
    assert (finish(first).status, Path("de.md").read_text()) == (0, after)


def test_two_runs_share_one_cache(perpend, chat, command):
    write_source(1, paragraphs=200)
    runs = [
        start(*(lang if a == "de" else a for a in command), "-o", f"{lang}.md")
        for lang in ("fr", "it")
    ]
    assert [finish(run).status for run in runs] == [0, 0]
    with closing(sqlite3.connect(cache_file())) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    chat.requests.clear()
    for lang in ("fr", "it"):
        assert perpend(*(lang if a == "de" else a for a in command), "-o", "-").status == 0
    assert not chat.requests
