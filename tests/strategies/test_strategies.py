import gzip
import json
from collections import Counter
from hashlib import sha256

import pytest

import perpend
from tests.tooling.chat import answer, kind_of, knowledge_of
from tests.tooling.server import error

TEXT = "The ferry is late."
MAPS = ["baseline", "keywords", "topics", "demonstration"]
RERANK = ["baseline", "sample1", "sample2", "sample3"]
RECORDINGS = [
    f"{model}.{pair}"
    for model in ("text-davinci-003", "alpaca-7b")
    for pair in ("en-de", "de-en", "en-zh", "zh-en")
]


def translate(chat, **settings):
    return perpend.translate(TEXT, "de", source="en", **chat.settings | settings)


@pytest.mark.parametrize(
    ("strategy", "calls", "origins"),
    [
        ("direct", 1, ["baseline"]),
        ("dtg", 1, ["dtg"]),
        ("refine", 2, ["baseline", "refined"]),
        ("again", 2, ["baseline", "again"]),
        ("rerank", 4, RERANK),
        ("maps", 7, MAPS),
        ("three-in-one", 4, ["three-in-one"]),
        ("MAPS+", 8, [*MAPS, "three-in-one"]),
        ("maps-json", 5, MAPS),
    ],
)
@pytest.mark.parametrize("faithful", [False, True])
def test_each_strategy_makes_its_papers_calls(chat, strategy, calls, origins, faithful):
    result = translate(chat, strategy=strategy, faithful=faithful)
    assert (result.status, result.text) == ("ok", "Ţĥé ƒéŕŕý íš ļáţé.")
    assert [candidate.origin for candidate in result.candidates] == origins
    assert result.usage.calls == len(chat.requests) == calls


def test_only_reranks_samples_are_warm(chat):
    translate(chat, strategy="rerank")
    assert Counter(seen.body["temperature"] for seen in chat.requests) == {0: 1, 0.3: 3}


def test_dtg_reports_the_error_type(chat):
    assert translate(chat, strategy="dtg").error_type == "incorrect translation"


def test_refine_shows_the_users_draft(chat):
    result = translate(chat, drafts=["Die Fähre ist früh."])
    assert ": Die Fähre ist früh.\n" in chat.requests[0].prompt
    assert result.usage.calls == 1


@pytest.mark.parametrize("reply", ["No keywords.", error(400, code="content_filter")])
def test_unusable_knowledge_costs_one_candidate(chat, reply):
    chat.script = lambda seen: reply if kind_of(seen) == "keywords" else answer(seen)
    result = translate(chat, strategy="maps")
    assert result.status == "ok"
    assert [c.origin for c in result.candidates] == ["baseline", "topics", "demonstration"]


def test_invalid_json_leaves_the_baseline(chat):
    chat.script = lambda seen: "{oh no" if kind_of(seen) == "json" else answer(seen)
    result = translate(chat, strategy="maps-json")
    assert (result.status, len(result.candidates), result.replies) == ("ok", 1, {"json": "{oh no"})


def test_the_faithful_judge_is_asked_once(chat):
    drafts = {"keywords": "Die Fähre ist verspätet.", "topics": "Die Fähre kommt spät."}

    def script(seen):
        draft = drafts.get("".join(knowledge_of(seen)), "Die Fähre hat Verspätung.")
        return answer(seen, lambda text: draft)

    chat.script = script
    result = translate(chat, strategy="maps", select="judge", faithful=True)
    assert (result.origin, result.usage.calls) == ("keywords", 8)


def test_a_strategy_can_be_a_function(chat):
    async def twice(segment, run):
        return await run.select([await run.draft(), await run.sample(7)])

    assert [c.origin for c in translate(chat, strategy=twice).candidates] == ["baseline", "sample7"]


