import json
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text

SOURCES = [
    "The ferry is late today.",
    "We sail at noon from the old harbour.",
    "Please keep your ticket with you.",
    "The tide turns before evening.",
]


@pytest.fixture
def bench(perpend, chat):
    """Runs an experiment on a set named `mine`, whose references the scripted model hits."""

    def run(experiment, *flags, model=chat.model):
        table = '[sets.mine]\nfile = "mine.jsonl"\nfrom = "en"\nto = "de"\n'
        Path("test.toml").write_text(f"faithful = true\n{experiment}\n{table}", encoding="utf-8")
        outcome = perpend("bench", "test.toml", "-q", *model, *flags)
        if (report := Path("bench-report/report.json")).exists():
            outcome.report = json.loads(report.read_bytes())
            outcome.comparison = outcome.report["experiments"][0]["comparisons"][0]
            outcome.systems = {each["name"]: each for each in outcome.comparison["systems"]}
        return outcome

    rows = [{"source": text, "reference": pseudo_text(text)} for text in SOURCES]
    Path("mine.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return run
