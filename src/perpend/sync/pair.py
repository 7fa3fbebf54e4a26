"""A source file, its output and its lock, as they stand on disk."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Document, Reading
from perpend.formats.registry import format_of
from perpend.languages import find_language
from perpend.masks import Masked
from perpend.prompts.task import load_task
from perpend.remask import unmasked
from perpend.resolving import named_source, source_language, target_language
from perpend.settings import Options
from perpend.storage import decode, read_bytes, reading, split_lines
from perpend.sync.lock import (
    PERSON,
    Header,
    Lock,
    content_digest,
    is_archive,
    lock_path,
    read_lock,
)
from perpend.types import Segment

OVERWRITE_HINT = "or add --overwrite, which keeps a .bak copy."


class FilePair:
    """With `overwrite`, the present output and its lock count for nothing."""

    def __init__(
        self, source: Path, output: Path | None, options: Options, *, overwrite: bool = False
    ) -> None:
        self.source, self.output, self.options = source, output, options
        self._data = read_bytes(source)
        with reading(source):
            self.format_name, self.format = format_of(source, self._data, options.format)
        self.keyed = self.format.kind == "catalog"
        self._whole = load_task(options.task, options.style).whole
        self._summary = self._whole and self.format.kind in ("document", "subtitles")
        self._target = target_language(options)
        self._task = Path(options.task).stem.lower()
        self._reading = Reading(
            self._target, named_source(options), options.bilingual, tuple(options.columns)
        )
        self.on_disk = self.read_output_bytes()
        self.in_place = bool(output and self.on_disk is not None and output.samefile(source))
        self.overwrite = overwrite and not self.in_place
        self.present = None if self.overwrite else self.on_disk or None
        """The output, as far as it counts."""
        self.lock_path = self._find_lock_path()
        self.lock = self._read_lock()
        # A run on one file does not see the links that a run on its folder found.
        anchors = {*options.anchors, *(self.lock.header.anchors if self.lock else ())}
        self._reading = replace(self._reading, anchors=tuple(sorted(anchors)), task=self._task)
        self.document = self._for_task(self._read_source())
        known = find_language(self.lock.header.source_lang) if self.lock else None
        declared = self.document.language or known
        self.source_lang = source_language(options, self.document.segments, declared)
        self.target_lang = self._target or self.source_lang

    def read_output_bytes(self) -> bytes | None:
        return read_bytes(self.output) if self.output and self.output.is_file() else None

    def read_output(self, data: bytes) -> Document:
        """A catalog's translations come back as `existing`, a document's as its segments."""
        if self.keyed and not self.in_place:
            return self.format.read(self._data, replace(self._reading, previous=data))
        return _as_one(decode(data).text) if self._summary else self.read_alone(data)

    def read_alone(self, data: bytes) -> Document:
        return self.format.read(data, replace(self._reading, bilingual=False, anchors=()))

    @cached_property
    def header(self) -> Header:
        """The part of a lock's header that describes the source and the settings."""
        folder = self.output.resolve().parent if self.output else Path()
        return Header(
            Path(os.path.relpath(self.source.resolve(), folder)).as_posix(),
            self.format_name,
            self.source_lang.tag,
            self.target_lang.tag,
            self._task,
            self._reading.columns,
            self._reading.bilingual,
            self._reading.anchors,
            "" if self.in_place else content_digest(self._data),
        )

    @property
    def source_changed(self) -> bool:
        """Whether the source, or the way it is laid out, differs from the last run's."""
        if self.lock is None:
            return False
        names = ("source_digest", "bilingual", "columns", "anchors")
        return any(getattr(self.lock.header, n) != getattr(self.header, n) for n in names)

    @cached_property
    def resaved(self) -> bool:
        """Word rewrites all of a file's markup on saving, so its edits cannot all be told apart."""
        if not (self.lock and self.present and is_archive(self.present)):
            return False
        was = self.lock.header
        return was.resaved or content_digest(self.present) != was.output_digest

    def _find_lock_path(self) -> Path | None:
        """A device has no folder to hold a lock, and an overwritten source has no use for one."""
        output = self.output
        if output is None or (output.exists() and self.on_disk is None):
            return None
        if self.in_place and not (self.keyed and self._target):
            return None
        several = self.format.multilingual and self._target
        return lock_path(output, str(self._target) if several else "")

    def _read_lock(self) -> Lock | None:
        if not self.lock_path or self.overwrite:
            return None
        lock = read_lock(self.lock_path, self.present)
        if lock is None:
            return None
        was = lock.header
        same_lang = self._target is None or was.target_lang == self._target.tag
        if same_lang and (was.format, was.task) == (self.format_name, self._task):
            return lock
        edited = any(entry.by == PERSON for entry in lock.entries)
        if self.present and (edited or content_digest(self.present) != was.output_digest):
            raise InputError(
                f"{self.output} holds edits to other work ({was.task}, {was.target_lang}).",
                hint="Choose another -o, " + OVERWRITE_HINT,
            )
        self.present = None
        return None

    def _read_source(self) -> Document:
        with reading(self.source):
            document = self.format.read(self._data, self._reading)
        if not (self.keyed and self.present and self.output) or self.in_place:
            return document
        with reading(self.output):
            return self.format.read(self._data, replace(self._reading, previous=self.present))

    def _for_task(self, document: Document) -> Document:
        """A task that reads its input whole takes a document as one text, and gives plain text."""
        if self._summary and self.format_name == "text":
            return _as_one(decode(self._data).text)
        if self._summary:
            gap = "\n" if self.format.kind == "subtitles" else "\n\n"
            return _as_one(gap.join(map(_without_markup, document.segments)))
        if self._whole:
            return replace(document, segments=list(map(unmasked, document.segments)))
        return document


def _as_one(text: str) -> Document:
    whole = Segment("\n".join(split_lines(text)).strip())
    return Document([whole], lambda texts: f"{texts.get(whole.id, whole).shown}\n".encode())


def _without_markup(text: Masked) -> str:
    pieces = (p for p in text.pieces() if isinstance(p, str) or p.kind != "tag")
    return "".join(piece if isinstance(piece, str) else piece.shown for piece in pieces)


def frame(document: Document) -> str:
    """A digest of everything but a document's text."""
    return content_digest(document.merge({s.id: Masked("x") for s in document.segments}))
