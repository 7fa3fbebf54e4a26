"""The keywords of the public functions, as types that an editor can show.

They mirror `Setup`, `Options` and `Rerun`, which hold the defaults and check the values.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from perpend.api.files import Progress
from perpend.strategies.base import Strategy
from perpend.types import Example, Term

if TYPE_CHECKING:
    from perpend.terms.glossary import Glossary
    from perpend.terms.memory import Memory


class SetupKeywords(TypedDict, total=False):
    """For an `Engine`, whose `model` is an argument of its own."""

    miner: str | None
    judge: str | None
    base_url: str | None
    concurrency: int | None
    rpm: float | None
    timeout: float
    context_size: int | None
    cache: bool
    budget: str | None
    price: str | None
    batch: bool


class _Method(TypedDict, total=False):
    source: str | None
    style: str
    strategy: str | Strategy | None
    select: str
    effort: str
    faithful: bool
    skip_checks: Sequence[str]
    retry_failed: bool
    pack: int | None
    shots: int | None
    examples: str | Path | Sequence[Example] | None
    candidate: str
    detection: str
    glossary: "str | Path | Sequence[Term] | Glossary | None"
    memory: "str | Path | Memory | None"
    document_terms: bool | None
    neighbours: int | None
    formality: str | None
    description: str
    instructions: str
    keep: Sequence[str]
    format: str | None
    columns: Sequence[str]
    keys: Sequence[str]
    exclude_keys: Sequence[str]
    mark: str | None
    bilingual: bool
    font: str | Path | None
    reading_speed: float | None
    line_length: int | None
    extend_cues: bool
    anchors: Sequence[str]


class OptionKeywords(_Method, total=False):
    to: str | None
    task: str | Path


class _Texts(TypedDict, total=False):
    drafts: Iterable[str] | None
    references: Iterable[str] | None


class _Rerun(TypedDict, total=False):
    redo: bool
    overwrite: bool
    accept: Sequence[str]
    draft: str | Path | None
    segments: str | int | None
    chapters: str | int | None


class TextKeywords(OptionKeywords, _Texts, total=False):
    """For an engine's work on texts."""


class FileKeywords(OptionKeywords, _Rerun, total=False):
    """For an engine's work on a file."""


class _Blocking(SetupKeywords, _Method, total=False):
    """A blocking function makes its own engine, and takes `to` or `task` by position."""

    model: str
    notify: Callable[[str], None]


class TextSettings(_Blocking, _Texts, total=False):
    """For `translate` and `rewrite`."""


class FileSettings(_Blocking, _Rerun, total=False):
    """For `translate_file` and `rewrite_file`."""

    progress: Progress | None


class CheckSettings(_Blocking, total=False):
    to: str | None
    qe: str | None
