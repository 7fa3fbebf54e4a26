"""Gathers the translated pairs of a project, from which its words are learnt."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from perpend.errors import InputError
from perpend.languages import Language, find_language
from perpend.settings import Options
from perpend.sync.decisions import Keep
from perpend.sync.lock import PSEUDO
from perpend.sync.pair import FilePair
from perpend.sync.plan import Plan
from perpend.terms.evidence import Evidence
from perpend.terms.memory import Memory


class TranslatedFile(NamedTuple):
    source: Path
    output: Path | None
    options: Options


class ProjectFiles:
    """A project's translated files. Each is read once, and only when a model has work to do."""

    def __init__(self, files: Iterable[TranslatedFile] = ()) -> None:
        self._unlisted, self._files = iter(files), dict[Path, TranslatedFile]()
        self._evidence: dict[Path, tuple[Language | None, list[Evidence]]] = {}

    def evidence_for(self, pair: FilePair) -> Iterator[Evidence]:
        """Yield the pairs of the other files that have the same two languages."""
        for file in self._unlisted:
            if file.output and (file.options.format or "").lower() != "lines":
                self._files.setdefault(file.output.resolve() / str(file.options.to), file)
        own = (pair.output or pair.source).resolve()
        for key, file in self._files.items():
            if key.parent != own and find_language(str(file.options.to)) == pair.target_lang:
                if key not in self._evidence:
                    self._evidence[key] = _read(file)
                source, evidence = self._evidence[key]
                yield from evidence if source and source.code == pair.source_lang.code else ()


def _read(file: TranslatedFile) -> tuple[Language | None, list[Evidence]]:
    """Return a file's source language and its pairs. A damaged file is reported in its own turn."""
    with suppress(InputError):
        if file.output and file.output.is_file():
            pair = FilePair(*file)
            return pair.source_lang, [*evidence_in_plan(Plan(pair))]
    return None, []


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


def evidence_in_memory(options: Options, source: Language, target: Language) -> list[Evidence]:
    """Return the pairs of the memory that the options name, if any."""
    given = options.memory
    if isinstance(given, str | Path):
        return Memory.load(Path(given), source, target).evidence(str(given))
    return given.evidence() if isinstance(given, Memory) else []
