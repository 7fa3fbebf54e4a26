"""Findings as CI shows them: GitHub's annotations, and a Markdown summary for a pull request."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_MOST_ROWS = 200
"""A comment on a pull request holds 65,536 characters."""
_LONGEST_CELL = 160


@dataclass(frozen=True)
class Problem:
    path: Path
    line: int | None
    level: str
    """`error`, `warning` or `notice`."""
    title: str
    message: str

    @property
    def file(self) -> str:
        from perpend.system.storage import relative_path

        return relative_path(self.path)


def report(
    problems: Sequence[Problem], headline: str, *, annotations: bool, summary: str | None
) -> None:
    ranked = sorted(problems, key=lambda each: ("error", "warning", "notice").index(each.level))
    for each in ranked if annotations else ():
        fields = {"file": each.file, "line": each.line, "title": f"perpend: {each.title}"}
        where = ",".join(f"{n}={_escape(str(v), ':,')}" for n, v in fields.items() if v)
        print(f"::{each.level} {where}::{_escape(each.message)}")
    if summary:
        with Path(summary).open("a", encoding="utf-8", errors="replace") as file:
            file.write(_markdown(ranked, headline))


def _escape(text: str, more: str = "") -> str:
    signs = f"%\r\n{more}"
    return "".join(f"%{ord(c):02X}" if c in signs else c if c >= " " else " " for c in text)


def _markdown(problems: Sequence[Problem], headline: str) -> str:
    lines = ["### perpend", "", headline, ""]
    if problems:
        lines += ["| Level | File | Line | What | Detail |", "|---|---|--:|---|---|"]
    for each in problems[:_MOST_ROWS]:
        file, title, message = map(_cell, (each.file, each.title, each.message))
        lines.append(f"| {each.level} | {file} | {each.line or ''} | {title} | {message} |")
    for file, number in Counter(each.file for each in problems[_MOST_ROWS:]).items():
        lines.append(f"| | {_cell(file)} | | | {number:,} more |")
    return "\n".join([*lines, "", ""])


def _cell(text: str) -> str:
    """Return the text as code in a Markdown cell, so that no link, mention or tag is rendered."""
    text = re.sub(r"\\(?=\|)", "\\ ", " ".join(text.split())[:_LONGEST_CELL].replace("`", "'"))
    return "`" + text.replace("|", "\\|") + "`"
