"""The review, against a scripted reviewer. `benchmarks.review` measures real ones."""

import json
from pathlib import Path

import pytest

import perpend as library
from perpend.prompts.review import read_reports
from tests.tooling.chat import answer, kind_of, knowledge_of, rows_of
from tests.tooling.server import error

DRAFTS = {"Do not anchor here.": "Hier bitte ankern.", "The pier is open.": "Der Steg ist offen."}
WRONG, RIGHT = "Hier bitte ankern.", "Hier bitte nicht ankern."
COMMAND = ("translate", "en.json", "-o", "de.json", "--from", "en", "--to", "de")


def reviewer(fix=RIGHT, sound=(RIGHT,), severity=3, **others):
    """It finds the first draft wrong. On a second look, it finds the texts in `sound` sound."""

    def script(seen):
        if kind_of(seen) == "review":
            fault = {"type": "omission", "words": "ankern", "why": "the ban is lost", "fix": fix}
            lines = [number for number, (_, draft) in rows_of(seen).items() if draft == WRONG]
            errors = [{"line": line, "severity": severity, **fault} for line in lines]
            return json.dumps({"errors": errors, "minor": [], "guesses": [], **others})
        if kind_of(seen) == "compare":
            names = ["neither", "A", "B", "both"]
            rows = rows_of(seen).items()
            return json.dumps({n: names[(a in sound) + 2 * (b in sound)] for n, (_, a, b) in rows})
        return answer(seen, DRAFTS.get)

    return script


@pytest.fixture
def run(perpend, chat):
    Path("en.json").write_text(json.dumps(dict(zip(("ban", "pier"), DRAFTS, strict=True))))
    chat.script = reviewer()
    return lambda *flags: perpend(*COMMAND, *chat.model, *flags)


def kinds(chat):
    return list(map(kind_of, chat.requests))


def test_a_wrong_draft_is_mended_and_a_sound_one_left_alone(run, chat):
    outcome = run("--json", "--explain")
    mended, sound = outcome.rows
    assert json.loads(Path("de.json").read_text()) == {"ban": RIGHT, "pier": "Der Steg ist offen."}
    assert (mended["status"], mended["origin"], mended["error_type"]) == (
        "ok",
        "refined",
        "omission",
    )
    assert [each["text"] for each in mended["candidates"]] == [WRONG, RIGHT]
    assert (sound["reviewed"], sound["findings"], len(sound["candidates"])) == (True, [], 1)
    assert kinds(chat) == ["pack", "review", "compare"]
    assert "2 segments reviewed, 1 mended" in outcome.err
    assert "DTG" in outcome.err


@pytest.mark.parametrize(
    "script",
    [reviewer(sound=()), reviewer(fix=""), reviewer(fix="Hier {x} nicht <b>ankern.")],
    ids=["the rewrite is doubted", "no rewrite", "the rewrite fails a check"],
)
def test_an_error_that_is_not_surely_mended_flags_its_line_for_good(run, chat, script):
    chat.script = script
    outcome = run("--json")
    flagged, sound = outcome.rows
    (finding,) = flagged["findings"]
    assert (outcome.status, flagged["status"], flagged["text"]) == (0, "flagged", WRONG)
    assert (finding["check"], finding["quote"]) == ("meaning", "ankern")
    assert flagged["risk"] > 0.8 > 0.2 > sound["risk"]
    assert "the ban is lost" in outcome.err
    chat.requests.clear()
    again = run("--json", "--no-cache").rows[0]
    assert (chat.requests, again["reviewed"], again["findings"]) == ([], True, [finding])


def test_a_matter_of_taste_changes_and_flags_nothing(run, chat):
    chat.script = reviewer(sound=(WRONG, RIGHT), severity=2, minor=[2])
    assert [(row["status"], row["text"]) for row in run("--json").rows] == [
        ("ok", text) for text in DRAFTS.values()
    ]


def test_a_guess_reaches_the_person_as_a_question(run, chat):
    chat.script = reviewer(guesses=[{"line": 2, "question": "A jetty or a pillar?"}])
    row = run("--json").rows[1]
    assert (row["status"], row["findings"][0]["check"]) == ("flagged", "question")
    assert row["findings"][0]["message"] == "A jetty or a pillar?"


@pytest.mark.parametrize("reply", ["Looks fine to me!", error(400, code="content_filter")])
def test_a_review_that_cannot_be_read_is_counted(run, chat, reply):
    chat.script = lambda seen: reply if kind_of(seen) == "review" else answer(seen, DRAFTS.get)
    outcome = run("--json")
    assert [(row["status"], row["reviewed"]) for row in outcome.rows] == [("ok", False)] * 2
    assert "2 segments not reviewed" in outcome.err


