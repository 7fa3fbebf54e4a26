"""`auto` on a small model-written recording, and the doubt behind it."""

import json
import math

import pytest

from perpend.api.blocking import translate
from perpend.masks import Masked
from perpend.quality.doubt import THRESHOLDS, doubt
from perpend.types import Candidate

SOURCE = "The ferry is late because of the storm, so we wait at the old pier until the evening."
GOOD = "Die Fähre ist wegen des Sturms spät, also warten wir bis zum Abend am alten Anleger."
NEAR = "Die Fähre ist wegen des Sturms spät, also warten wir bis zum Abend an der alten Mole."
FAR = "Das Boot verspätet sich durch ein Unwetter, und wir harren bis spät auf dem Steg aus."
KNOWLEDGE = {
    "keywords": "ferry=Fähre",
    "topics": "Travel",
    "demonstration": "Our bus leaves at dawn.\tUnser Bus fährt früh ab.",
}


@pytest.fixture
def run(tmp_path):
    def replayed(baseline, sample, guided=GOOD, source=SOURCE, **settings):
        drafts = {"baseline": baseline, "sample1": sample} | dict.fromkeys(KNOWLEDGE, guided)
        path = tmp_path / "recording.jsonl"
        path.write_text(
            json.dumps({"source": source, "knowledge": KNOWLEDGE, "candidates": drafts})
        )
        return translate(source, "de", source="en", model=f"replay:{path}", **settings)

    return replayed


def origins(result):
    return [candidate.origin for candidate in result.candidates]


def test_drafts_that_agree_cost_two_calls(run):
    result = run(GOOD, NEAR)
    assert (result.usage.calls, origins(result)) == (2, ["baseline", "sample1"])
    assert not any("Escalated" in reason for reason in result.reasons)


def test_a_sound_label_costs_one_call_and_a_broken_one_gets_a_second(run):
    assert run("Speichern", "Sichern", source="Save").usage.calls == 1
    mended = run("", "Sichern", source="Save")
    assert (mended.text, mended.usage.calls) == ("Sichern", 2)


def test_drafts_that_differ_are_escalated_and_the_result_says_why(run):
    result = run(FAR, GOOD)
    assert origins(result)[2] == "demonstration"
    assert "the drafts differ by" in result.reasons[0]
    assert result.text == GOOD


def test_escalation_stops_once_doubt_is_gone(run):
    result = run(SOURCE, SOURCE)
    assert (result.text, result.usage.calls) == (GOOD, 4)
    assert "untranslated" in result.reasons[0]


@pytest.mark.parametrize("effort", THRESHOLDS)
def test_every_aspect_is_tried_while_no_draft_passes(run, effort):
    result = run(SOURCE, SOURCE, SOURCE, effort=effort)
    assert (result.status, result.usage.calls) == ("failed", 8)


def test_more_effort_escalates_sooner(run):
    assert [run(GOOD, NEAR, effort=effort).usage.calls for effort in THRESHOLDS] == [2, 2, 4]


def test_estimates_and_log_probabilities_raise_doubt():
    def value(estimates=(), logprob=None):
        return doubt(
            Masked(SOURCE), [Candidate("a", Masked(GOOD), logprob=logprob)], estimates
        ).value

    assert value() == value([0.1], math.log(0.9)) == 0
    assert min(value([0.7]), value(logprob=math.log(0.3))) > THRESHOLDS["low"]
