"""What every format provides."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from perpend.errors import InputError
from perpend.formats.outline import Outline
from perpend.languages import Language
from perpend.masks import Masked
from perpend.types import Segment

MAX_NESTING = 100

Texts = Mapping[str, Masked]
"""New text by segment id."""


@dataclass(frozen=True, slots=True)
class Approved(Masked):
    """Text that a person has reviewed, so a catalog does not mark it for review.

    A catalog that has such marks also gives this as `existing`, where the mark is off.
    """


@dataclass(frozen=True, slots=True)
class Unmarked(Approved):
    """A model's text that is to ship without a review."""


@dataclass(frozen=True)
class Reading:
    """What a reader must know besides the bytes."""

    target: Language | None = None
    """Decides plural forms and language tags. None leaves both alone, as a rewrite does."""
    source: Language | None = None
    bilingual: bool = False
    """Documents and subtitles: keep the source beside each new text."""
    columns: tuple[str, ...] = ()
    """Tables: the columns to work on."""
    previous: bytes | None = None
    """Catalogs: the translated file as it stands now. Its entries become `Segment.existing`."""
    anchors: tuple[str, ...] = ()
    """Markdown: the headings that other files link to, by slug."""
    task: str = "new"
    """Tables: what a new column is named after when there is no target language."""
    font: Path | None = None
    """PDF: the font to try first for new text."""
    reading_speed: float = 0
    line_length: int = 0
    """Subtitles: the user's limits. 0 is what is usual for the language."""
    extend_cues: bool = False
    """Subtitles: a cue that is too fast may run on into the gap after it."""
    recorded: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """Catalogs: each id's source and text as they were last written, to align arrays by."""
    path: Path | None = None
    """Where the source lies, for a format that looks at the site around it."""


@dataclass(frozen=True)
class LeftOut:
    """Text that a reader of the file sees and that is not translated."""

    place: str
    """Where it stands: "page 3"."""
    reason: str
    """What it is: "text in a picture"."""
    count: int = 1


@dataclass(frozen=True)
class Document:
    """A file taken apart."""

    segments: Sequence[Segment]
    merge: Callable[[Texts], bytes]
    """The file with new text spliced in. A segment left out keeps its existing translation or
    else stays untranslated. Merging nothing, with no target, gives back the same bytes."""
    language: Language | None = None
    """The source language, where the file declares one."""
    target_language: Language | None = None
    """The language of the translations that the file holds, where it declares one."""
    orphans: Mapping[str, str] = field(default_factory=dict)
    """Entries of the previous translation, by id, that the source lacks and `merge` drops."""
    removed: Sequence[Segment] = ()
    """The previous translation's segments that the source lacks, or has in other forms."""
    spans: Mapping[str, tuple[int, int]] | None = None
    """Where each segment stands in the file's decoded text. One within markup may be left out."""
    chapters: Sequence[int] = ()
    """The index of each chapter's first segment, where headings do not tell."""
    left_out: Sequence[LeftOut] = ()
    """What the file shows that no segment holds."""
    columns: tuple[str, ...] = ()
    """Tables: the columns that were read, as `Reading.columns` would name them."""


@dataclass(frozen=True)
class Format:
    read: Callable[[bytes, Reading], Document]
    kind: Literal["document", "subtitles", "catalog", "table", "lines"]
    suffixes: tuple[str, ...] = ()
    """Lower case, with the dot."""
    multilingual: bool = False
    """One file holds every language, so it is its own output."""
    recognises: Callable[[bytes], bool] | None = None
    """For a suffix that other files share (`.xml`): whether these bytes are this format."""
    binary: bool = False
    """Its files are no text, so they are not printed unasked."""
    as_markdown: Callable[[bytes], bytes] | None = None
    """Its text as a Markdown page, which is translated when the output is named so."""
    outline: Callable[[bytes], Outline] | None = None
    """A catalog's entries and their places, so that only those that change are written."""
    mark: str = ""
    """What a catalog calls an entry that awaits review, if it can say so."""
    reads_back: bool = True
    """Its output has the segments of its source. If not, a text is corrected in a review."""
    in_folders: bool = True
    """A run on a folder takes such files. If not, each must be named."""


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replace each (start, end) span of `text`. Spans do not overlap."""
    parts, at = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[at:start], new]
        at = end
    return "".join(parts) + text[at:]


def malformed(line: int, cause: str, hint: str = "Mend the file and run again.") -> InputError:
    """The error for a file that breaks its format. The caller adds the file's name."""
    return InputError(f"line {line}: {cause.rstrip('.')}.", hint)
