"""A source file, its output and its lock, as they stand on disk. Each is parsed once."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Approved, Document, Reading
from perpend.formats.catalogs.common.arrays import Recorded
from perpend.formats.core.codepages import decode_in
from perpend.formats.registry import format_of, load_format, to_markdown
from perpend.formats.tables.columns import read_translation
from perpend.languages import find_language
from perpend.settings import Options
from perpend.settings.resolving import named_source, source_language, target_language, task_of
from perpend.sync.authorship import seen
from perpend.sync.catalogs.reconcile import array_record
from perpend.sync.committing import current_lock_path
from perpend.sync.conflicts import read_conflict, unresolved_line
from perpend.sync.documents.layout import Layout
from perpend.sync.lock import Header, Lock, content_digest, digest, fingerprint, read_lock_versions
from perpend.sync.lockfiles import lock_path
from perpend.system.storage import Decoded, decode, read_bytes, reading, relative_path, split_lines
from perpend.text.remask import without_masks
from perpend.types import Segment

OVERWRITE_HINT = "or add --overwrite, which keeps a .bak copy."


class FilePair:
    """With `overwrite`, the present output and its lock count for nothing.

    Where a merge has left them in conflict, they are read as `branch` has them: 0 is ours.
    """

    def __init__(
        self,
        source: Path,
        output: Path | None,
        options: Options,
        *,
        overwrite: bool = False,
        branch: int = 0,
    ) -> None:
        self.source, self.output, self.options = source, output, options
        self.data = read_bytes(source)
        with reading(source):
            self.format_name, self.format = format_of(source, self.data, options.format)
            if convert := to_markdown(source, output):
                self.data, (self.format_name, self.format) = convert(self.data), load_format("md")
        self._require_resolved()
        self.keyed = self.format.kind == "catalog"
        self._whole = task_of(options).whole
        self.summary = self._whole and self.format.kind in ("document", "subtitles")
        self.binary = self.format.binary and not self.summary
        """Of the output."""
        self.is_archive = self.binary and self.data.startswith(b"PK\3\4")
        self._target = target_language(options)
        self._task = Path(options.task).stem.lower()
        self.on_disk = self.read_output_bytes()
        self.in_place = bool(output and self.on_disk is not None and output.samefile(source))
        self.overwrite = overwrite and not self.in_place
        self.lock_path = self._find_lock_path()
        self.present = None if self.overwrite or not self.lock_path else self.on_disk or None
        """The output, as far as it counts."""
        conflict = None
        if output and self.present and not self.binary:
            conflict = read_conflict(output, self.present, self.data)
        self.present = conflict.sides[branch] if conflict else self.present
        self.base = conflict.base if conflict else None
        """An output in conflict as it was before the branches parted, if that is known."""
        locks = self._read_locks()
        self.in_conflict = conflict is not None or len(locks) > 1
        self.lock = self._accept_lock(locks[min(branch, len(locks) - 1)]) if locks else None
        # A run on one file does not see the links that a run on its folder found.
        anchors = tuple(
            sorted({*options.anchors, *(self.lock.header.anchors if self.lock else ())})
        )
        self._reading = Reading(
            self._target,
            named_source(options),
            options.bilingual,
            tuple(options.columns),
            anchors=anchors,
            task=self._task,
            font=Path(options.font) if options.font else None,
            reading_speed=float(options.reading_speed or 0),
            line_length=options.line_length or 0,
            extend_cues=options.extend_cues,
            path=source,
            recorded=array_record(self.lock.lines, self.lock.values)
            if self.lock and self.keyed
            else {},
        )
        self.document = self._for_task(self._read_source())
        """The source. A catalog's segments have the output's texts as `existing`."""
        known = find_language(self.lock.header.source_lang) if self.lock else None
        declared = self.document.language or known
        self.source_lang = source_language(options, self.document.segments, declared)
        self.target_lang = self._target or self.source_lang

    def other_branch(self) -> "FilePair":
        return FilePair(self.source, self.output, self.options, branch=1)

    def read_output_bytes(self) -> bytes | None:
        return read_bytes(self.output) if self.output and self.output.is_file() else None

    def read_output(self, data: bytes, record: Recorded | None = None) -> Document:
        """A catalog's translations come back as `existing`, a document's as its segments.

        Without a `record` of what it holds, its arrays are taken to have the source's items.
        """
        if self.keyed and not self.in_place:
            return self.format.read(
                self.data, replace(self._reading, previous=data, recorded=record or {})
            )
        if self.summary:
            return _single_segment(decode(data).text)
        if not self.format.reads_back:
            return Document([], lambda texts: data)
        language = self._target or self._reading.source
        reading = replace(self._reading, source=language, bilingual=False, anchors=())
        return read_translation(self.format, data, reading, self.document)

    @cached_property
    def translation(self) -> Document | None:
        """A document's output, if it is there and can be read."""
        with suppress(InputError):
            if self.present and (earlier := self.in_earlier_columns):
                reading = Reading(source=self._target or self._reading.source)
                return read_translation(self.format, self.present, reading, earlier)
            return self.read_output(self.present) if self.present else None
        return None

    @cached_property
    def in_earlier_columns(self) -> Document | None:
        """A table in the last run's columns, if the output must be made anew for this run's.

        That is when a column is left out, or returns with people's texts from the lock.
        """
        lock, now = self.lock, self.document
        if not (lock and now.columns) or lock.header.columns == self._reading.columns:
            return None
        try:
            was = self.format.read(self.data, replace(self._reading, columns=lock.header.columns))
        except InputError:  # The source has lost that column.
            return None
        added = {each.shown for each in now.segments} - {each.shown for each in was.segments}
        returns = any(entry.retired and entry.source in added for entry in lock.lines)
        return was if returns or {*was.columns} - {*now.columns} else None

    def layout(self, document: Document, data: bytes) -> Layout:
        text = decode_in(data, self._reading.source).text if document.spans is not None else ""
        return Layout(document, text, self.format.kind)

    @cached_property
    def decoded_output(self) -> Decoded:
        return decode_in(self.present or b"", self._target or self._reading.source)

    @cached_property
    def source_layout(self) -> Layout:
        return self.layout(self.document, self.data)

    @cached_property
    def output_layout(self) -> Layout | None:
        """None if there is no output, or its format does not tell where segments stand."""
        output = self.translation
        if output is None or output.spans is None or self.present is None:
            return None
        return Layout(output, self.decoded_output.text, self.format.kind)

    @cached_property
    def places(self) -> list[str]:
        """What tells apart the source's cues or rows."""
        if self.format.kind in ("subtitles", "table") and not self.summary:
            return self.source_layout.places()
        return [""] * len(self.document.segments)

    @cached_property
    def source_digest(self) -> str:
        return content_digest(self.data, self.format.binary)

    @property
    def header(self) -> Header:
        """The part of a lock's header that describes the source and the settings."""
        folder = self.output.resolve().parent if self.output else Path()
        timed = self.format.kind == "subtitles"
        return Header(
            relative_path(self.source.resolve(), folder),
            self.format_name,
            self.source_lang.tag,
            self.target_lang.tag,
            self._task,
            self._reading.columns,
            tuple(self.options.keys) if self.keyed else (),
            tuple(self.options.exclude_keys) if self.keyed else (),
            self._reading.bilingual,
            self._reading.reading_speed if timed else 0.0,
            self._reading.line_length if timed else 0,
            self._reading.extend_cues and timed,
            self._reading.anchors,
            "" if self.keyed or self.document.spans is not None else self.source_digest,
        )

    def _find_lock_path(self) -> Path | None:
        """Return where the output's lock belongs, or None if it gets none."""
        # A device has no folder to hold a lock, and an overwritten source has no use for one.
        output = self.output
        if output is None or (output.exists() and self.on_disk is None):
            return None
        if self.in_place and not (self.keyed and self._target):
            return None
        several = self.format.multilingual and self._target
        return lock_path(output, str(self._target) if several else "")

    def _require_resolved(self) -> None:
        """Plain text has no way to set an example of a conflict apart, and so is taken as it is."""
        is_plain = self.format.binary or self.format_name == "text"
        if line := None if is_plain else unresolved_line(self.data):
            raise InputError(
                f"{self.source}: line {line} starts a conflict from a merge.",
                hint="Resolve it there. A run then settles the translations and their locks.",
            )

    def _read_locks(self) -> list[Lock]:
        if self.overwrite or not (self.lock_path and self.output):
            return []
        return read_lock_versions(current_lock_path(self.lock_path, self.output))

    def _accept_lock(self, lock: Lock) -> Lock | None:
        """An output of another language, format or task is replaced, unless people wrote in it."""
        was = lock.header
        same_lang = self._target is None or was.target_lang == self._target.tag
        if same_lang and (was.format, was.task) == (self.format_name, self._task):
            return lock
        if self.present and not is_all_by_models(self.present, lock):
            raise InputError(
                f"{self.output} holds edits to other work ({was.task}, {was.target_lang}).",
                hint="Choose another -o, " + OVERWRITE_HINT,
            )
        self.present, self.overwrite = None, not self.in_place
        return None

    def _read_source(self) -> Document:
        previous = self.present if self.keyed and not self.in_place else None
        try:
            with reading(self.output if previous and self.output else self.source):
                return self.format.read(self.data, replace(self._reading, previous=previous))
        except InputError:
            with reading(self.source):  # The fault may be the source's own.
                self.format.read(self.data, self._reading)
            raise

    def _for_task(self, document: Document) -> Document:
        """A task that reads its input whole takes a document as one text, and gives plain text."""
        if self.summary and self.format_name == "text":
            return _single_segment(decode(self.data).text)
        if self.summary:
            gap = "\n" if self.format.kind == "subtitles" else "\n\n"
            return _single_segment(gap.join(each.visible for each in document.segments))
        if self._whole:
            return replace(document, segments=list(map(without_masks, document.segments)))
        return document


