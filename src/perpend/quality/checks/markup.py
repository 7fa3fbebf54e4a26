"""What was masked comes through: placeholders, code, addresses and tags."""

import re
from collections import Counter
from collections.abc import Iterator

from perpend.masks import PRINTF, Kind, Mask, Masked, printf_arguments
from perpend.quality.base import Pair
from perpend.text.remask import carries_html, is_element, unmasked_tags
from perpend.text.subtitling import screen_of
from perpend.types import Finding, Segment

_COUNT = re.compile(r"^#$|^%.*[diuf]$|count|num|total|amount|quantity|\bn\b", re.IGNORECASE)
_RESIDUE = re.compile(r"(?:<|&lt;|＜)\s*/?\s*[xg]\s*\d+\s*/?\s*(?:>|&gt;|＞)", re.IGNORECASE)
_BRACKETED_WORD = re.compile(r"<[^\W\d][\w.-]*>")
_CUE_STYLE = re.compile(r"</?[ibu]>|\{\\[ibu][01]\}")
_SIGNED = re.compile(r"[#%$]\{[^{}]*\}")
_SYNTAX = re.compile(r"<[^<>]+>|!?\[|\].*|[*_~]+")
_EMPHASIS = {"_": "*", "__": "**", "~": "~~"} | {
    f"<{slash}{name}>": sign
    for name, sign in (("em", "*"), ("strong", "**"), ("del", "~~"))
    for slash in ("", "/")
}
_TRANSLATABLE = re.compile(
    r"""\s(?:alt|title|placeholder|label|summary|aria-[a-z]+|(?:xml:)?lang|dir)\s*=\s*
        (?:"[^"]*"|'[^']*'|[^\s>]+)
      | (?<=href=["'])\#[^"']* | (?<=\]\()\#[^\s)]*     # in-page anchors follow their headings
      | \s+(?:"[^"]*"|'[^']*')(?=\)$)                   # the title of a Markdown link
      | (?<=^!\[)[^\]]*                                 # the text of a Markdown image
      | \s*/?(?=>$)""",
    re.VERBOSE | re.IGNORECASE,
)


def placeholders(pair: Pair) -> Iterator[Finding]:
    """Each placeholder and code span is there as often as in the source, in a workable order."""
    if _lost_plural_forms(pair):
        yield Finding("placeholders", "critical", "The plural forms need a | between them.", "|")
    if not (pair.source.masks or pair.target.masks):
        return
    want, got = _placeholders(pair.source, pair.target), _placeholders(pair.target, pair.source)
    wanted, found = (Counter(map(_without_number, names)) for names in (want, got))
    if pair.source.text.count("|") not in (0, pair.target.text.count("|")):
        # Plural forms, as Symfony writes them. The languages have different numbers of them.
        wanted, found, want, got = Counter(set(wanted)), Counter(set(found)), [], []
    missing, extra = wanted - found, found - wanted
    changes = [*missing.elements(), *extra.elements()]
    alone = len(wanted | found) == 1
    if pair.plural and len(changes) == 1 and (alone or _COUNT.search(changes[0])):
        if missing and pair.plural == "other":
            yield Finding("placeholders", "minor", f"The count {changes[0]} is left out.")
    elif changes:
        yield from _differences("placeholders", missing, extra)
    elif printf_arguments(want) != printf_arguments(got):
        message = "The placeholders changed order; keep it, or number them as in %1$s."
        yield Finding("placeholders", "critical", message)


def urls(pair: Pair) -> Iterator[Finding]:
    """Each URL survives unchanged, and none is invented."""
    return _check_addresses("urls", "url", pair)


def emails(pair: Pair) -> Iterator[Finding]:
    """Each e-mail address survives unchanged, and none is invented."""
    return _check_addresses("emails", "email", pair)


