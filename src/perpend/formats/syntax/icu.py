"""ICU messages: `You have {n, plural, one {# oar} other {# oars}} left.`

The text around the choices is one segment, in which each choice is a mask, and each branch is
another. So a model never sees the syntax. `in_sentences` first moves that text into the branches.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

from perpend.formats.base import Texts
from perpend.formats.core.catalog import Ids, same_text, segment
from perpend.formats.syntax import plurals
from perpend.formats.syntax.fitting import fit
from perpend.languages import PLURAL_CATEGORIES, Language
from perpend.masks import MaskBuilder, Masked, protect
from perpend.types import Segment

TYPED_ARGUMENT = re.compile(
    r"(?<!\{)\{\s*\w+\s*,\s*(?:plural|select(?:ordinal)?|number|date|time)\b"
)
CHOICE = re.compile(r"\{\s*([\w.-]+)\s*,\s*(plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?")
_BRANCH = re.compile(r"(\s*+)([^\s{}]++)(\s*+)\{")
_CHOICE_END = re.compile(r"\s*\}")
_PIECE = re.compile(
    r"""(?P<tag><(?P<name>\w++)\s[^<>{}]*+(?:\{\w+\}[^<>{}]*+)++>)
      | (?P<url>https?://[^\s<>{}']{0,200}+(?:\{\w+\}(?:[\w/?&=%-]|\.\w)*+)++)
      | (?P<argument>\{\s*+[\w.-]++\s*+(?:,(?!\s*(?:plural|select))[^{}]*+)?\})
      | [{}#']""",
    re.VERBOSE,
)
_SYNTAX = re.compile(r"[{}']")
_QUOTED = re.compile(r"'((?:[^']++|'')*+)'?")
_LOOK_ALIKES = str.maketrans("{}#", "｛｝＃")
_CONTEXT_CHARACTERS = 200
_MAX_CHOICES = 100
_MAX_DEPTH = 20
_MOST_SPREAD = 3
"""Choices in a message. Each multiplies the sentences to translate."""
# Each plural within a plural multiplies the forms to translate by up to six.
_MAX_PLURAL_DEPTH = 4


class Invalid(ValueError):
    """The text is not an ICU message."""


@dataclass(slots=True)
class Message:
    """A whole message, or one branch."""

    masked: Masked
    parts: list["str | Choice"]
    """Text as written, and the choices between."""
    quoting: bool
    """Whether apostrophes quote syntax. In Flutter they do so only on request."""
    counted: bool
    """Whether `#` stands for a count here."""
    moves_text: ClassVar[bool] = True
    """Whether `in_sentences` can rewrite it."""

    @property
    def choices(self) -> dict[str, "Choice"]:
        return {part.label: part for part in self.parts if isinstance(part, Choice)}

    @property
    def raw(self) -> str:
        return "".join(map(_raw, self.parts))

    def escaper(self) -> Callable[[str], str]:
        """Return what turns plain text into this message's syntax."""
        syntax = "{}#" if self.counted else "{}"
        raw = "{".join(part for part in self.parts if isinstance(part, str))
        if self.quoting:
            return partial(_escape, syntax=syntax, doubled="''" in raw)
        return partial(_use_look_alikes, syntax=syntax, apostrophes="'{" not in raw)

    @property
    def flat(self) -> Masked:
        """The text as it reads when every choice takes its `other` branch."""
        choices = self.choices
        if not choices:
            return self.masked
        others = {label: c.branches["other"].flat.shown for label, c in choices.items()}
        pieces = self.masked.pieces()
        text = "".join(p if isinstance(p, str) else others.get(p.value, p.value) for p in pieces)
        return protect(text)


@dataclass(slots=True)
class Choice:
    """A `plural`, `selectordinal` or `select` argument."""

    name: str
    kind: str
    label: str
    """The value of its mask, which is the same in every language."""
    head: str
    tail: str = ""
    branches: dict[str, Message] = field(default_factory=dict)
    spacing: dict[str, tuple[str, str]] = field(default_factory=dict)

    def write(self, branches: Mapping[str, str]) -> str:
        parts = [self.head]
        for selector, text in branches.items():
            before, after = self.spacing.get(selector, self.spacing["other"])
            parts.append(f"{before}{selector}{after}{{{text}}}")
        return "".join(parts) + self.tail


def parse(text: str, *, quoting: bool) -> Message:
    if not _SYNTAX.search(text):  # Most messages are plain, and are read many times faster so.
        return Message(protect(text), [text], quoting, counted=False)
    parser = _Parser(text, quoting)
    message = parser.message(counted=False, depth=0)
    if parser.at < len(text):
        raise Invalid("a closing brace has no opening one")
    return message


def in_sentences(message: Message) -> Message:
    """Return the message with whole sentences in its branches, or itself if nothing can move."""
    if (
        not (message.choices and message.moves_text)
        or len(CHOICE.findall(message.raw)) > _MOST_SPREAD
    ):
        return message
    try:
        text = _move_text_into_branches(message)
        return message if text == message.raw else parse(text, quoting=message.quoting)
    except Invalid:
        return message


def _move_text_into_branches(message: Message) -> str:
    """Return the message's source, with the text around its choices moved into their branches.

    A `#` or an apostrophe at a seam would change its meaning by moving, and so prevents that.
    """
    parts, choices = message.parts, list(message.choices.values())
    first = min(choices, key=lambda choice: choice.kind != "select", default=None)
    texts = [part for part in parts if isinstance(part, str)]
    seams = [*texts, *(branch.raw for branch in first.branches.values())] if first else []
    fixed = any("#" in text for text in texts) or any(text.strip("'") != text for text in seams)
    if first is None or fixed or not (message.masked.has_words or len(choices) > 1):
        return "".join(_raw(part, _move_text_into_branches) for part in parts)
    at = parts.index(first)
    before, after = ("".join(map(_raw, side)) for side in (parts[:at], parts[at + 1 :]))
    return _raw(
        first,
        lambda each: _move_text_into_branches(
            parse(before + each.raw + after, quoting=each.quoting)
        ),
    )


def _raw(part: str | Choice, write: Callable[[Message], str] = lambda each: each.raw) -> str:
    if isinstance(part, str):
        return part
    return part.write({name: write(branch) for name, branch in part.branches.items()})


class Translation:
    """A message, paired branch by branch with the translation that it already has."""

    def __init__(
        self,
        key: str,
        source: Message,
        old: Message | None,
        language: Language | None,
        notes: Sequence[str],
        plural: str = "",
    ) -> None:
        self._key, self._source, self._notes, self._plural = key, source, notes, plural
        self._id: str | None = None
        # A translator may have chosen other choices. Their text then stands for every branch.
        self._aligned = old if old and old.choices.keys() == source.choices.keys() else None
        self._unaligned = old.flat if old and not self._aligned else None
        self._branches = {
            label: self._pair(choice, language) for label, choice in source.choices.items()
        }

    def segments(self, ids: Ids, whole: Masked | None = None) -> Iterator[Segment]:
        whole = whole or self._unaligned
        if self._source.masked.has_words:
            self._id = ids(self._key)
            existing = self._aligned.masked if self._aligned else whole
            yield segment(self._id, self._source.masked, self._notes, existing, self._plural)
        for branches in self._branches.values():
            for branch in branches.values():
                yield from branch.segments(ids, whole)

    def write(self, texts: Texts, *, branch: bool = False) -> str:
        """Return the message with new text, else the old, else the source's, in each branch."""
        source, old = self._source, self._aligned
        choices = {
            label: choice.write(self._written_branches(label, texts))
            for label, choice in (old or source).choices.items()
        }
        new = texts.get(self._id) if self._id is not None else None
        if new is None or same_text(new, source.masked):
            parts = (old if old and new is None else source).parts
            return "".join(p if isinstance(p, str) else choices[p.label] for p in parts)
        new = fit(new, source.masked, percent=False)
        masks = tuple(replace(m, value=choices.get(m.value, m.value)) for m in new.masks)
        # Nothing follows a whole message, so its last apostrophe is as harmless as one within.
        end = "" if branch else "."
        return Masked(new.text + end, masks).render(source.escaper()).removesuffix(end)

    def _written_branches(self, label: str, texts: Texts) -> dict[str, str]:
        old = self._aligned.choices[label].branches if self._aligned else None
        return {
            selector: branch.write(texts, branch=True)
            for selector, branch in self._branches[label].items()
            if old is None or selector in old or branch._has_new(texts)
        }

    def _has_new(self, texts: Texts) -> bool:
        inner = (branch for each in self._branches.values() for branch in each.values())
        return self._id in texts or any(branch._has_new(texts) for branch in inner)

    def _pair(self, choice: Choice, language: Language | None) -> dict[str, "Translation"]:
        old = self._aligned.choices[choice.label].branches if self._aligned else {}
        if choice.kind == "select":
            forms = [
                plurals.Form(
                    n, n if n in choice.branches else "other", f"When {choice.name} is {n}."
                )
                for n in choice.branches | old
            ]
        else:
            texts = {name: branch.masked for name, branch in choice.branches.items()}
            forms = plurals.forms(texts, old, language, ordinal=choice.kind == "selectordinal")
        notes = [*self._notes]
        if self._source.masked.has_words:
            notes.append(f"Part of: {self._source.masked.shown[:_CONTEXT_CHARACTERS]}")
        several = len(self._source.parts) > 3
        return {
            form.name: Translation(
                f"{self._key}[{f'{choice.name}:' if several else ''}{form.name}]",
                choice.branches[form.model],
                old.get(form.name),
                language,
                [*notes, form.note],
                self._plural if choice.kind == "select" else form.category,
            )
            for form in forms
        }


def _escape(text: str, syntax: str, doubled: bool) -> str:
    """Quote syntax characters. A lone apostrophe is doubled if need be, or if that is the habit."""

    def quote(found: re.Match[str]) -> str:
        run, following = found[0], found[1]
        if run == "'" and following not in "<>|#" and not doubled:
            return run
        return "'" + run.replace("'", "''") + "'" if run.strip("'") else run * 2

    return re.sub(rf"(?:\{{[^{{}}']*\}}|[{syntax}'])+(?=(.?))", quote, text, flags=re.DOTALL)


def _use_look_alikes(text: str, syntax: str, apostrophes: bool) -> str:
    """Return the text with look-alikes for syntax characters, for a message without quoting."""
    text = re.sub(r"'\Z", "’", text) if apostrophes else text
    return re.sub(f"[{syntax}]", lambda found: found[0].translate(_LOOK_ALIKES), text)


class _Parser:
    def __init__(self, text: str, quoting: bool) -> None:
        self.text, self.quoting, self.at = text, quoting, 0
        self._plurals_open = 0

    def message(self, counted: bool, depth: int) -> Message:
        """Read up to the end of the text or of the branch."""
        text, start = self.text, self.at
        builder, labels = MaskBuilder(), Ids()
        parts: list[str | Choice] = []
        while (found := _PIECE.search(text, self.at)) and found[0] != "}":
            builder.text(text[self.at : found.start()])
            self.at = found.end()
            if found[0] == "{":
                choice = self._choice(found.start(), labels, counted, depth + 1)
                builder.single(choice.label, "placeholder")
                parts += [text[start : found.start()], choice]
                start = self.at
                if len(parts) > 2 * _MAX_CHOICES:
                    raise Invalid(f"it has more choices in a row than the limit of {_MAX_CHOICES}")
            else:
                self._add(builder, found, counted)
        end = found.start() if found else len(text)
        builder.text(text[self.at : end])
        self.at = end
        return Message(builder.build(), [*parts, text[start:end]], self.quoting, counted)

    def _add(self, builder: MaskBuilder, found: re.Match[str], counted: bool) -> None:
        if found["tag"] and not found[0].endswith("/>"):
            builder.open(found[0], f"text:{found['name'].lower()}")
        elif found.lastgroup or (found[0] == "#" and counted):
            builder.single(found[0], "url" if found["url"] else "placeholder")
        elif found[0] == "'" and self.quoting:
            builder.text(self._read_apostrophe(found.start(), counted))
        else:
            builder.text(found[0])

    def _read_apostrophe(self, at: int, counted: bool) -> str:
        following = self.text[at + 1 : at + 2]
        quotes = following in {"{", "}"} or (following == "#" and counted)
        if quotes and (found := _QUOTED.match(self.text, at)):
            self.at = found.end()
            return found[1].replace("''", "'")
        self.at += following == "'"
        return "'"

    def _choice(self, at: int, labels: Ids, counted: bool, depth: int) -> Choice:
        head = CHOICE.match(self.text, at)
        if not head:
            raise Invalid("a brace opens no argument")
        name, kind = head.groups()
        plural = kind != "select"
        self._plurals_open += plural
        if self._plurals_open > _MAX_PLURAL_DEPTH:
            raise Invalid(f"plurals nest deeper than the limit of {_MAX_PLURAL_DEPTH}")
        if depth > _MAX_DEPTH:
            raise Invalid(f"choices nest deeper than the limit of {_MAX_DEPTH}")
        choice = Choice(name, kind, f"{{{labels(name)}, {kind}, …}}", head[0])
        self.at = head.end()
        while found := _BRANCH.match(self.text, self.at):
            before, selector, after = found.groups()
            if plural and selector not in PLURAL_CATEGORIES and selector[0] != "=":
                raise Invalid(f"{selector[:20]!r} is not a plural form")
            self.at = found.end()
            choice.branches[selector] = self.message(counted or plural, depth)
            choice.spacing[selector] = before, after
            self.at += 1
        tail = _CHOICE_END.match(self.text, self.at)
        if not tail or "other" not in choice.branches:
            raise Invalid(f"the {kind} has no 'other' branch" if tail else "a brace is not closed")
        choice.tail, self.at = tail[0], tail.end()
        self._plurals_open -= plural
        return choice
