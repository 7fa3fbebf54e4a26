"""The driver, the coordinator and the workers in one process, with plain calls in place of Ray's."""

import asyncio
import gzip
import json
import pickle
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from perpend.calls.budget import BudgetSpent
from perpend.cluster.coordinator import Allowance, Coordinator
from perpend.cluster.worker import Worker
from perpend.models.pseudo import pseudo_text
from perpend.system.storage import home
from perpend.types import Usage
from tests.tooling.calls import request
from tests.tooling.chat import answer
from tests.tooling.server import Answer, error

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pool = pytest.importorskip("perpend.cluster.pool")

RAY = ("--ray", "local", "--workers", 2)
PSEUDO = ("--to", "de", "--model", "pseudo")
TEXTS = [f"The ferry number {n} is late." for n in range(120)]


class Handle:
    def __init__(self, coordinator):
        self._coordinator = coordinator

    def __getattr__(self, name):
        async def remote(*arguments):
            return pickle.loads(pickle.dumps(getattr(self._coordinator, name)(*arguments)))

        return SimpleNamespace(remote=remote)


class TakingTurns(pool.Pool):
    """Parts go to the workers in turn, the last part first."""

    def __init__(self, spec, folder, budget, workers):
        self._coordinator = Handle(Coordinator(spec.share_among(workers), folder, budget, workers))
        self._folder, self._workers = folder, [Worker(self._coordinator) for _ in range(workers)]

    async def run(self, numbers):
        for at, number in enumerate(reversed(numbers)):
            worker = self._workers[at % len(self._workers)]
            table = await asyncio.to_thread(worker, {"number": [number]})
            yield self._store(table.to_pylist()[0])
        for worker in self._workers:
            if worker._services:
                await asyncio.to_thread(worker._loop.run_until_complete, worker._services.aclose())
            worker._loop.close()


@pytest.fixture(autouse=True)
def without_ray(monkeypatch):
    monkeypatch.setattr("perpend.cluster.driver.connect", lambda *_: nullcontext())
    monkeypatch.setattr(pool, "Pool", TakingTurns)
    monkeypatch.setattr(pool, "count_processors", lambda: 2)


@pytest.fixture
def corpus(perpend, chat):
    """Runs a job of one call a line with no reply cache, so that only checkpoints save a call."""
    Path("in.txt").write_text("\n".join(TEXTS) + "\n")
    flags = ("--format", "lines", "--to", "de", "--strategy", "direct", "-o", "out.txt")

    def run(*more):
        for path in home().glob("cache.sqlite*"):
            path.unlink()
        chat.requests.clear()
        return perpend("translate", "in.txt", *flags, "--pack", 1, *chat.flags, *RAY, *more)

    return run


def echoing_one(seen):
    return answer(seen, lambda text: text if text == TEXTS[70] else pseudo_text(text))


def both(perpend, *arguments):
    alone = perpend(*arguments, "-o", "alone.out", "--json", "--no-cache")
    shared = perpend(*arguments, "-o", "shared.out", "--json", "--no-cache", *RAY)
    assert shared.status == alone.status, shared.err
    assert Path("shared.out").read_bytes() == Path("alone.out").read_bytes()
    assert shared.rows == alone.rows
    return shared


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_equal_those_of_one_process(perpend, encoding, end):
    lines = [*TEXTS, "", " 1840 ", "\tCafé crème for <b>{name}</b>, s’il vous plaît  ", "No end"]
    Path("in.txt").write_bytes(end.join(lines).encode(encoding))
    assert len(both(perpend, "translate", "in.txt", "--format", "lines", *PSEUDO).rows) == 124


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "flags",
    [("--column", "A.Text"), ("--column", 2, "--column", "late", "--bilingual")],
    ids=["by-name", "beside"],
)
def test_json_lines_equal_those_of_one_process(perpend, encoding, flags):
    rows = [f'{{"n":{n}.50,  "a": {{"text": "{text}"}}}}' for n, text in enumerate(TEXTS)]
    rows[60:60] = ["", '{"a": {"text": NaN}}', '{"a":{"text":"Caf\\u00e9 \\"{x}\\"\\nnow\u2028"}}']
    rows.append('{"late": "Only in the last part", "late_de": 1, "late": "Twice over"}')
    Path("in.jsonl").write_bytes("\r\n".join(rows).encode(encoding))
    assert len(both(perpend, "translate", "in.jsonl", *flags, *PSEUDO).rows) > 120


@pytest.mark.parametrize("name", ["in.txt", "in.jsonl"])
def test_an_empty_corpus_gives_an_empty_output(perpend, name):
    Path(name).touch()
    flags = ("--format", "lines") if name == "in.txt" else ()
    assert both(perpend, "translate", name, *flags, *PSEUDO).rows == []