def tags(pair: Pair) -> Iterator[Finding]:
    """The markup is the same and nests properly, and no damaged mask is left in the text."""
    left = _damaged_tokens(pair.target)
    for token in left and left - _damaged_tokens(pair.source):
        yield Finding("tags", "critical", f"{token} stands for nothing in the source.", token)
    for tag in unmasked_tags(pair.source, pair.target):
        if not _RESIDUE.match(tag):
            yield Finding("tags", "critical", f"{tag} is extra.", tag)
    if not (pair.source.masks or pair.target.masks):
        return
    finished = isinstance(pair.target, Segment) and any(m.verbatim for m in pair.source.masks)
    cue = screen_of(pair.target) is not None
    ours, theirs = (_required_tags(side, cue=cue) for side in (pair.source, pair.target))
    want, got = (Counter(map(_normalize_tag, side)) for side in (ours, theirs))
    if screen_of(pair.source):  # A subtitler may stress a word.
        got -= Counter({name: n for name, n in (got - want).items() if _CUE_STYLE.fullmatch(name)})
    if want != got and _are_words(pair, want - got, got - want):
        yield Finding("tags", "major", "A name in angle brackets has changed.")
    elif finished and want != got:
        yield from _compare_written_tags(ours, theirs)
    elif want != got:
        yield from _differences("tags", want - got, got - want)
    elif _is_well_nested(pair.source) and (
        not _is_well_nested(pair.target)
        or _count_paired_tags(pair.target) < _count_paired_tags(pair.source)
    ):
        yield Finding("tags", "critical", "The tags are not properly nested.")
    elif _count_empty_pairs(pair.target) > _count_empty_pairs(pair.source):
        yield Finding("tags", "major", "A pair of tags lost the text between them.")


def _required_tags(text: Masked, *, cue: bool) -> list[Mask]:
    """Return the tags that a translation must keep.

    Line breaks may move, and in a subtitle cue so may dashes and lone tags.
    """
    masks = (mask for mask in _masks(text, "tag") if mask.shown.strip())
    return [mask for mask in masks if not (cue and mask.verbatim and mask.token.startswith("<x"))]


def _normalize_tag(mask: Mask) -> str:
    return _TRANSLATABLE.sub("", mask.shown).replace("'", '"')


def _compare_written_tags(ours: list[Mask], theirs: list[Mask]) -> Iterator[Finding]:
    """Yield findings for the tags of a translation that was read back from its file.

    Writing may have respelled emphasis, and an office file's styles are read relative to the text
    around them, so such differences are not critical.
    """

    def pieces(mask: Mask) -> list[str]:
        name = _normalize_tag(mask)
        hollow = mask.token.startswith("<x") and not _SYNTAX.sub("", name).strip()
        return [_EMPHASIS.get(each, each) for each in (_SYNTAX.findall(name) if hollow else [name])]

    want, got = (Counter(each for m in side for each in pieces(m)) for side in (ours, theirs))
    looks = {mask.label for mask in (*ours, *theirs)} | {"<br>", *_EMPHASIS.values()}
    changed = [name for name in (want - got) + (got - want) if not name.startswith("\\")]
    if set(changed) - looks:
        yield from _differences("tags", want - got, got - want)
    elif set(changed) - {"<br>"}:
        yield Finding("tags", "major", f"The styling differs from the source's: {changed[0]}.")


def _masks(text: Masked, *kinds: Kind) -> list[Mask]:
    """The masks that the text really uses, as often as it uses them."""
    return [piece for piece in text.pieces() if isinstance(piece, Mask) and piece.kind in kinds]


def _placeholders(text: Masked, other: Masked) -> list[str]:
    """Return the text's placeholders, without percentages: `%5` in Turkish, `5 %ige`."""
    names = [mask.shown for mask in _masks(text, "placeholder", "code")]
    return [
        re.sub(r"(?<=\{\{)\s+|\s+(?=\}\})", "", _without_sign(name, other))
        for name in names
        if name != "%%" and not _is_percentage(name, text, other)
    ]


