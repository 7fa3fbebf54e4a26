"""Masks: short tokens that stand in for whatever must not change in translation.

`<x1/>` stands for one piece, such as a placeholder or a code span. `<g2>` and `</g2>` stand for
markup around translatable text. A number is used once in a segment.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, cast

Kind = Literal["placeholder", "url", "email", "tag", "code"]

TOKEN = re.compile(r"<x\d+/>|</?g\d+>")
PRINTF = re.compile(r"%(?:(\d+)\$)?([-+#0']*[\d*.]*[hlzjtqL]*[a-zA-Z@])")
"""A conversion's position, if it has one, and the rest of it."""
_HTML_ELEMENTS = """a abbr address applet area article aside audio b base bdi bdo big blockquote
    body br button canvas caption center cite code col colgroup data datalist dd del details dfn
    dialog div dl dt em embed fieldset figcaption figure font footer form frame frameset h1 h2 h3
    h4 h5 h6 head header hgroup hr html i iframe image img input ins kbd label legend li link
    listing main map mark marquee math menu meta meter nav nobr noembed noframes noscript object
    ol optgroup option output p param picture plaintext pre progress q rp rt ruby s samp script
    search section select slot small source span strike strong style sub summary sup svg table
    tbody td template textarea tfoot th thead time title tr track tt u ul var video wbr xmp"""
HTML_ELEMENTS = frozenset(_HTML_ELEMENTS.split())
_PAIRING_DEPTH = 100
# Whatever `_INLINE` matches holds one of these, and this search is many times faster.
_CLUE = re.compile(r"[@{%$<`\\]|:[/\w]|www\.")

LATEX = r"""
    \\begin\{(?P<environment>[A-Za-z]++\*?)\}
        (?:(?!\\begin\{(?P=environment)\})[^`]){0,4000}?\\end\{(?P=environment)\}
  | \\[(\[] (?= (?:(?!\\[()\[\]])[^`]){0,2000}? (?:\\[A-Za-z]|(?<!\\)[_^=])  # Not `\[an aside\]`,
            | \ ?[A-Za-z][^\\A-Za-z`]{0,20}+\\\) )                        # but `\(x\)`.
        (?:(?!\\[()\[\]]|\n\s*\n)(?:\\\\|[^`])){1,2000}+\\[)\]]
"""
"""A formula, for `re.VERBOSE`."""
_ROLE = r"(?<![\w:])(?::[a-z][\w+.-]{0,30}){1,2}:"

