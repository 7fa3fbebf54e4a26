"""Whole runs: order, packing, interruption, money."""

import json
import threading
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.tooling.chat import answer
from tests.tooling.command import finish, start
from tests.tooling.server import Answer, error

DIRECT = ("--from", "en", "--to", "de", "--strategy", "direct")
BY_TEN = (*DIRECT, "--pack", 10)
LINES = [f"Paragraph {number} tells of the sea." for number in range(50)]


def write_cues(texts):
    cues = (f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{t}\n" for n, t in enumerate(texts, 1))
    Path("a.srt").write_text("\n".join(cues))


def test_results_keep_their_order_and_repeats_are_sent_once(perpend, chat):
    chat.script = lambda seen: Answer(answer(seen), delay=0.02 * (seen.number % 3))
    text = "\n".join([*LINES[:20], "", *LINES[:20]])
    outcome = perpend(
        "translate",
        "-",
        "--format",
        "lines",
        "--pack",
        4,
        *DIRECT,
        *chat.flags,
        stdin=text.encode(),
    )
    assert outcome.out == pseudo_text(text)
    assert sorted(chat.asked()) == sorted(LINES[:20])
    assert max(seen.in_flight for seen in chat.requests) > 1


def test_a_killed_run_resumes_and_asks_only_for_the_rest(perpend, chat):
    Path("a.txt").write_text("\n\n".join(LINES))
    reached = threading.Event()

    def stall_at_thirty(seen):
        if seen.number == 3:
            reached.set()
        return Answer(answer(seen), delay=60 if seen.number == 3 else 0)

    chat.script = stall_at_thirty
    command = ("translate", "a.txt", "-o", "b.txt", "--concurrency", 1, *BY_TEN, *chat.flags)
    process = start(*command)
    assert reached.wait(60)
    process.kill()
    finish(process)
    assert not Path("b.txt").exists()
    assert perpend(*command).status == 0
    assert chat.asked()[40:] == LINES[30:]
    assert Path("b.txt").read_text() == pseudo_text("\n\n".join(LINES))


def test_a_quota_stops_the_run_with_its_work_saved(perpend, chat):
    Path("a.txt").write_text("\n\n".join(LINES))
    chat.script = lambda s: error(429, code="insufficient_quota") if s.number == 2 else answer(s)
    command = ("translate", "a.txt", "-o", "b.txt", "--concurrency", 1, *BY_TEN, *chat.flags)
    assert perpend(*command).status == 3
    assert perpend(*command).status == 0
    assert len(chat.requests) == 6


def test_a_budget_counts_reasoning_and_stops_at_the_cap(perpend, chat):
    usage = {"prompt_tokens": 50, "completion_tokens": 950}
    chat.script = lambda seen: Answer(answer(seen), usage=usage)
    Path("a.txt").write_text("\n\n".join(LINES))
    outcome = perpend("translate", "a.txt", "--budget", "10k", "--pack", 1, *DIRECT, *chat.flags)
    assert (outcome.status, outcome.out) == (3, "")
    assert 8 <= len(chat.requests) <= 10
    assert "budget" in outcome.err


@pytest.mark.parametrize("strategy", ["direct", "auto"])
def test_a_dry_run_estimates_what_the_run_then_costs(perpend, chat, strategy):
    Path("a.txt").write_text("\n\n".join(LINES))
    command = (
        "translate",
        "a.txt",
        "-o",
        "b.txt",
        "--price",
        "1,2",
        "--json",
        *DIRECT,
        *("--strategy", strategy, "--no-document-terms"),
        *chat.flags,
    )
    estimate = perpend(*command, "--dry-run").rows[0]["estimate"]
    assert (chat.requests, list(Path().iterdir())) == ([], [Path("a.txt")])
    spent = [row["usage"] for row in perpend(*command).rows]
    assert estimate["calls"] == sum(usage["calls"] for usage in spent) == 1 + (strategy == "auto")
    assert estimate["input_tokens"] == pytest.approx(
        sum(u["input_tokens"] for u in spent), rel=0.25
    )
    assert estimate["cost"] > 0
    assert perpend(*command, "--dry-run", "--redo").rows[0]["estimate"]["calls"] == 0


@pytest.mark.parametrize("pack", [1, 10])
def test_one_refused_cue_costs_only_itself(perpend, chat, pack):
    write_cues([*LINES[:7], "The forbidden word is here.", *LINES[8:20]])
    chat.script = lambda s: (
        error(400, code="content_filter") if "forbidden" in s.prompt else answer(s)
    )
    outcome = perpend("translate", "a.srt", "--json", "--pack", pack, "--to", "de", *chat.flags)
    assert [row["status"] for row in outcome.rows] == ["ok"] * 7 + ["failed"] + ["ok"] * 12
    assert outcome.status == 1
    assert "segment 7 (de) failed. refused" in outcome.err


def test_packed_segments_share_requests_and_are_cached_singly(perpend, chat):
    Path("en.json").write_text(json.dumps({f"key{n}": line for n, line in enumerate(LINES)}))
    rows = perpend("translate", "en.json", "--json", *BY_TEN, *chat.flags).rows
    assert [row["text"] for row in rows] == list(map(pseudo_text, LINES))
    assert len(chat.requests) == sum(row["usage"]["calls"] for row in rows) == 5
    assert perpend("translate", "en.json", "--pack", 7, *DIRECT, *chat.flags).status == 0
    assert len(chat.requests) == 5


def test_a_repeated_segment_is_billed_once(perpend, chat):
    Path("en.json").write_text(json.dumps({"first": LINES[0], "second": LINES[0]}))
    rows = perpend("translate", "en.json", "--json", *DIRECT, *chat.flags).rows
    assert ([row["usage"]["calls"] for row in rows], len(chat.requests)) == ([1, 0], 1)


def test_retry_failed_asks_again_only_for_a_failure_from_the_cache(perpend, chat):
    chat.script = lambda seen: answer(seen, lambda text: text)
    command = ("translate", "--text", LINES[0], "--retry-failed", *DIRECT, *chat.model)
    for calls_so_far in (2, 4):  # A draft and its repair each time.
        assert (perpend(*command).status, len(chat.requests)) == (1, calls_so_far)


def test_context_is_part_of_the_cache_key(perpend, chat):
    entries = (f'msgctxt "{sense}"\nmsgid "Book"\nmsgstr ""\n' for sense in ("noun", "verb"))
    Path("a.po").write_text("\n".join(entries))
    chat.script = lambda seen: "Buchen" if "verb" in seen.prompt else "Buch"
    rows = perpend("translate", "a.po", "--json", "--pack", 1, *DIRECT, *chat.model).rows
    assert [row["text"] for row in rows] == ["Buch", "Buchen"]


def test_equal_text_with_other_codes_keeps_its_own(perpend, chat):
    text = 'Open <x id="1"/>\nOpen <x id="2"/>\n'
    outcome = perpend(
        "translate", "-", "--format", "lines", *DIRECT, *chat.flags, stdin=text.encode()
    )
    assert outcome.out == text.replace("Open", "Óṕéñ")


def test_a_fallback_is_announced_and_recorded(perpend, chat):
    chat.script = lambda seen: error(401)
    flags = (*chat.flags, "--model", "openai:test,pseudo")
    outcome = perpend("translate", "--text", LINES[0], "--json", *DIRECT, *flags)
    assert outcome.rows[0]["model"] == "pseudo"
    assert "Falling back from openai:test to pseudo" in outcome.err