def _without_sign(name: str, other: Masked) -> str:
    """Return the placeholder without a leading sign that may be prose.

    People move or reword the sign in `Room #{n}`, `%{n}` and `${n}`.
    """
    if not _SIGNED.fullmatch(name):
        return name
    return name[1:] if name[0] == "#" or name[0] in other.prose else name


def _is_percentage(name: str, text: Masked, other: Masked) -> bool:
    if not name.startswith("%") or name in other.shown:
        return False
    if name[1:].isdigit():
        return bool(re.search(rf"\b{name[1:]}\s?(?:%|per ?cent)", other.prose))
    return "%" in other.prose and bool(re.search(rf"\d\s{re.escape(name)}\w", text.shown))


def _without_number(name: str) -> str:
    found = PRINTF.fullmatch(name)
    return f"%{found[2]}" if found else name


def _check_addresses(check: str, kind: Kind, pair: Pair) -> Iterator[Finding]:
    if not (pair.source.masks or pair.target.masks):
        return
    want, got = (
        Counter(m.shown for m in _masks(side, kind)) for side in (pair.source, pair.target)
    )
    # Next to Chinese or Thai letters an address may go unmasked on one side and still be there.
    for name in want.keys() - got.keys():
        got[name] = _count_outside_masks(pair.target, name)
    for name in got.keys() - want.keys():
        want[name] = _count_outside_masks(pair.source, name)
    yield from _differences(check, want - got, got - want)


def _count_outside_masks(text: Masked, address: str) -> int:
    return text.prose.count(address)


def _differences(check: str, missing: Counter[str], extra: Counter[str]) -> Iterator[Finding]:
    for name in missing:
        yield Finding(check, "critical", f"{name} is missing.", name)
    for name in extra:
        yield Finding(check, "critical", f"{name} is extra.", name)


def _are_words(pair: Pair, missing: Counter[str], extra: Counter[str]) -> bool:
    """Return whether the differing tags are words to translate, as in `Usage: copy <file>`."""
    source, target = pair.source.shown, pair.target.shown
    markup = {m.shown for side in (pair.source, pair.target) for m in side.masks if m.verbatim}
    if source.count("<") > target.count("<") or any(
        is_element(name) or _RESIDUE.match(name) for name in extra
    ):
        return False
    if source.count("<") < target.count("<") and (missing or carries_html(pair.source)):
        return False
    return all(
        _BRACKETED_WORD.fullmatch(name) and name not in markup and f"</{name[1:]}" not in source
        for name in missing + extra
    ) and not missing.keys() & {"<br>", "<hr>", "<p>", "<li>"}


def _lost_plural_forms(pair: Pair) -> bool:
    """Whether `one oar | {n} oars` became a single text, in a language that needs several."""
    locale = pair.target_lang.locale
    if "|" not in pair.source.text or "|" in pair.target.text or pair.rewrite:
        return False
    *_, singular, plural = pair.source.text.casefold().split("|")
    stems = [set(re.findall(r"\b[^\W\d]{3}", form)) for form in (singular, plural)]
    is_plural = bool(stems[0] & stems[1]) or "<x" in plural
    return is_plural and not (locale and not locale.plural_form.tags)


def _damaged_tokens(text: Masked) -> Counter[str]:
    if not _RESIDUE.search(text.text):
        return Counter()
    plain = (piece for piece in text.pieces() if isinstance(piece, str))
    return Counter(token for piece in plain for token in _RESIDUE.findall(piece))


def _is_well_nested(text: Masked) -> bool:
    opened: list[str] = []
    for mask in _masks(text, "tag"):
        if mask.token.startswith("<g"):
            opened.append(mask.token[1:])
        elif mask.token.startswith("</") and (not opened or opened.pop() != mask.token[2:]):
            return False
    return not opened


def _count_paired_tags(text: Masked) -> int:
    """Return how many tags have a partner. Masking leaves tags that cross unpaired."""
    return text.text.count("</g")


def _count_empty_pairs(text: Masked) -> int:
    return len(re.findall(r"<g(\d+)>\s*</g\1>", text.text))
