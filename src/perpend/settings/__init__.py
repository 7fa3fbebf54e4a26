"""What a caller can set: `Setup` for the models, `Options` and `Rerun` for a piece of work.

Each setting is declared once, here. Its keyword, its flag and its key in `perpend.toml` follow.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from perpend.errors import InputError

if TYPE_CHECKING:
    from perpend.strategies.base import Strategy
    from perpend.terms.glossary import Glossary
    from perpend.terms.memory import Memory
    from perpend.types import Example, Term


class Setting(NamedTuple):
    help: str
    """Empty for a setting that has no flag of its own."""
    metavar: str = ""
    """What the flag takes. A switch, or a flag with `choices`, has none."""
    flag: str = ""
    """The name of its flag and key, where that is not the field's."""
    choices: tuple[str, ...] = ()
    range: tuple[float, float] | None = None
    """Of a number, which is whole if the lower bound is."""


def _setting(default: Any, help: str, metavar: str = "", **more: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(help, metavar, **more)})


@dataclass(frozen=True, kw_only=True)
class _Checked:
    """Settings also come from files and requests, so their values are checked on the way in."""

    def __post_init__(self) -> None:
        for each in fields(self):
            name, value, setting = each.name, getattr(self, each.name), each.metadata["setting"]
            if value is each.default:
                continue
            if setting.choices:
                object.__setattr__(self, name, value := str(value).lower())
                _require(name, value, value in setting.choices, " or ".join(setting.choices))
            elif setting.range:
                low, high = setting.range
                number = type(value) in (int, type(low))
                _require(name, value, number and low <= value <= high, f"{low:g} to {high:,}")
            elif each.type in (str, str | None):
                _require(name, value, isinstance(value, str), "text")
            elif each.type in (bool, bool | None):
                _require(name, value, isinstance(value, bool), "true or false")
            elif name == "keep":
                object.__setattr__(self, name, _patterns(value))
            elif each.type == Sequence[str]:
                items = value.split(",") if isinstance(value, str) else value
                _require(name, value, isinstance(items, list | tuple | set), "a list")
                object.__setattr__(self, name, tuple(str(item).strip() for item in items))
            else:
                _require(name, value, not isinstance(value, int | float | dict), "a name or path")


@dataclass(frozen=True, kw_only=True)
class Setup(_Checked):
    """The models, and how they are reached."""

    model: str = _setting(
        "default", "The model, or a fallback chain A,B. See `perpend models`.", "M"
    )
    miner: str | None = _setting(None, "The model that mines knowledge. Default: --model.", "M")
    judge: str | None = _setting(None, "The model that reviews and judges. Default: --model.", "M")
    base_url: str | None = _setting(None, "The server of a hosted model.", "URL")
    concurrency: int | None = _setting(None, "The most calls at once.", "N", range=(1, 4096))
    rpm: float | None = _setting(None, "The most calls a minute.", "N", range=(0.01, 10**7))
    timeout: float = _setting(120.0, "How long a call may take.", "SECONDS", range=(0.01, 86_400))
    context_size: int | None = _setting(None, "The model's context.", "TOKENS", range=(64, 10**8))
    budget: str | None = _setting(None, "Stop at this much money (2usd) or tokens (500k).", "CAP")
    price: str | None = _setting(None, "Dollars per million tokens.", "IN,OUT[,CACHED]")
    cache: bool = _setting(True, "Keep replies, so that nothing is paid for twice. Default: on.")
    batch: bool = _setting(
        False, "Use the provider's batch API: half the price, within a day a round."
    )

    @property
    def chain(self) -> list[str]:
        """The names of the model and its fallbacks."""
        return [name.strip() for name in self.model.split(",")]

    def with_models(self, models: Mapping[str, str]) -> Self:
        """Return this set-up with other models. Another provider does not get its base URL."""
        provider = models.get("model", self.model).partition(":")[0]
        same = provider == self.model.partition(":")[0]
        return updated(self if same else replace(self, base_url=None), models)