def is_all_by_models(data: bytes, lock: Lock) -> bool:
    """Whether an output is as the lock says that models wrote it. Its source is not needed."""
    if any(entry.protected for entry in lock.lines):
        return False
    was, format = lock.header, load_format(lock.header.format)[1]
    with suppress(InputError):
        if lock.version_1:
            return content_digest(data, format.binary) == lock.version_1.get("output_digest")
        if lock.written:
            return fingerprint(data, format.binary) == lock.written
        known = {each for entry in lock.entries for each in (entry.seen, digest(entry.source))}
        how = Reading(find_language(was.target_lang), columns=was.columns)
        output = format.read(data, how)
        if any(isinstance(each.existing, Approved) for each in output.segments):
            known = {entry.seen for entry in lock.entries if entry.unmarked}
        if output.spans is not None and any(entry.shape for entry in lock.entries):
            shapes = Layout(output, decode(data).text, format.kind).shapes()
            if shapes != [*(entry.shape for entry in lock.entries), lock.ending]:
                return False
        return all(seen(each.existing or each) in known for each in output.segments)
    return False


def _single_segment(text: str) -> Document:
    whole = Segment("\n".join(split_lines(text)).strip())
    return Document([whole], lambda texts: f"{texts.get(whole.id, whole).shown}\n".encode())
