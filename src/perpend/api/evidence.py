"""Gathers the translated pairs of a project, from which its words are learnt."""

from collections.abc import Iterator
from pathlib import Path

from perpend.languages import Language
from perpend.settings import Options
from perpend.sync.decisions import Keep
from perpend.sync.lock import PSEUDO
from perpend.sync.pair import FilePair
from perpend.sync.plan import Plan
from perpend.terms.evidence import Evidence
from perpend.terms.memory import Memory


def evidence_in_plan(plan: Plan) -> Iterator[Evidence]:
    """Yield the texts that an output keeps, less the outdated, flagged and pseudo-localised."""
    file = str(plan.pair.output or plan.pair.source)
    for decision in plan.placed:
        entry = decision.entry
        if not isinstance(decision, Keep) or entry.by in ("", PSEUDO):
            continue
        # A catalog's text is doubted only for being like its source, as product names make it.
        if entry.written_for or entry.flags or (entry.doubt and not plan.pair.keyed):
            continue
        by_person = entry.protected or entry.by == "memory"
        yield Evidence(decision.segment, decision.text, file, decision.segment.id, by_person)


def evidence_in_output(source: Path, output: Path, options: Options) -> Iterator[Evidence]:
    """Yield the pairs of a source file and its output. An output that is not there has none."""
    if output.is_file() and (options.format or "").lower() != "lines":
        yield from evidence_in_plan(Plan(FilePair(source, output, options)))


def evidence_in_memory(options: Options, source: Language, target: Language) -> list[Evidence]:
    """Return the pairs of the memory that the options name, if any."""
    given = options.memory
    if isinstance(given, str | Path):
        return Memory.load(Path(given), source, target).evidence(str(given))
    return given.evidence() if isinstance(given, Memory) else []
