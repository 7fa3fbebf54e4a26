"""A paragraph of WordprocessingML as text and masks, and back.

Word cuts a sentence into runs at every spelling check and edit. Here a run's text is plain text,
and only a change of look is a pair of masks, whose value is the run properties.
"""

import re
from collections.abc import Iterable

from perpend.formats import xml
from perpend.formats.passages import Part, Piece, Style, rendered, unnested
from perpend.masks import Mask

_LOOK = "rPr"
_OPEN, _CLOSE = "<look>", "</look>"
"""In the value of a mask: where a look starts, followed by its properties, and where it ends."""
# With letter spacing under half a point, and the looks that Word keeps for other scripts.
_UNSEEN = re.compile(
    r'<w:(?:lang|noProof|rtl|kern|szCs|bCs|iCs)\b[^>]*/>|<w:spacing w:val="-?\d"/>'
    r'| w:(?:hint|cs|cstheme|eastAsia|eastAsiaTheme)="[^"]*"'
)
_LABELS = {"b": "b", "i": "i", "u": "u", "strike": "s", "highlight": "mark", "color": "color"}
_LINK = re.compile(r"<w:hyperlink\b")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_DIRECTION = re.compile(r"<w:rtl\b[^>]*/>")
_AFTER_DIRECTION = re.compile(r"<w:(?:cs|em|lang|eastAsianLayout|specVanish|oMath|rPrChange)\b|$")


def look_of(file: xml.Xml, run: xml.Element) -> str:
    """A run's properties."""
    properties = run.find(_LOOK)
    return file.content(properties) if properties else ""


def visible(look: str) -> str:
    """What counts when two runs are compared."""
    return _UNSEEN.sub("", look).replace("<w:rFonts/>", "")


def look_parts(look: str, plain: str, start: int, end: int) -> tuple[Part, Part]:
    """The opening and closing for text in `look`, named by how it differs from `plain`."""
    added = set(re.findall(r"<w:\w+[^>]*>", look)) - set(re.findall(r"<w:\w+[^>]*>", plain))
    names = [label for tag, label in _LABELS.items() if any(_is(tag, each) for each in added)]
    names += [name for name in ("sub", "sup") if any(f'"{name}' in each for each in added)]
    name = "-".join(names) or "style"
    return (
        Part("open", start, start, _OPEN + look, _LOOK, label=f"<{name}>"),
        Part("close", end, end, _CLOSE, _LOOK, label=f"</{name}>"),
    )


def _is(name: str, tag: str) -> bool:
    return tag.startswith((f"<w:{name}/", f"<w:{name} "))


def fused(parts: Iterable[Part]) -> list[Part]:
    """A link or field that has one look throughout needs one pair of masks, not two."""
    out: list[Part] = []
    filling = 0
    for part in parts:
        if part.name == _LOOK and part.role == "open":
            filling = len(out)
        elif part.role == "close" and filling > 0 and out[-1].name == _LOOK:
            outer = out[filling - 1]
            if (outer.role, outer.name) == ("open", part.name):
                part.value = out.pop().value + part.value
                outer.value += out.pop(filling).value
        out.append(part)
    return out


def distinct_labels(parts: list[Part]) -> None:
    """Number the labels that stand for different markup, so that people can tell them apart."""
    values: dict[str, dict[str, int]] = {}
    opened: list[tuple[str, str]] = []
    for part in parts:
        name = part.label.strip("</>")
        if part.role == "close" and opened and opened[-1][0] == part.name:
            part.label = f"</{opened.pop()[1]}>"
        elif name:
            known = values.setdefault(name, {})
            if (number := known.setdefault(part.value, len(known) + 1)) > 1:
                part.label = part.label.replace(name, f"{name}{number}")
            if part.role == "open":
                opened.append((part.name, part.label.strip("<>")))


def run(look: str, content: str) -> str:
    return f"<w:r><w:rPr>{look}</w:rPr>{content}</w:r>" if look else f"<w:r>{content}</w:r>"


def text_run(look: str, text: str) -> str:
    return run(look, f'<w:t xml:space="preserve">{xml.escape(text)}</w:t>')


def _write(pieces: list[Piece]) -> str:
    out: list[str] = []
    looks, text = [""], ""
    for piece in [*unnested(pieces, _LINK.match), Mask("<end/>", "", "tag", True)]:
        if isinstance(piece, str) or not piece.verbatim:
            text += rendered([piece], str)
            continue
        if text:
            out.append(text_run(_directed(looks[-1], text), text))
            text = ""
        if piece.value.startswith(_CLOSE):
            del looks[max(1, len(looks) - 1) :]
        markup, starts, look = piece.value.removeprefix(_CLOSE).partition(_OPEN)
        out.append(markup)
        if starts:
            looks.append(look)
    return "".join(out)


def _directed(look: str, text: str) -> str:
    """Word orders a run by its `rtl` property, and not by its letters."""
    if _RIGHT_TO_LEFT.search(text):
        return (
            look
            if _DIRECTION.search(look)
            else _AFTER_DIRECTION.sub(r"<w:rtl/>\g<0>", look, count=1)
        )
    return _DIRECTION.sub("", look) if any(map(str.isalpha, text)) else look


_ONCE = re.compile(r"\sw:id=|<w:(?:drawing|pict|object|sdt|fldChar|instrText)\b|w:type=\"page\"")
STYLE = Style(_write, run("", "<w:br/>"), _ONCE, raw_space=False)
