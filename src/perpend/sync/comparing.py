"""Pairs the segments of a source file with anyone's translation of it."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Document, Reading
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.passages import Excerpt
from perpend.formats.registry import format_of, has_known_suffix
from perpend.formats.tables.columns import read_translation
from perpend.languages import Language, language
from perpend.masks import Masked
from perpend.settings import Options
from perpend.settings.resolving import guess_language, named_source
from perpend.sync.authorship import seen
from perpend.sync.catalogs.keys import left_out
from perpend.sync.catalogs.reconcile import array_record
from perpend.sync.decisions import Retire, Rules, Translate
from perpend.sync.documents.layout import Layout
from perpend.sync.documents.reconcile import Text, Unaligned, reconcile, segments_of
from perpend.sync.lock import Lock, fingerprint, read_lock
from perpend.sync.lockfiles import lock_path
from perpend.system.storage import read_bytes, reading
from perpend.types import Segment


@dataclass(frozen=True)
class Translations:
    pairs: list[tuple[Segment, Masked | None]]
    """None stands for a segment that is not translated yet."""
    source_lang: Language
    target_lang: Language
    kind: str
    baseline: Container[str] = ()
    """The ids of what people wrote before the first run, where nothing has changed since."""


def translations(source: Path, target: Path | None, options: Options) -> Translations:
    """Catalogs pair by key, lines by position, and documents as a run pairs them.

    A bilingual catalog needs no `target`.
    """
    data = read_bytes(source)
    translated = read_bytes(target) if target else None
    named = options.format or (None if has_known_suffix(source) else "lines")
    lang = language(options.to) if options.to else None
    lock = _lock_of(target or source, lang)
    how = Reading(lang, named_source(options), columns=tuple(options.columns), path=source)
    how = replace(
        how, reading_speed=options.reading_speed or 0, line_length=options.line_length or 0
    )
    with reading(source):
        _, format = format_of(source, data, named)
        document = format.read(data, how)
    pairs: list[tuple[Segment, Masked | None]]
    if format.kind == "catalog":
        record = array_record(lock.lines, lock.values) if lock else {}
        with reading(target or source):
            theirs = replace(how, previous=translated, recorded=record)
            document = format.read(data, theirs) if target else document
        unwanted = left_out(document.segments, options)
        unwanted |= {entry.id for entry in lock.entries if entry.omitted} if lock else set()
        pairs = [(each, each.existing) for each in document.segments if each.id not in unwanted]
        if target is None and not any(each.existing for each in document.segments):
            raise InputError(f"{source} holds no translations.", "Name the translated file too.")
    elif target is None or translated is None:
        raise InputError(f"{source} holds only one language.", "Name the translated file too.")
    elif lock and lock.header.bilingual and lock.written:
        if fingerprint(translated, format.binary) != lock.written:
            raise InputError(
                f"{target} is bilingual and was edited, so its two sides cannot be told apart.",
                hint="Undo that change there, and correct it in `perpend review`.",
            )
        pairs = _pair_by_lock(_with_layout(document, data, how.source, format.kind), lock)
    else:
        with reading(target):
            theirs = replace(how, source=lang or how.source)
            output = read_translation(format, translated, theirs, document)
        try:
            if format.kind == "lines":
                pairs = _pair_by_line(document.segments, output.segments)
            else:
                ours = _with_layout(document, data, how.source, format.kind)
                pairs = _pair_by_alignment(
                    ours, _with_layout(output, translated, lang or how.source, format.kind), lock
                )
        except Unaligned:
            unit = "lines" if format.kind == "lines" else "segments"
            raise InputError(
                f"{source} has {len(document.segments)} {unit} and {target} has "
                f"{len(output.segments)}.",
                hint="Give files with the same structure. For one segment a line, add "
                "--format lines.",
            ) from None
    if lang is None and options.translates:
        lang = document.target_language or guess_language(text for _, text in pairs if text)
    source_lang = how.source or document.language or guess_language(document.segments, lang)
    first = {(e.source, e.seen) for e in lock.entries if e.baseline} if lock else set()
    baseline = {each.id for each, text in pairs if first and (each.shown, seen(text)) in first}
    pairs = [level_markup(each, text) if text else (each, None) for each, text in pairs]
    return Translations(pairs, source_lang, lang or source_lang, format.kind, baseline)


def level_markup(source: Segment, text: Masked) -> tuple[Segment, Masked]:
    """Return both sides, each with the markup at its edges that the other has within."""
    if isinstance(source, Excerpt) and isinstance(text, Excerpt):
        return source.with_edges_in(text), text.with_edges_in(source)
    return source, text


def _lock_of(output: Path, lang: Language | None) -> Lock | None:
    own = read_lock(lock_path(output))
    return own or (read_lock(lock_path(output, lang.tag)) if lang else None)


def _pair_by_line(
    sources: Sequence[Segment], texts: Sequence[Segment]
) -> list[tuple[Segment, Masked | None]]:
    """Return the lines in pairs, without the blank ones that only one file ends in."""
    if any(each.shown.strip() for each in (*sources[len(texts) :], *texts[len(sources) :])):
        raise Unaligned
    return list(zip(sources, texts, strict=False))


def _with_layout(document: Document, data: bytes, lang: Language | None, kind: str) -> Text:
    return (
        document.segments
        if document.spans is None
        else Layout(document, decode_in(data, lang).text, kind)
    )


def _places(source: Text) -> list[str]:
    if isinstance(source, Layout) and source.kind != "document":
        return source.places()
    return [""] * len(segments_of(source))


def _pair_by_lock(source: Text, lock: Lock) -> list[tuple[Segment, Masked | None]]:
    """A bilingual file mixes its translations with their sources. Its lock has them apart."""
    segments = segments_of(source)
    decisions, _ = reconcile(lambda: source, segments, _places(source), None, lock, Rules())
    return [
        (each.segment, None if isinstance(each, Translate) else each.text)
        for each in decisions
        if not (isinstance(each, Retire) or each.entry.omitted)
    ]


def _pair_by_alignment(
    source: Text, output: Text, lock: Lock | None
) -> list[tuple[Segment, Masked | None]]:
    """Return each segment with its text: by position if there is no lock and the counts agree."""
    segments, texts = segments_of(source), segments_of(output)
    if not (lock and any(entry.seen for entry in lock.entries)):
        if len(segments) == len(texts):
            return list(zip(segments, texts, strict=True))
        lock = None
    decisions, _ = reconcile(lambda: source, segments, _places(source), output, lock, Rules())
    return [
        (each.segment, texts[each.was.at] if each.was and each.was.at is not None else None)
        for each in decisions
        if not (isinstance(each, Retire) or each.entry.omitted)
    ]
