"""Turns options into the languages, glossary and examples that they name."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.core.delimited import read_table
from perpend.languages import Language, find_language, language, language_odds
from perpend.masks import Masked
from perpend.prompts.task import Task, load_task, read_examples
from perpend.settings import Options
from perpend.system.storage import decode, json_rows, read_bytes, reading
from perpend.terms.glossary import Glossary
from perpend.types import Example

_CERTAIN = 0.9
_LONG_ENOUGH = 25


def target_language(options: Options) -> Language | None:
    """None for a rewrite, which stays in its language."""
    if not options.translates:
        return None
    if not options.to:
        raise InputError("No target language is given.", hint="Add one, such as --to de.")
    return language(options.to)


def named_source(options: Options) -> Language | None:
    return language(options.source) if options.source and options.source.lower() != "auto" else None


def source_language(
    options: Options, texts: Iterable[Masked], declared: Language | None = None
) -> Language:
    """The language that the user names, that the file declares, or that the text looks like."""
    return named_source(options) or declared or guess_language(texts, target_language(options))


def guess_language(texts: Iterable[Masked], target: Language | None = None) -> Language:
    """Return the language that the texts look like."""
    # Short strings defeat detection. Most are English, and few are in the target already.
    sample = " ".join(text.prose for text in islice((t for t in texts if t.has_words), 200))[:4000]
    if not sample:
        return language("en")
    odds = {lang: p for code, p in language_odds(sample).items() if (lang := find_language(code))}
    found, english = next(iter(odds)), language("en")
    if odds[found] >= _CERTAIN and len(sample) >= _LONG_ENOUGH:
        return found
    maybe_english = all(letter.isascii() for letter in sample if letter.isalpha())
    if (
        maybe_english
        and (odds[found] < _CERTAIN or odds[english] > 0.001)
        and not (target and target.code == "en")
    ):
        return english
    return next(lang for lang in odds if not target or lang.code != target.code)


def load_glossary(options: Options, source: Language, target: Language) -> Glossary:
    given = options.glossary
    if isinstance(given, str | Path):
        return Glossary.load(Path(given), source, target)
    return given if isinstance(given, Glossary) else Glossary(given or (), source)


def load_examples(path: Path, source: Language, style: str = "") -> list[Example]:
    """Few-shot examples from JSON Lines, or from a table of sources and targets."""
    data = read_bytes(path)
    with reading(path):
        if path.suffix.lower() == ".jsonl":
            return read_examples([row for _, row in json_rows(decode(data).text)], style)
        cells = [row.texts for row in read_table(data, "\t").rows]
        header = [cell.strip().lower() for cell in cells[0]] if cells else []
        named = {"source", "target"} <= set(header)
        columns = header if named else ["source", "target"]
        languages = [lang.code for cell in header if (lang := find_language(cell))]
        if len(header) == len(languages) == 2 and source.code in languages:
            named, columns = True, columns[:: 1 if languages[0] == source.code else -1]
        return read_examples(
            [dict(zip(columns, row, strict=False)) for row in cells[named:]], style
        )


def task_of(options: Options) -> Task:
    return load_task(options.task, options.style)
