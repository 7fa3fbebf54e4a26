"""Asks a large model to review a passage and to compare its rewrites, and reads the answers."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from perpend.models.base import estimate_tokens
from perpend.prompts.mined import object_schema
from perpend.prompts.render import Guide, Messages, Prompts, Query, merge_guides
from perpend.prompts.replies import read_json

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_ERROR = {"line": _NUMBER, "type": _TEXT, "words": _TEXT, "why": _TEXT, "severity": _NUMBER}
_SCHEMA = object_schema(
    {
        "errors": {"type": "array", "items": object_schema(_ERROR | {"fix": _TEXT})},
        "minor": {"type": "array", "items": _NUMBER},
        "guesses": {"type": "array", "items": object_schema({"line": _NUMBER, "question": _TEXT})},
    }
)
_SOUND = {"a": (True, False), "b": (False, True), "both": (True, True), "neither": (False, False)}
_LONGEST_REMARK = 200
_TOKENS_PER_LINE = 40


@dataclass(frozen=True, slots=True)
class Report:
    """What the review says of one line."""

    severity: int = 0
    """0 is sound, 1 a blemish, 2 an error, and 3 one that misleads."""
    type: str = ""
    words: str = ""
    why: str = ""
    fix: str = ""
    question: str = ""
    """What the model had to guess."""


def review_query(
    prompts: Prompts, pairs: Sequence[tuple[str, str]], guides: Sequence[Guide]
) -> Query:
    """Return the query that reviews `pairs`, which are each line's source and draft."""
    drafts = estimate_tokens("".join(draft for _, draft in pairs))
    cap = 2 * drafts + _TOKENS_PER_LINE * len(pairs) + 100
    return Query("judge:review", _messages(prompts, "review", pairs, guides), cap, _SCHEMA)


def read_reports(reply: str, count: int) -> list[Report] | None:
    """A report for each line. None where the reply is no review of that many lines."""
    found = read_json(reply) or {}
    errors, minor = found.get("errors"), found.get("minor")
    if not isinstance(errors, list) or not all(1 <= _line_of(each) <= count for each in errors):
        return None
    fields: list[dict[str, Any]] = [{} for _ in range(count)]
    for number in map(_number, minor) if isinstance(minor, list) else ():
        if 1 <= number <= count:
            fields[number - 1]["severity"] = 1
    for error in errors:
        remarks = {name: _remark(error.get(name)) for name in ("type", "words", "why")}
        fix = error.get("fix")
        fields[_line_of(error) - 1] = remarks | {
            "severity": min(_number(error.get("severity")) or 2, 3),
            "fix": fix.encode(errors="replace").decode() if isinstance(fix, str) else "",
        }
    for guess in _guesses(found, count):
        fields[_line_of(guess) - 1]["question"] = _remark(guess.get("question"))
    return [Report(**each) for each in fields]


def split_review(reply: str, count: int) -> list[str | None]:
    """For each line, the reply that a review of it alone would have had."""
    reports = read_reports(reply, count)
    return [_as_reply(each) for each in reports] if reports else [None] * count


def comparison_query(
    prompts: Prompts, triples: Sequence[tuple[str, str, str]], guides: Sequence[Guide]
) -> Query:
    """Return the query that compares `triples`: each line's source, and two translations."""
    verdict = {"type": "string", "enum": ["A", "B", "both", "neither"]}
    schema = object_schema({str(number): verdict for number in range(1, len(triples) + 1)})
    messages = _messages(prompts, "compare", triples, guides)
    return Query("judge:compare", messages, 12 * len(triples) + 20, schema)


def read_comparisons(reply: str, count: int) -> list[tuple[bool, bool] | None]:
    """For each line, whether its first and its second translation are sound."""
    found = read_json(reply) or {}
    return [_SOUND.get(str(found.get(str(number))).lower()) for number in range(1, count + 1)]


def split_comparisons(reply: str, count: int) -> list[str | None]:
    names = {sound: name for name, sound in _SOUND.items()}
    return [each and json.dumps({1: names[each]}) for each in read_comparisons(reply, count)]


def _messages(
    prompts: Prompts, template: str, rows: Sequence[Sequence[str]], guides: Sequence[Guide]
) -> Messages:
    guide, notes = merge_guides(guides)
    lines = (f"{n} {json.dumps(row, ensure_ascii=False)}" for n, row in enumerate(rows, 1))
    brief = prompts.render("brief", "", guide=guide, notes=notes)
    system = prompts.render(template, "", guide=guide)
    return prompts.messages("\n".join(filter(None, (brief, *lines))), system=system)


def _as_reply(report: Report) -> str:
    own = {"line": 1, **asdict(report)}
    return json.dumps(
        {"errors": [own] if report.severity else [], "guesses": [own] if report.question else []}
    )


def _guesses(found: Mapping[str, Any], count: int) -> Iterator[Mapping[str, Any]]:
    guesses = found.get("guesses")
    listed = guesses if isinstance(guesses, list) else ()
    return (each for each in listed if 1 <= _line_of(each) <= count)


def _line_of(entry: object) -> int:
    return _number(entry.get("line")) if isinstance(entry, dict) else 0


def _number(value: object) -> int:
    text = str(value)
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 6 else 0


def _remark(value: object) -> str:
    text = value.encode(errors="replace").decode() if isinstance(value, str) else ""
    return " ".join(text.split())[:_LONGEST_REMARK]
