import json
import re
from pathlib import Path

import pytest

from tests.tooling.chat import answer, kind_of

JUDGE = ("score", "ours", "--metric", "judge", "--against", "theirs", "--source", "src", "--json")


def prefers_good(seen):
    first, second = re.findall(r"^[AB]\. (.*)", seen.prompt, re.M)
    if "unclear" in first + second:
        return "Hard to say."
    return "B" if "gut" in second and "gut" not in first else "A"


@pytest.fixture
def files(perpend):
    Path("src").write_text("One.\nTwo.\nThree.\nFour.\nFive.\nSix.\n")
    Path("ours").write_text("gut\ngut\nschlecht\neins\ngleich\nunclear\n")
    Path("theirs").write_text("schlecht\nübel\ngut\nzwei\ngleich\ngut\n", encoding="utf-8")


def test_a_row_is_won_only_in_both_orders(perpend, chat, files):
    chat.script = prefers_good
    outcome = perpend(*JUDGE, "--from", "en", "--to", "de", *chat.model)
    found = json.loads(outcome.out)["judge"]
    assert found["score"] == pytest.approx((2 * 100 + 3 * 50) / 6)
    assert found["signature"].startswith("judge:openai:test|orders:both")
    assert "2 won, 1 lost, 1 split, 1 same, 1 unreadable" in outcome.err
    assert len(chat.requests) == 10
    assert "German translation" in chat.requests[0].prompt


def test_the_question_names_the_task_and_other_metrics_go_along(perpend, chat, files):
    chat.script = lambda seen: "A"
    more = ("--metric", "chrf", "--ref", "ours", "--task", "simplify")
    found = json.loads(perpend(*JUDGE, *more, *chat.model).out)
    assert {name: each["score"] for name, each in found.items()} == {"judge": 50, "chrf": 100}
    assert "simplification" in chat.requests[0].prompt


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (JUDGE[:4], "--against FILE"),
        (JUDGE[:6], "--source FILE"),
        ((*JUDGE, "--model", "starter"), "starter cannot judge"),
    ],
)
def test_a_judge_without_what_it_needs_is_refused(perpend, files, arguments, message):
    outcome = perpend(*arguments)
    assert outcome.status == 2
    assert message in outcome.err


def test_bench_judges_each_system_against_its_opponent(bench, chat):
    def script(seen):
        if kind_of(seen) == "pairwise":
            return prefers_good(seen)
        return answer(seen) + " gut" * (kind_of(seen) == "dtg")

    chat.script = script
    (table,) = bench('analyses = "judge"\nsystems = ["direct", "dtg"]').comparison["analyses"]
    assert table["rows"][0][:8] == ["dtg", "direct", 4, 0, 0, 0, 0, 100]
