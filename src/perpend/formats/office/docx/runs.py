"""The runs of WordprocessingML."""

import re

from perpend.formats.core import xml
from perpend.formats.core.runs import Runs
from perpend.formats.core.spans import stretch
from perpend.formats.office.docx.language import script_edits

# With letter spacing under half a point, and the looks that Word keeps for other scripts.
_UNSEEN = re.compile(
    r'<w:(?:lang|noProof|rtl|kern|szCs|bCs|iCs)\b[^>]*/>|<w:spacing w:val="-?\d"/>'
    r'| w:(?:hint|cs|cstheme|eastAsia|eastAsiaTheme)="[^"]*"'
)
_TAGS = {"b": "b", "i": "i", "u": "u", "s": "strike", "mark": "highlight", "color": "color"}
_LABELS = {label: f"<w:{tag}[/ ][^>]*>" for label, tag in _TAGS.items()}
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_DIRECTION = re.compile(r"<w:rtl\b[^>]*/>")
_AFTER_DIRECTION = re.compile(r"<w:(?:cs|em|lang|eastAsianLayout|specVanish|oMath|rPrChange)\b|$")


def look_of(file: xml.Xml, run: xml.Element) -> str:
    """Return a run's properties. Those that show in a complex script also get their usual names."""
    if not (properties := run.find("rPr")):
        return ""
    marks = properties.elements("rtl", "cs")
    is_complex = any(each.get("w:val") not in ("0", "false", "off") for each in marks)
    edits = script_edits(file, properties, to_complex=False) if is_complex else ()
    return stretch(file.text, properties.inner_start, properties.inner_end, edits)


def visible(look: str) -> str:
    """Return what counts when two looks are compared."""
    return _UNSEEN.sub("", look).replace("<w:rFonts/>", "")


def run(look: str, content: str) -> str:
    return f"<w:r><w:rPr>{look}</w:rPr>{content}</w:r>" if look else f"<w:r>{content}</w:r>"


def text_run(look: str, text: str) -> str:
    return run(look, f'<w:t xml:space="preserve">{xml.escape(text)}</w:t>')


def _set_direction(look: str, text: str) -> str:
    """Return the look with the text's direction, which Word does not take from the letters."""
    if _RIGHT_TO_LEFT.search(text):
        return (
            look
            if _DIRECTION.search(look)
            else _AFTER_DIRECTION.sub(r"<w:rtl/>\g<0>", look, count=1)
        )
    return _DIRECTION.sub("", look) if any(map(str.isalpha, text)) else look


_ONCE = re.compile(
    r"\sw:id=|<w:(?:drawing|pict|object|sdt|fldChar|instrText)\b|w:type=\"page\"|<w:vanish"
)
RUNS = Runs(
    lambda look, text: text_run(_set_direction(look, text), text),
    visible,
    _LABELS | {"sub": '"sub', "sup": '"sup'},
    lined=r"<w:(?:u|strike|highlight|shd)\b",
    link=r"<w:hyperlink\b",
)
STYLE = RUNS.style(run("", "<w:br/>"), _ONCE)
