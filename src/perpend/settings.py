"""What a caller can set: `Setup` for the models, `Options` for a piece of work."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from perpend.errors import InputError
from perpend.strategies.base import Strategy
from perpend.types import Example, Term

if TYPE_CHECKING:
    from perpend.terms.glossary import Glossary
    from perpend.terms.memory import Memory

CHOICES = {
    "effort": ("low", "medium", "high"),
    "formality": ("formal", "informal"),
    "mark": ("all", "flagged", "none"),
    "candidate": ("empty", "random", "fixed", "foreign"),
    "detection": ("free", "listed", "none", "wrong", "fixed"),
}
_RANGES = {
    "concurrency": (1, 4096),
    "context_size": (64, 10**8),
    "rpm": (0.01, 10**7),
    "timeout": (0.01, 86_400),
    "shots": (0, 1000),
    "neighbours": (0, 10),
    "pack": (1, 100),
    "reading_speed": (1, 1000),
    "line_length": (5, 1000),
}
_FRACTIONAL = ("rpm", "timeout", "reading_speed")


@dataclass(frozen=True, kw_only=True)
class _Checked:
    """Settings also come from files and requests, so their values are checked on the way in."""

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if value is field.default:
                continue
            if name in CHOICES:
                object.__setattr__(self, name, value := str(value).lower())
                _require(name, value, value in CHOICES[name], " or ".join(CHOICES[name]))
            elif name in _RANGES:
                low, high = _RANGES[name]
                number = type(value) is int or (name in _FRACTIONAL and type(value) is float)
                _require(name, value, number and low <= value <= high, f"{low} to {high:,}")
            elif field.type in (str, str | None):
                _require(name, value, isinstance(value, str), "text")
            elif field.type in (bool, bool | None):
                _require(name, value, isinstance(value, bool), "true or false")
            elif name == "keep":
                object.__setattr__(self, name, _patterns(value))
            elif field.type == Sequence[str]:
                items = value.split(",") if isinstance(value, str) else value
                _require(name, value, isinstance(items, list | tuple | set), "a list")
                object.__setattr__(self, name, tuple(str(item).strip() for item in items))
            else:
                _require(name, value, not isinstance(value, int | float | dict), "a name or path")


@dataclass(frozen=True, kw_only=True)
class Setup(_Checked):
    """The models and how they are reached. Each field is also a flag of the same name."""

    model: str = "default"
    miner: str | None = None
    judge: str | None = None
    base_url: str | None = None
    concurrency: int | None = None
    rpm: float | None = None
    timeout: float = 120.0
    context_size: int | None = None
    cache: bool = True
    budget: str | None = None
    price: str | None = None
    batch: bool = False


@dataclass(frozen=True, kw_only=True)
class Options(_Checked):
    """What to do with the text. Each field is also a flag of the same name (`source`: --from)."""

    to: str | None = None
    source: str | None = None
    task: str | Path = "translate"
    style: str = ""
    strategy: str | Strategy | None = None
    select: str = "default"
    effort: str = "medium"
    faithful: bool = False
    skip_checks: Sequence[str] = ()
    retry_failed: bool = False
    pack: int | None = None

    shots: int | None = None
    examples: str | Path | Sequence[Example] | None = None
    candidate: str = "empty"
    detection: str = "free"

    glossary: "str | Path | Sequence[Term] | Glossary | None" = None
    memory: "str | Path | Memory | None" = None
    document_terms: bool | None = None
    neighbours: int | None = None
    formality: str | None = None
    description: str = ""
    """What the product or text is, and who reads it."""
    instructions: str = ""
    keep: Sequence[str] = ()
    """Regular expressions for text that must come through unchanged."""

    format: str | None = None
    columns: Sequence[str] = ()
    keys: Sequence[str] = ()
    exclude_keys: Sequence[str] = ()
    """Patterns for a catalog's ids, with `*` for any text."""
    mark: str | None = None
    """Which of a model's entries await review. None marks new ones, and leaves the others."""
    bilingual: bool = False
    font: str | Path | None = None
    reading_speed: float | None = None
    line_length: int | None = None
    extend_cues: bool = False
    anchors: Sequence[str] = ()
    """Slugs of Markdown headings that other files link to. The command finds them itself."""

    @property
    def translates(self) -> bool:
        return str(self.task).lower() == "translate"


_T = TypeVar("_T", bound=_Checked)


def build(kind: type[_T], values: Mapping[str, Any]) -> _T:
    """`kind` from `values`, where None means the default and a strange name is an error."""
    names = [field.name for field in fields(kind)]
    for name in values.keys() - set(names):
        close = get_close_matches(name, names, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(names)}."
        raise InputError(f"{name!r} is not a setting here.", hint)
    return kind(**{name: value for name, value in values.items() if value is not None})


def split_settings(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values that belong to `Setup`, and the rest."""
    names = {field.name for field in fields(Setup)}
    setup = {name: value for name, value in values.items() if name in names}
    return setup, {name: value for name, value in values.items() if name not in names}


def _patterns(value: Any) -> tuple[str, ...]:
    """Commas and spaces are part of a pattern."""
    patterns = [value] if isinstance(value, str) else value
    texts = isinstance(patterns, list | tuple) and all(isinstance(p, str) for p in patterns)
    _require("keep", value, texts, "a regular expression, or a list of them")
    for pattern in patterns:
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise InputError(
                f"keep cannot be {pattern!r:.60}: {error}.",
                hint="Give a regular expression, with a backslash before a literal bracket.",
            ) from None
    return tuple(patterns)


def _require(name: str, value: object, valid: bool, wanted: str) -> None:
    if not valid:
        raise InputError(f"{name.replace('_', '-')} cannot be {value!r:.60}.", f"Give {wanted}.")