_INLINE = re.compile(
    rf"""
    (?P<titled>(?P<role>{_ROLE})?(?<!`)`(?P<title>[^`<>]{{1,200}}?)\s*<[^`<>]{{1,500}}>`(?(role)|__?))
  | (?P<code>{LATEX} | (?<!`)``[^`\s][^`]{{0,500}}+``(?!`) | {_ROLE}`[^`]{{1,500}}`)
  | """
    r"""
    (?P<url>(?<![A-Za-z0-9])(?:(?:https?|ftp)://|www\.)[A-Za-z0-9]
        (?:[!#-&*-;=?-Z_a-z~]|\([\w.%-]*\))*(?<![.,;:!?*]))
  | (?P<email>(?<![A-Za-zÀ-ɏ0-9._%+-])[A-Za-zÀ-ɏ0-9._%+-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*
        \.[A-Za-z]{2,})
  | (?P<placeholder>
        \{\{\{?[^{}\n]{1,200}\}\}\}?                      # {{name}}
      | \{%[^{}\n]{1,200}%\}                              # {% tag %}
      | [%$#]?\{[\w.$\[\]-]*(?:![rsa])?(?::[^{}\s]{0,20})?\}  # {0}, {n:.2f}, %{name}, ${name}
      | \{\s*\w+,\s*(?:number|date|time)\b[^{}\n]{0,60}\}    # ICU
      | \$t\([^()\n]{1,200}\)                             # i18next nesting
      | %<\w+>[-+#0]*\d*(?:\.\d+)?[a-z]                   # Ruby
      | %(?:\d+\$)?\#@\w+@                                # Apple substitutions
      | %\([\w.]+\)[-+#0]*\d*(?:\.\d+)?[a-zA-Z]           # Python
      | (?<![A-Za-z\d%])%[A-Za-z_][\w.]{1,60}%(?![A-Za-z\d%@])  # Symfony
      | (?<![A-Za-zÀ-ɏ\d:/]):[A-Za-z][A-Za-z\d_]++(?![À-ɏ])  # Laravel
      | %%
      | (?<!\d)%(?:\d+\$)?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[zjtqL])?[diuoxXfeEgGcsSp@]
      | %\d+\$[a-zA-Z@]
      | (?<![\w%])%L?[1-9](?![\d\w])                      # Qt
    )
  | (?P<tag></?(?:[A-Za-z][\w:.-]*|\d+)
        (?: (?=[^<>=]{0,200}=)                            # Not `<a few words>`.
            (?:\s+[\w:.@-]+(?:\s*=\s*(?:"[^"<>]*"|'[^'<>]*')|=[^\s"'<>]+)|\s+[a-z-]+(?=[\s/>]))++
          | (?:\s+(?:hidden|disabled|checked|open))* )
        \s*/?>)
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Mask:
    """One token and the piece it stands for."""

    token: str
    value: str
    kind: Kind
    verbatim: bool = False
    """True when `value` is the file's own syntax and goes back unescaped."""
    label: str = ""
    """How people see it, where `value` is unreadable (`<b>` for a DOCX run)."""

    @property
    def shown(self) -> str:
        return self.label or self.value


@dataclass(frozen=True, slots=True)
class Masked:
    """Plain text with tokens in it, and what the tokens stand for."""

    text: str
    masks: tuple[Mask, ...] = ()

    def pieces(self) -> Iterator[str | Mask]:
        """The runs of plain text and the masks, in order."""
        by_token = {mask.token: mask for mask in self.masks}
        at = 0
        for found in TOKEN.finditer(self.text) if by_token else ():
            if mask := by_token.get(found[0]):
                if found.start() > at:
                    yield self.text[at : found.start()]
                yield mask
                at = found.end()
        if at < len(self.text):
            yield self.text[at:]

    @property
    def shown(self) -> str:
        """The text as people read it, with each mask put back."""
        if not self.masks:
            return self.text
        return "".join(p if isinstance(p, str) else p.shown for p in self.pieces())

    @property
    def visible(self) -> str:
        """What takes up room: the text with its placeholders, and without its tags."""
        pieces = (p for p in self.pieces() if isinstance(p, str) or p.kind != "tag")
        return "".join(piece if isinstance(piece, str) else piece.shown for piece in pieces)

    @property
    def prose(self) -> str:
        """The words alone: each mask is a space."""
        return TOKEN.sub(" ", self.text) if self.masks else self.text

    @property
    def has_words(self) -> bool:
        return any(map(str.isalpha, self.prose))

    def render(self, escape: Callable[[str], str] = str) -> str:
        """The text as a file holds it: everything but verbatim masks goes through `escape`."""
        out: list[str] = []
        plain = ""
        for piece in self.pieces():
            if isinstance(piece, Mask) and piece.verbatim:
                out += [escape(plain) if plain else "", piece.value]
                plain = ""
            else:
                plain += piece if isinstance(piece, str) else piece.value
        return "".join(out) + (escape(plain) if plain else "")


class MaskBuilder:
    """Builds one masked text from a format's pieces, in reading order.

    An opening that is never closed, a closing that was never opened, and a pair that would cross
    another become single masks, so the tokens of the result are always balanced.
    """

    def __init__(self) -> None:
        self._pieces: list[str | Mask] = []
        self._pending: list[str] = []
        self._open: list[tuple[str, int]] = []
        self._opener_of: dict[int, int] = {}

    def text(self, text: str) -> None:
        """Add decoded text. Placeholders, URLs, addresses and tags within it are masked."""
        self._pending.append(text)

    def single(
        self, value: str, kind: Kind = "tag", label: str = "", *, verbatim: bool = True
    ) -> None:
        """Add one piece that must not change."""
        self._scan()
        self._pieces.append(Mask("", value, kind, verbatim, label))

    def open(self, value: str, name: str = "", label: str = "", *, verbatim: bool = True) -> None:
        """Add markup that the next `close` of the same `name` ends."""
        self.single(value, "tag", label, verbatim=verbatim)
        self._open.append((name, len(self._pieces) - 1))

    def close(self, value: str, name: str = "", label: str = "", *, verbatim: bool = True) -> None:
        self.single(value, "tag", label, verbatim=verbatim)
        for depth in reversed(range(len(self._open))[-_PAIRING_DEPTH:]):
            if self._open[depth][0] == name:
                self._opener_of[len(self._pieces) - 1] = self._open[depth][1]
                del self._open[depth:]
                break

    def build(self) -> Masked:
        self._scan()
        openers = set(self._opener_of.values())
        numbers: dict[int, int] = {}
        parts: list[str] = []
        masks: list[Mask] = []
        for at, piece in enumerate(self._pieces):
            if isinstance(piece, str):
                parts.append(piece)
                continue
            if at in self._opener_of:
                token = f"</g{numbers[self._opener_of[at]]}>"
            else:
                numbers[at] = len(numbers) + 1
                token = f"<g{numbers[at]}>" if at in openers else f"<x{numbers[at]}/>"
            parts.append(token)
            masks.append(replace(piece, token=token))
        return Masked("".join(parts), tuple(masks))

    def _scan(self) -> None:
        """Mask within the pending text, which may have arrived in several parts."""
        if not self._pending:
            return
        text, self._pending, at = "".join(self._pending), [], 0
        for found in _INLINE.finditer(text) if _CLUE.search(text) else ():
            self._pieces.append(text[at : found.start()])
            value, at = found[0], found.end()
            if found["titled"]:  # A role or link of reStructuredText, with words of its own.
                self.open(text[found.start() : found.start("title")], "`", verbatim=False)
                self.text(found["title"])
                self.close(text[found.end("title") : at], "`", verbatim=False)
            elif found.lastgroup != "tag" or value.endswith("/>"):
                self.single(value, cast(Kind, found.lastgroup), verbatim=False)
            else:
                add = self.close if value.startswith("</") else self.open
                add(value, "text:" + value.strip("</>").split()[0].lower(), verbatim=False)
        self._pieces.append(text[at:])


def protect(text: str) -> Masked:
    """Mask the placeholders, URLs, e-mail addresses and tags of plain text."""
    if not (_CLUE.search(text) and _INLINE.search(text)):
        return Masked(text)
    builder = MaskBuilder()
    builder.text(text)
    return builder.build()


def printf_arguments(names: Iterable[str]) -> set[tuple[int, str]]:
    """Which argument each printf conversion among these placeholders takes, and as what."""
    conversions = [found for name in names if (found := PRINTF.fullmatch(name))]
    return {(int(found[1] or at), found[2]) for at, found in enumerate(conversions, 1)}
