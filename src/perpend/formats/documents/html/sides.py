"""The two sides of a bilingual text, each with its language and a class to style or hide it by."""

from collections import Counter

from perpend.formats.documents.html.tags import TOKEN, VOID
from perpend.languages import Language

SOURCE, TRANSLATION = "perpend-source", "perpend-translation"


def side_by_side(
    source: str, source_lang: Language, new: str, target: Language | None, *, xml: bool
) -> str:
    """Return HTML with the source and its translation, each in a span of its own.

    The line break belongs to the source, so that it is hidden with it.
    """
    target = target or source_lang

    def side(name: str, lang: Language, text: str) -> str:
        attributes = f'class="{name}" lang="{lang.tag}"'
        if xml:
            attributes += f' xml:lang="{lang.tag}"'
        if source_lang.rtl != target.rtl:
            attributes += ' dir="rtl"' if lang.rtl else ' dir="ltr"'
        return f"<span {attributes}>{text}</span>"

    if loose := _unbalanced_tags(source):  # Such an element cannot lie within a span.
        new = TOKEN.sub(lambda tag: "" if (tag["name"] or "").lower() in loose else tag[0], new)
        return f"{source}<br/>{side(TRANSLATION, target, new)}"
    return side(SOURCE, source_lang, f"{source}<br/>") + side(TRANSLATION, target, new)


def _unbalanced_tags(text: str) -> set[str]:
    depth = Counter[str]()
    for tag in TOKEN.finditer(text):
        if tag["name"] and tag["name"].lower() not in VOID and not tag[0].endswith("/>"):
            depth[tag["name"].lower()] += -1 if tag["end"] else 1
    return {name for name, count in depth.items() if count}
