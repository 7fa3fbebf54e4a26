"""`--explain`: one segment's knowledge, its candidates as diffs, and why one won."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from perpend.cli.messages import printable
from perpend.prompts.render import knowledge_lines
from perpend.text.diffs import word_diff
from perpend.types import Candidate, Result

_MARKS = {"same": ("{}", ""), "removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}


def explain(result: Result) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")

    def row(label: str, text: str | Text) -> None:
        table.add_row(
            Text(printable(label)), Text(printable(text)) if isinstance(text, str) else text
        )

    row(f"Segment {result.id}", result.source)
    for aspect, line in knowledge_lines(result.knowledge).items():
        row(aspect.title(), line.replace("\t", "\n"))
    row("", "")
    for candidate in result.candidates:
        score = "" if candidate.score is None else f" {candidate.score:.1f}"
        mark = "*" if candidate.origin == result.origin else " "
        if candidate.error_type:
            row("  DTG: error type", candidate.error_type)
        row(f"{mark} {candidate.origin}{score}", _against(result.candidates[0], candidate))
        for finding in candidate.findings:
            row("", f"{finding.severity} {finding.check}: {finding.message}")
    row("", "")
    kept = f"Kept, from {result.origin}." if result.status == "kept" else "It is the only draft."
    row("Why", "\n".join(result.reasons) or kept)
    if result.meaning_risk is not None:
        found = (finding.message for finding in result.findings if finding.check == "meaning")
        row(f"Review (DTG) {result.meaning_risk:.2f}", next(found, "No error was detected."))
    elif result.candidates:
        row("Review (DTG)", "It was not reviewed.")
    row(f"Result ({result.status})", result.text)
    Console(stderr=True).print("", table)


def _against(first: Candidate, candidate: Candidate) -> Text:
    if candidate is not first and candidate.text == first.text:
        return Text(f"(the same as {first.origin})", "dim")
    runs = word_diff(printable(first.text), printable(candidate.text))
    return Text.assemble(*((_MARKS[kind][0].format(text), _MARKS[kind][1]) for kind, text in runs))
