"""Pairs the segments of a source file with anyone's translation of it."""

from dataclasses import dataclass, replace
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.passages import Excerpt
from perpend.formats.registry import claims, format_of
from perpend.languages import Language, language
from perpend.masks import Masked
from perpend.resolving import guess_language, named_source
from perpend.settings import Options
from perpend.storage import read_bytes, reading
from perpend.sync.keys import left_out
from perpend.types import Segment


@dataclass(frozen=True)
class Translations:
    pairs: list[tuple[Segment, Masked | None]]
    """None stands for a catalog entry that is not translated yet."""
    source_lang: Language
    target_lang: Language
    kind: str


def translations(source: Path, target: Path | None, options: Options) -> Translations:
    """Catalogs pair by key, documents by position. A bilingual catalog needs no `target`."""
    data = read_bytes(source)
    translated = read_bytes(target) if target else None
    named = options.format or (None if claims(source) else "lines")
    lang = language(options.to) if options.to else None
    how = Reading(lang, named_source(options), columns=tuple(options.columns))
    how = replace(
        how, reading_speed=options.reading_speed or 0, line_length=options.line_length or 0
    )
    with reading(source):
        _, format = format_of(source, data, named)
        document = format.read(data, how)
    texts: list[Masked | None]
    if format.kind == "catalog":
        with reading(target or source):
            document = format.read(data, replace(how, previous=translated)) if target else document
        texts = [segment.existing for segment in document.segments]
        if target is None and not any(texts):
            raise InputError(f"{source} holds no translations.", "Name the translated file too.")
    elif target is None or translated is None:
        raise InputError(f"{source} holds only one language.", "Name the translated file too.")
    else:
        with reading(target):
            texts = [*format.read(translated, how).segments]
        if format.kind == "lines":  # Blank lines at the end of one file only are no rows.
            count = len(document.segments)
            if not any(text and text.shown.strip() for text in texts[count:]):
                texts = texts[:count]
            if not any(segment.shown.strip() for segment in document.segments[len(texts) :]):
                document = replace(document, segments=document.segments[: len(texts)])
        if len(texts) != len(document.segments):
            unit = "lines" if format.kind == "lines" else "segments"
            raise InputError(
                f"{source} has {len(document.segments)} {unit} and {target} has {len(texts)}.",
                hint="They are paired by position, so give files with the same structure. "
                "For one segment a line, add --format lines.",
            )
    if lang is None and options.translates:
        lang = document.target_language or guess_language(filter(None, texts))
    source_lang = how.source or document.language or guess_language(document.segments, lang)
    pairs = list(map(_level, document.segments, texts))
    unwanted = left_out(document.segments, options) if format.kind == "catalog" else ()
    pairs = [pair for pair in pairs if pair[0].id not in unwanted]
    return Translations(pairs, source_lang, lang or source_lang, format.kind)


def _level(source: Segment, text: Masked | None) -> tuple[Segment, Masked | None]:
    """Markup that stands within one side may have come to stand at an edge of the other."""
    if isinstance(source, Excerpt) and isinstance(text, Excerpt):
        return source.with_edges_in(text), text.with_edges_in(source)
    return source, text