@dataclass(frozen=True, kw_only=True)
class Options(_Checked):
    """What to do with the text."""

    to: str | None = _setting(None, "The target language.", "LANG")
    source: str | None = _setting(
        None, "The source language. Default: detected.", "LANG", flag="from"
    )
    task: str | Path = _setting(
        "translate",
        "summarize, summarize-dialogue, simplify, restyle, paraphrase, commongen, or a TOML file.",
        "TASK",
    )
    style: str = _setting("", "formal, informal, positive, negative, or your own words.", "STYLE")
    strategy: "str | Strategy | None" = _setting(
        None,
        "auto (default), direct, dtg, refine, rerank, again, maps, maps-plus, maps-json, "
        "three-in-one, or your own as FILE.py:NAME.",
        "S",
    )
    select: str = _setting(
        "default",
        "How to pick a draft: consensus (default), likelihood, judge, meaning, embed, comet-qe, "
        "metricx, or A+B.",
        "X",
    )
    effort: str = _setting(
        "medium",
        "low skips the review; high adds MAPS for lines in doubt.",
        choices=("low", "medium", "high"),
    )
    faithful: bool = _setting(False, "Follow the paper exactly, with no checks or repair.")
    skip_checks: Sequence[str] = _setting((), "Switch a check off.", "ID", flag="skip-check")
    retry_failed: bool = _setting(False, "Ask again for failed segments, past the cache.")
    pack: int | None = _setting(
        None, "The most segments in a passage; 1 is off.", "N", range=(1, 100)
    )

    shots: int | None = _setting(
        None, "How many examples direct and dtg show.", "N", range=(0, 1000)
    )
    examples: "str | Path | Sequence[Example] | None" = _setting(
        None, "Your own examples: TSV or JSON Lines.", "FILE"
    )
    candidate: str = _setting(
        "empty",
        "The flawed candidate that dtg shows.",
        choices=("empty", "random", "fixed", "foreign"),
    )
    detection: str = _setting(
        "free",
        "How dtg asks for the error type.",
        choices=("free", "listed", "none", "wrong", "fixed"),
    )

    glossary: "str | Path | Sequence[Term] | Glossary | None" = _setting(
        None, "Terms that must be used: CSV, TSV or TBX.", "FILE"
    )
    memory: "str | Path | Memory | None" = _setting(
        None, "Earlier translations: TMX, PO, XLIFF or TSV.", "FILE"
    )
    document_terms: bool | None = _setting(None, "Mine a file's terms once, and keep to them.")
    neighbours: int | None = _setting(None, "Segments of context on each side.", "N", range=(0, 10))
    formality: str | None = _setting(
        None, "How to address the reader.", choices=("formal", "informal")
    )
    description: str = _setting("", "What the text is, and who reads it. Else it is mined.", "TEXT")
    instructions: str = _setting("", "Anything else that the model should heed.", "TEXT")
    keep: Sequence[str] = _setting((), "Text that must come through unchanged.", "REGEX")

    format: str | None = _setting(None, "The files' format. Default: by suffix.", "NAME")
    columns: Sequence[str] = _setting((), "A table's column to work on.", "NAME", flag="column")
    keys: Sequence[str] = _setting(
        (), "Only these keys of a catalog, as menu.*.", "PATTERN", flag="key"
    )
    exclude_keys: Sequence[str] = _setting(
        (), "Leave these keys alone.", "PATTERN", flag="exclude-key"
    )
    mark: str | None = _setting(
        None,
        "Which of a model's entries a catalog marks for review (fuzzy). Default: all.",
        choices=("all", "flagged", "none"),
    )
    """None marks new entries, and leaves the others as they are."""
    bilingual: bool = _setting(False, "Keep the source beside each new text.")
    font: str | Path | None = _setting(
        None, "For a PDF: the font of new text. Default: the system's.", "FILE"
    )
    reading_speed: float | None = _setting(
        None, "Characters a second. Default: 17, or by language.", "N", range=(1.0, 1000)
    )
    line_length: int | None = _setting(
        None, "Characters a line. Default: 42, or by language.", "N", range=(5, 1000)
    )
    extend_cues: bool = _setting(False, "Let a cue that is too fast run into the gap after it.")
    anchors: Sequence[str] = _setting((), "")
    """Slugs of Markdown headings that other files link to. The command finds them itself."""

    @property
    def translates(self) -> bool:
        return str(self.task).lower() == "translate"


@dataclass(frozen=True, kw_only=True)
class Rerun:
    """How one run treats what the output already holds. A project file cannot set these."""

    redo: bool = _setting(False, "Do again what a model wrote. What people wrote stays.")
    overwrite: bool = _setting(False, "Replace the output, edits and all, and keep a .bak copy.")
    accept: Sequence[str] = _setting((), "Accept a finding for good.", "CHECK[@ID]")
    draft: str | Path | None = _setting(None, "Drafts to refine, in the source's format.", "FILE")
    segments: str | int | None = _setting(None, "Only these segments or cues, such as 1-50.", "A-B")
    chapters: str | int | None = _setting(None, "Only these chapters, such as 2 or 2-4.", "A-B")

    def accepted(self, id: str) -> list[tuple[str, bool]]:
        """Return each check that is accepted for a segment, and whether it was named by its id."""
        named = (each.partition("@") for each in self.accept)
        return [(check.lower(), bool(at)) for check, at, own in named if not at or own == id]


FIELDS = {each.name: each for kind in (Setup, Options, Rerun) for each in fields(kind)}
_BY_KEY = {each.metadata["setting"].flag.replace("-", "_"): name for name, each in FIELDS.items()}


def name_of(key: str) -> str:
    """Return the keyword for a key of the project file, such as `source` for `from`."""
    plain = key.lower().replace("-", "_")
    return _BY_KEY.get(plain, plain) if plain else plain


_T = TypeVar("_T", bound=Setup | Options | Rerun)


def build(kind: type[_T], values: Mapping[str, Any]) -> _T:
    """Return `kind` with `values` in place of its defaults."""
    return updated(kind(), values)


def updated(settings: _T, values: Mapping[str, Any]) -> _T:
    """Return `settings` with `values`. None changes nothing, and an unknown name is an error."""
    names = [each.name for each in fields(settings)]
    for name in values.keys() - set(names):
        close = get_close_matches(name, names, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(names)}."
        raise InputError(f"{name!r} is not a setting here.", hint)
    changes = {name: value for name, value in values.items() if value is not None}
    return replace(settings, **changes) if changes else settings


def split_settings(
    values: Mapping[str, Any], kind: type[Setup | Rerun] = Setup
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the values that belong to `kind`, and the rest."""
    names = {each.name for each in fields(kind)}
    own = {name: value for name, value in values.items() if name in names}
    return own, {name: value for name, value in values.items() if name not in names}


def _patterns(value: Any) -> tuple[str, ...]:
    """Return the checked patterns of `keep`. A string is one pattern, commas and all."""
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