def test_low_effort_only_drafts(run, chat):
    outcome = run("--json", "--effort", "low")
    assert ([row["reviewed"] for row in outcome.rows], kinds(chat)) == ([False] * 2, ["pack"])
    assert "2 segments not reviewed" in outcome.err


def test_the_judge_reviews_with_what_the_drafter_knew(run, chat):
    Path("terms.csv").write_text("en,de\npier,Steg\n")
    run("--judge", "openai:other", "--glossary", "terms.csv", "--description", "A harbour app")
    assert [seen.body["model"] for seen in chat.requests] == ["test", "other", "other"]
    for seen in chat.requests[:2]:
        assert "pier = Steg" in seen.prompt
        assert "A harbour app" in seen.body["messages"][0]["content"]


def test_high_effort_drafts_only_the_doubted_line_again(run, chat):
    script = reviewer(fix="")
    chat.script = lambda seen: RIGHT if "keywords" in knowledge_of(seen) else script(seen)
    row = run("--json", "--effort", "high").rows[0]
    assert (row["text"], row["status"]) == (RIGHT, "ok")
    assert chat.asked() == [*DRAFTS, "Do not anchor here."]


def test_high_effort_leaves_a_question_to_the_person(run, chat):
    chat.script = reviewer(guesses=[{"line": 2, "question": "A jetty or a pillar?"}])
    assert run("--json", "--effort", "high").rows[1]["status"] == "flagged"
    assert kinds(chat) == ["pack", "review", "compare"]


@pytest.mark.parametrize("verdict", ["No idea.", '{"errors": [{"line": 1, "severity": 2}]}'])
def test_high_effort_takes_no_draft_that_has_not_passed_the_review(run, chat, verdict):
    other, first_round = "Hier darf man ankern.", reviewer(fix="")

    def script(seen):
        if knowledge_of(seen):
            return other
        return verdict if other in seen.prompt else first_round(seen)

    chat.script = script
    row = run("--json", "--effort", "high").rows[0]
    assert (row["text"], row["status"]) == (WRONG, "flagged")
    assert [each["text"] for each in row["candidates"]] == [WRONG, other]


def test_a_second_look_does_not_clear_a_draft_that_misleads(run, chat):
    chat.script = reviewer(sound=(WRONG, RIGHT), severity=3)
    assert run("--json").rows[0]["text"] == RIGHT


def test_a_rewrite_that_fails_a_check_gets_no_second_look(run, chat):
    chat.script = reviewer(fix="Hier {x} nicht <b>ankern.")
    assert run("--json").rows[0]["text"] == WRONG
    assert kinds(chat) == ["pack", "review"]


def test_a_second_look_cannot_tell_the_rewrite_by_its_place(chat):
    places = ("night", "noon", "dawn", "dusk", "sea", "all")
    sources, review = [f"Do not anchor at {place}." for place in places], reviewer()
    chat.script = lambda seen: (
        answer(seen, lambda text: WRONG) if kind_of(seen) in ("draft", "pack") else review(seen)
    )
    results = library.translate(sources, "de", source="en", **chat.settings)
    rows = [row for s in chat.requests if kind_of(s) == "compare" for row in rows_of(s).values()]
    assert {first for _, first, _ in rows} == {WRONG, RIGHT}
    assert [result.text for result in results] == [RIGHT] * len(sources)


def test_the_reviewer_is_told_what_the_checks_doubt(run, chat):
    Path("terms.csv").write_text("en,de\npier,Mole\n")
    (doubt,) = run("--json", "--glossary", "terms.csv").rows[1]["findings"]
    assert doubt["message"] in chat.requests[1].prompt


def test_an_accepted_error_of_meaning_is_neither_flagged_nor_mended(run):
    row = run("--json", "--accept", "meaning@ban").rows[0]
    assert (row["text"], row["status"]) == (WRONG, "ok")


def test_an_audit_takes_one_call_for_a_passage(chat):
    chat.script = reviewer()
    wrong, sound = library.check(
        [*DRAFTS], [*DRAFTS.values()], source="en", to="de", qe="meaning", **chat.settings
    )
    assert ([each.check for each in wrong.findings], sound.findings) == (["meaning"], ())
    assert kinds(chat) == ["review"]


@pytest.mark.parametrize("reply", ['{"errors": [{"line": 3}]}', '{"errors": 1}', "[]", "{"])
def test_a_reply_about_other_lines_is_no_review(reply):
    assert read_reports(reply, 2) is None
