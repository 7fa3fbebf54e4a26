"""What all catalog formats share: ids, segments, and the existing translation."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from perpend.errors import InputError
from perpend.formats.base import Approved, Reading
from perpend.formats.core.spans import newline_of
from perpend.languages import Language
from perpend.masks import Mask, MaskBuilder, Masked, protect
from perpend.types import Segment

T = TypeVar("T")

XML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)

_DECLARATION = re.compile(r"(?:<\?xml[^>]*>\s*)?")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Guess(Masked):
    """An existing translation that is not in use, and that a tool may have taken from another."""

    source: str = ""
    """What it translated, if the file says so."""


class Ids:
    """Hands out each id once. A repeated key gets `#2`, `#3`..."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def __call__(self, key: str) -> str:
        name = key
        while self._uses[name]:
            self._uses[key] += 1
            name = f"{key}#{self._uses[key]}"
        self._uses[name] = 1
        return name


class Key(str):
    """An entry's key, which travels to `segment` with its notes."""


def segment(
    id: str, source: Masked, notes: Iterable[str], existing: Masked | None = None, plural: str = ""
) -> Segment:
    """Return a segment whose note has a line for each note given. A blank translation is none."""
    notes = list(notes)
    key = " ".join(next((each for each in notes if isinstance(each, Key)), "").split())
    comments = (line for each in notes if not isinstance(each, Key) for line in each.splitlines())
    if existing and not existing.text.strip():
        existing = None
    return Segment(
        source.text,
        source.masks,
        id=id,
        key=key,
        note="\n".join(" ".join(line.split()) for line in comments if line.strip()),
        plural=plural,
        plural_group=id.rpartition("[")[0] if plural else "",
        existing=existing,
    )


def as_marked(text: Masked, approved: bool) -> Masked:
    """Return an existing translation, with what the catalog's mark for review says of it."""
    return Approved(text.text, text.masks) if approved else text


def with_comments(text: str, comments: Iterable[str]) -> str:
    """`text`, headed by those of a translator's opening comments that it lacks."""
    newline = newline_of(text)
    comments = (comment.replace("\r\n", "\n").replace("\n", newline) for comment in comments)
    missing = "".join(comment + newline for comment in comments if comment not in text)
    return _DECLARATION.sub(lambda found: found[0] + missing, text, count=1)


def protect_also(text: str, placeholder: re.Pattern[str]) -> Masked:
    """Like `protect`, with a format's own placeholders wherever that leaves them bare."""
    masked = protect(text)
    if not placeholder.search(text):
        return masked
    bare = "".join(
        "\0" * len(piece.value) if isinstance(piece, Mask) else piece for piece in masked.pieces()
    )
    builder = MaskBuilder()
    add_text(builder, text, (m for m in placeholder.finditer(text) if bare[m.start()] != "\0"))
    return builder.build()


def add_text(builder: MaskBuilder, text: str, placeholders: Iterable[re.Match[str]]) -> None:
    """Add text in which each of these matches is one mask."""
    at = 0
    for found in placeholders:
        builder.text(text[at : found.start()])
        builder.single(found[0], "placeholder", verbatim=False)
        at = found.end()
    builder.text(text[at:])


def well_formed(text: str) -> str:
    """Text that any Unicode encoding can hold: escaped surrogates pair up or become U+FFFD."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def same_text(one: Masked, other: Masked) -> bool:
    return one.text == other.text and one.render() == other.render()


def same_language(one: Language, other: Language) -> bool:
    """Whether a file in one serves as a file in the other: `pt` for `pt-BR`, but not `pt-PT`."""
    regions = {one.region, other.region} - {""}
    return (one.code, one.script) == (other.code, other.script) and len(regions) < 2


def is_foreign(declared: Language | None, target: Language | None) -> bool:
    """Return whether a file's translations are into another language than the one asked for."""
    return bool(declared and target and not same_language(declared, target))


def read_previous(reading: Reading, parse: Callable[[bytes], T]) -> T | None:
    """Return the translated file as it stands, parsed. Its faults are not blamed on the source."""
    if not (reading.previous and reading.previous.strip()):
        return None
    try:
        return parse(reading.previous)
    except InputError as error:
        raise InputError(f"its translation, {error.message}", error.hint) from None


def refuse_foreign(previous: Language | None, own: Language | None, reading: Reading) -> None:
    """Stop before a translation into a third language is overwritten."""
    if previous and reading.target and previous != own and is_foreign(previous, reading.target):
        raise InputError(
            f"its translation is declared as {previous.name}, not {reading.target.name}.",
            hint="Name another file or language, or mend that file's language tag.",
        )