def replayed(data, name, strategy, rows, **settings):
    path = data / f"mt/recorded/{name}.jsonl.gz"
    recorded = [
        json.loads(line) for line in gzip.decompress(path.read_bytes()).split(b"\n") if line
    ]
    source, to = name.split(".")[1].split("-")
    texts = [row["source"] for row in recorded[:rows]]
    settings |= {"source": source, "model": f"replay:{path}", "strategy": strategy}
    return list(zip(recorded, perpend.translate(texts, to, **settings), strict=False))


@pytest.mark.parametrize("rows", [60, pytest.param(None, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("strategy", "origins"), [("maps", MAPS), ("rerank", RERANK)])
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_faithful_replay_gives_the_recorded_candidates(data, name, strategy, origins, rows):
    for row, result in replayed(data, name, strategy, rows, faithful=True):
        found = {candidate.origin: candidate.text for candidate in result.candidates}
        assert found == {origin: row["candidates"][origin] for origin in origins}
        assert result.text in found.values()
    checked = replayed(data, name, strategy, rows)
    assert sum(result.status == "failed" for _, result in checked) < 0.1 * len(checked)


@pytest.mark.parametrize("name", RECORDINGS[::3])
def test_replays_give_what_the_first_release_gave(data, name, snapshot):
    """A digest of every result, since the recordings are not ours to copy.

    They are those of 06bcd3b, but for `maps` with checks on Alpaca, where later checks find more.
    """
    digests = {}
    for strategy, faithful in (("auto", False), ("maps", False), ("maps", True), ("rerank", True)):
        rows = replayed(data, name, strategy, 80, faithful=faithful, select="consensus")
        done = [result for _, result in rows]
        facts = [(r.text, r.status, r.origin, r.usage.calls, round(r.risk, 6)) for r in done]
        digests[f"{strategy}, faithful={faithful}"] = sha256(repr(facts).encode()).hexdigest()[:16]
    assert digests == snapshot


def test_a_strategy_loads_from_a_file_and_its_own_prompt_keeps_the_glossary(chat, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import perpend\n\nasync def terse(segment, run):\n"
        "    return perpend.Choice.only(await run.ask(f'In few words: {run.text}'))\n"
    )
    chat.script = lambda seen: "Die Fähre ist spät."
    settings = {"glossary": [perpend.Term("ferry", "Fähre")], "instructions": "No slang."}
    assert translate(chat, strategy=f"{tmp_path}/mine.py:terse", **settings).origin == "custom"
    assert all(words in chat.requests[0].prompt for words in ("ferry = Fähre", "No slang.", TEXT))
    for spec, cause in (("mine.py:other", "defines no other"), ("gone.py:x", "No such file")):
        with pytest.raises(perpend.InputError, match=cause):
            translate(chat, strategy=f"{tmp_path}/{spec}")


@pytest.mark.parametrize("strategy", ["auto", "direct", "dtg", "rerank", "maps", "maps-plus", "maps-json", "three-in-one"])  # fmt: skip
def test_a_draft_is_never_ignored(chat, strategy):
    with pytest.raises(perpend.InputError, match=f"{strategy} uses no draft"):
        translate(chat, strategy=strategy, drafts=["Die Fähre ist früh."])
    assert not chat.requests


def test_again_improves_on_the_users_draft(chat):
    assert translate(chat, strategy="again", drafts=["Die Fähre ist früh."]).usage.calls == 1
    assert "Die Fähre ist früh." in chat.requests[0].prompt


def test_a_scorer_gets_the_candidates_and_can_ask_the_judge(chat, monkeypatch):
    class Asking:
        async def score(self, pools):
            (pool,) = pools
            named = await pool.query(f"Name one: {[draft.origin for draft in pool.drafts]}", 8)
            return [[float(draft.origin == named.text) for draft in pool.drafts]]

    monkeypatch.setattr("perpend.quality.selector._load", lambda part, store: Asking())
    chat.script = lambda seen: "sample2" if "Name one" in seen.prompt else answer(seen)
    result = translate(chat, strategy="rerank", select="asking")
    assert (result.origin, result.usage.calls) == ("sample2", 5)