def test_failures_findings_and_terms_are_those_of_one_process(perpend, chat):
    chat.script = echoing_one
    Path("in.txt").write_text("\n".join(TEXTS))
    Path("terms.csv").write_text("en,de\nnumber 99,Nummer 99\n")
    flags = ("--format", "lines", "--to", "de", "--glossary", "terms.csv", "--strategy", "direct")
    # With passages that end where parts do, each row has the same share of the tokens.
    outcome = both(perpend, "translate", "in.txt", *flags, "--pack", 25, *chat.flags)
    assert outcome.status == 1
    assert "in.txt, segment 70 (de) failed" in outcome.err
    assert [finding["check"] for finding in outcome.rows[99]["findings"]] == ["glossary"]


def test_a_rewrite_equals_that_of_one_process(perpend, chat):
    Path("in.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in TEXTS[:60]))
    outcome = both(perpend, "rewrite", "in.jsonl", "--task", "paraphrase", *chat.flags)
    assert {row["origin"] for row in outcome.rows} == {"dtg"}


def test_a_review_is_reported_as_by_one_process(perpend, chat):
    Path("in.txt").write_text("\n".join(TEXTS[:20]))
    outcome = both(perpend, "translate", "in.txt", "--format", "lines", "--to", "de", *chat.flags)
    assert all(row["reviewed"] for row in outcome.rows)


def test_the_source_language_is_settled_once(perpend):
    english = "The ferry is late again today, and the passengers are waiting.\n"
    Path("in.txt").write_text("Die Fähre hat heute schon wieder Verspätung.\n" * 100 + english * 60)
    flags = ("--format", "lines", "--to", "fr", "--model", "pseudo", "-o", "out.txt")
    assert "(de to fr: 160 ok)" in perpend("translate", "in.txt", *flags, *RAY).err


@pytest.mark.parametrize("kind", [pa.string(), pa.dictionary(pa.int8(), pa.string())], ids=str)
def test_parquet_keeps_its_other_columns_and_gains_one_of_errors(perpend, chat, kind):
    chat.script = echoing_one
    texts = pa.array([*TEXTS, None, "1840"], kind)
    source = pa.table({"id": range(122), "text": texts, "tags": [["a"]] * 122})
    pq.write_table(source, "in.parquet", row_group_size=35)
    outcome = perpend("translate", "in.parquet", "--to", "de", *chat.flags, *RAY)
    made = pq.read_table("in.de.parquet")
    assert outcome.status == 1
    assert made.select(["id", "tags"]) == source.select(["id", "tags"])
    assert made["text"].to_pylist()[69:71] == ["Ţĥé ƒéŕŕý ñúḿƀéŕ 69 íš ļáţé.", TEXTS[70]]
    assert made["text"].to_pylist()[120:] == [None, "1840"]
    errors = {at: each for at, each in enumerate(made["text_error"].to_pylist()) if each}
    assert list(errors) == [70]
    assert errors[70].startswith("untranslated: ")


def test_bilingual_parquet_has_a_column_beside_the_source(perpend):
    pq.write_table(pa.table({"a": ["Late"], "b": ["Early"]}), "in.parquet")
    perpend("translate", "in.parquet", "--column", "b", "--bilingual", *PSEUDO, *RAY)
    made = pq.read_table("in.de.parquet").to_pylist()
    assert made == [{"a": "Late", "b": "Early", "b_de": "Éáŕļý", "b_error": None}]


def test_a_spent_budget_stops_the_job_and_the_same_command_goes_on(corpus, chat):
    billed = {"prompt_tokens": 90, "completion_tokens": 10}
    chat.script = lambda seen: Answer(answer(seen), usage=billed)
    statuses, asked = [], []
    while not Path("out.txt").exists() and len(statuses) < 8:
        outcome = corpus("--budget", "3k", "--concurrency", 2)
        assert len(chat.requests) <= 30
        assert f"{len(chat.requests)} call" in outcome.err
        statuses.append(outcome.status)
        asked += chat.asked()
    assert statuses[-1] == 0
    assert set(statuses[:-1]) == {3}
    assert sorted(asked) == sorted(TEXTS)


def test_a_quota_stops_the_job_and_leaves_the_old_output(corpus, chat):
    Path("out.txt").write_text("old")
    quota = error(429, "You exceeded your current quota", code="insufficient_quota")
    chat.script = lambda seen: answer(seen) if seen.number < 80 else quota
    assert corpus("--concurrency", 2).status == 3
    assert Path("out.txt").read_text() == "old"
    chat.script = answer
    outcome = corpus("--workers", 3)
    assert (outcome.status, len(chat.requests)) == (0, 40)
    assert "80 calls reused" in outcome.err


def test_checkpoints_serve_only_the_same_input_and_settings(corpus, chat):
    def calls(*flags):
        assert corpus(*flags).status == 0
        return len(chat.requests)

    Path("terms.csv").write_text("en,de\nboat,Boot\n")
    terms = ("--glossary", "terms.csv")
    assert [calls(*terms), calls(*terms, "--rpm", 9000), calls(*terms, "--redo")] == [120, 0, 120]
    Path("terms.csv").write_text("en,de\nboat,Kahn\n")
    assert calls(*terms) == 120
    Path("in.txt").write_text("\n".join(reversed(TEXTS)))
    assert calls(*terms) == 120


def test_retry_failed_asks_only_for_what_failed(corpus, chat):
    chat.script = echoing_one
    assert corpus().status == 1
    chat.script = answer
    assert (corpus().status, chat.asked()) == (1, [])
    assert (corpus("--retry-failed").status, chat.asked()) == (0, [TEXTS[70]])


def test_a_damaged_checkpoint_is_made_again_and_a_newer_one_refused(corpus, chat):
    corpus()
    whole = Path("out.txt").read_bytes()
    (last,) = home().glob("checkpoints/*/2.done")
    last.write_bytes(last.read_bytes()[:-20])
    assert (corpus().status, len(chat.requests)) == (0, 20)
    assert Path("out.txt").read_bytes() == whole
    last.write_bytes(gzip.compress(b'{"version": 2}'))
    assert "newer perpend" in corpus().err


def test_a_dry_run_estimates_without_calling(corpus, chat):
    assert "120 calls" in corpus("--dry-run").out
    assert not chat.requests
    assert not Path("out.txt").exists()


def test_rate_and_concurrency_are_divided(corpus, monkeypatch):
    setups, start = [], Worker._start

    async def watched(worker):
        job = await start(worker)
        setups.append((job.services.setup.rpm, job.services.setup.concurrency))
        return job

    monkeypatch.setattr(Worker, "_start", watched)
    corpus("--rpm", 60_000, "--concurrency", 5)
    corpus("--concurrency", 1, "--redo")
    assert setups == [(30_000, 2), (30_000, 2), (None, 1)]


@pytest.mark.anyio
async def test_a_restarted_worker_gets_no_new_budget():
    coordinator = Handle(Coordinator(None, None, 100_000, 2))

    async def calls_until_killed(most):
        budget = Allowance.parse("100k")
        budget.draw_from(coordinator.draw.remote)
        for call in range(most):
            try:
                hold = await budget.reserve("openai:test", request())
            except BudgetSpent:
                return call
            budget.settle("openai:test", hold, Usage(1, 90, 10))
        return most

    assert 950 <= await calls_until_killed(400) + await calls_until_killed(5000) <= 1000


def test_an_output_that_may_hold_edits_is_spared(perpend):
    Path("in.jsonl").write_text('{"text": "The ferry is late."}\n')
    command = ("translate", "in.jsonl", *PSEUDO, "-o", "out.jsonl")
    perpend(*command)
    Path("out.jsonl").write_text('{"text": "Die Fähre ist spät."}\n')
    assert "may hold edits" in perpend(*command, *RAY).err
    assert perpend(*command, *RAY, "--overwrite").status == 0
    assert "Fähre" in Path("out.jsonl.bak").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("in.md", *RAY), "is not a corpus"),
        (("in.parquet",), "Add --ray local"),
        (("in.parquet", *RAY, "--column", "n"), "'n' is not text"),
        (("in.parquet", *RAY, "--column", "nope"), "The columns are: n, text"),
        (("bad.parquet", *RAY), "bad.parquet: It cannot be read as Parquet"),
        (("none.parquet", *RAY), "none.parquet: No such file"),
        (("in.jsonl", *RAY), "in.jsonl: line 121: the JSON is broken"),
        (("in.jsonl", *RAY, "--neighbours", 1), "--neighbours does not work with --ray"),
        (("in.jsonl", "--ray", "ray://127.0.0.1:10001"), "local, auto or HOST:PORT"),
        (("in.jsonl", "--workers", 2), "Add --ray local"),
        (("--text", "Hello", *RAY), "--ray takes a corpus"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(perpend, chat, arguments, message):
    Path("in.md").write_text("Hello")
    Path("bad.parquet").write_text("Hello")
    Path("in.jsonl").write_text('{"text": "Hello"}\n' * 120 + '{"text": None}\n')
    pq.write_table(pa.table({"n": [1], "text": ["Hello"]}), "in.parquet")
    outcome = perpend("translate", *arguments, "--to", "de", *chat.flags)
    assert (outcome.status, chat.requests) == (2, [])
    assert message in outcome.err


def test_without_the_extra_the_error_names_it(corpus, monkeypatch):
    monkeypatch.setattr("perpend.cluster.connection.find_spec", lambda name: None)
    assert "pip install '.[ray]'" in corpus().err
