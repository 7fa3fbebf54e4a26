import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tooling.chat import answer

PAIR = ("--from", "en", "--to", "de")


def test_check_gates_on_critical_findings(perpend):
    Path("a.src").write_text("Hello, {name}!\n\nIt costs 15 euros.\n")
    Path("good").write_text("Hallo, {name}!\n\nEs kostet 15 Euro.\n\n\n")
    Path("bad").write_text("Hallo!\n\nEs kostet 50 Euro.\n")
    assert perpend("check", "a.src", "good", *PAIR).status == 0
    outcome = perpend("check", "a.src", "bad", *PAIR, "--json")
    first, blank, last = outcome.rows
    assert outcome.status == 1
    assert (first["findings"][0]["check"], last["findings"][0]["check"]) == (
        "placeholders",
        "numbers",
    )
    assert 1 >= first["risk"] > last["risk"] > blank["risk"] == 0


def test_check_reads_a_bilingual_catalog_alone(perpend):
    Path("de.po").write_text(
        'msgid "%s was saved"\nmsgstr "Gespeichert"\n\nmsgid "Open"\nmsgstr ""\n'
    )
    outcome = perpend("check", "de.po", *PAIR)
    assert outcome.status == 1
    assert "critical placeholders" in outcome.out
    assert "major missing" in outcome.out


def test_check_refuses_files_that_do_not_pair(perpend):
    Path("a.md").write_text("One.\n\nTwo.\n")
    Path("b.md").write_text("Eins.\n")
    assert "2 segments" in perpend("check", "a.md", "b.md", *PAIR).err
    assert perpend("check", "a.md", *PAIR).status == 2


def test_select_never_picks_a_critical_candidate(perpend):
    source = "The ferry to the island is late again."
    row = {
        "source": source,
        "candidates": [source, source, "", "Die Fähre zur Insel ist wieder spät."],
    }
    Path("rows.jsonl").write_text(f"\ufeff{json.dumps(row | {'other': 1})}\r\n\r\n")
    (picked,) = perpend("select", "rows.jsonl", *PAIR).rows
    assert (picked["pick"], len(picked["scores"])) == (3, 4)
    assert (
        perpend("select", "rows.jsonl", *PAIR, "--select", "consensus", "--faithful").rows[0][
            "pick"
        ]
        == 0
    )


@pytest.mark.parametrize(
    "line", ["{", "[]", '{"source": "a", "candidates": []}', '{"source": "a", "candidates": "b"}']
)
def test_select_names_a_faulty_row(perpend, line):
    outcome = perpend("select", "-", *PAIR, stdin=f"\n{line}".encode())
    assert outcome.status == 2
    assert "line 2" in outcome.err


@pytest.mark.parametrize("strategy", ["direct", "dtg", "refine", "rerank"])
@pytest.mark.parametrize(
    "task",
    [
        "summarize",
        "summarize-dialogue",
        "simplify",
        "restyle --style pirate",
        "paraphrase",
        "commongen",
    ],
)
def test_each_task_works_with_each_strategy(perpend, chat, task, strategy):
    chat.script = lambda seen: answer(seen, lambda text: "A dog catches a ball.")
    flags = ("--task", *task.split(), "--strategy", strategy, *chat.model)
    outcome = perpend("rewrite", "--text", "dog, ball, catch", *flags)
    assert (outcome.status, outcome.out) == (0, "A dog catches a ball.\n")


def test_commongen_must_use_every_concept(perpend, chat):
    chat.script = lambda seen: "A dog runs."
    (row,) = perpend(
        "rewrite", "--text", "dog, ball", "--task", "commongen", "--json", *chat.model
    ).rows
    assert row["status"] != "ok"
    assert row["findings"][0]["check"] == "concepts"


def test_a_document_is_simplified_in_its_place_and_summarized_as_a_whole(perpend, chat):
    Path("a.md").write_text("# Tides\n\nThe sea `rises`.\n\nBoats wait.\n")
    simplified = perpend("rewrite", "a.md", "--task", "simplify", *chat.flags).out
    assert simplified == "# Ţíďéš\n\nŢĥé šéá `rises`.\n\nƁóáţš ŵáíţ.\n"
    chat.requests.clear()
    chat.script = lambda seen: "Boats wait for the tide."
    assert (
        perpend("rewrite", "a.md", "--task", "summarize", *chat.flags).out
        == "Boats wait for the tide.\n"
    )
    assert chat.asked("dtg") == ["Tides\n\nThe sea `rises`.\n\nBoats wait."]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--task shorten", "summarize"),
        ("--task restyle", "--style"),
        ("--task simplify --strategy maps", "only translates"),
    ],
)
def test_a_wrong_rewrite_gets_its_cause(perpend, arguments, cause):
    outcome = perpend("rewrite", "--text", "Hi", "--model", "pseudo", *arguments.split())
    assert outcome.status == 2
    assert cause in outcome.err


def test_models_are_listed_and_tried(perpend, chat):
    assert "starter" in perpend("models").out
    chat.script = lambda seen: answer(seen, str)
    outcome = perpend("models", "test", *chat.model)
    assert outcome.status == 1
    assert "Translates: no (0 of 3)" in outcome.out
    assert "Mines: yes (3 of 3)" in outcome.out


def test_the_cache_can_be_cleared(perpend, chat):
    perpend("translate", "--text", "Hi", "--strategy", "direct", *PAIR, *chat.flags)
    assert "1 entries" in perpend("cache").out
    assert "0 entries" in perpend("cache", "--clear").out


def test_help_loads_nothing_heavy():
    code = "import sys, perpend.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"asyncio", "numpy", "rich", "babel", "jinja2", "fastapi"} & set(loaded)


def test_check_flags_the_rarer_form_of_address_in_a_catalog(perpend):
    texts = {"Your boat": "Das ist dein Boot", "Your oar": "Dein Ruder", "Wait": "Warten Sie"}
    Path("de.po").write_text("".join(f'msgid "{a}"\nmsgstr "{b}"\n\n' for a, b in texts.items()))
    rows = perpend("check", "de.po", *PAIR, "--json").rows
    assert [[f["check"] for f in row["findings"]] for row in rows] == [[], [], ["address"]]
