"""Ties a translation back to its source's masks, and says what structure it lost or added."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

from perpend.masks import HTML_ELEMENTS, TOKEN, Mask, Masked, printf_arguments, protect
from perpend.types import Segment

_MANGLED = re.compile(r"(?:<|&lt;|＜)\s*(/?)\s*([xg])\s*(\d{1,6})\s*/?\s*(?:>|&gt;|＞)", re.I)
_MASK = "\0"
"""Stands for a mask where text is searched for syntax."""
# A browser needs no more than `<` and a letter to open a tag, and forgives all that follows.
_TAG = re.compile(
    r"<(?:(?P<name>/?[A-Za-z][^\s/<>]*+|\0(?=[^<>]*=))(?P<rest>[^<>]*+)(?P<end>>?)|[!?/]|%(?!\s))"
)
_VALUED_ATTRIBUTE = re.compile(r"""([\w:-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|\S*+)""")
_DIRECTIVE = re.compile(
    r"""\{
      | (?<!\d)(?<!\d\s)%(?:\d+\$[a-zA-Z@]|\(\w+\)[a-z]|[sdif@](?!\w))
      | @(?:\.[a-z]+)?:(?=\w)                  # Vue's link to another key
      | \]\((?:\s*[A-Za-z][\w+.-]*:|(?=[^\s()]*[/#]))  # a link in Markdown""",
    re.VERBOSE,
)
# Indian scripts end a sentence with a stroke, which is often typed as a bar.
_BAR = re.compile(r"(?<![\u0900-\u0b7f])(?<![\u0900-\u0b7f] )\|")


def remask(source: Masked, text: str) -> Masked:
    """`text` with the source's masks, whether it holds their tokens or what they stand for.

    A token with changed case or spacing is restored. Anything else that needs a mask, such as a
    repeated token or an invented placeholder, gets a new one for the checks to find.
    """
    if not source.masks:
        return protect(text)
    own = {mask.token: mask for mask in source.masks}

    def mend(found: re.Match[str]) -> str:
        slash, number = found[1], found[3]
        token = f"<{slash}x{number}/>" if found[2] in "xX" else f"<{slash}g{number}>"
        return token if token in own and token not in text else found[0]

    mended = _MANGLED.sub(mend, text)
    present = set(TOKEN.findall(mended))
    missing = [mask for mask in source.masks if mask.token not in present]
    return _renumber(Masked(_tokens_for_values(mended, missing), source.masks))


def without_doubled_brackets(source: Masked, reply: str) -> str:
    """A model may end a token twice, as in `</g1>>`."""
    own = TOKEN.sub("", source.text)
    return reply if ">" in own else re.sub(f"(?P<token>{TOKEN.pattern})>+", r"\g<token>", reply)


def portable(source: Masked, target: Masked) -> str:
    """`target` as one string that `remask` reads back: only the source's masks stay tokens."""
    own = set(source.masks)
    pieces = target.pieces()
    return "".join(p if isinstance(p, str) else p.token if p in own else p.shown for p in pieces)


def without_masks(segment: Segment) -> Segment:
    """The segment with only the file's own syntax still masked."""
    pieces = segment.pieces()
    text = "".join(p if isinstance(p, str) else p.token if p.verbatim else p.shown for p in pieces)
    return replace(segment, text=text, masks=tuple(m for m in segment.masks if m.verbatim))


def intact(source: Masked, target: Masked) -> bool:
    """Whether each of the source's masks is in `target` once, with the pairs properly nested.

    printf arguments may have been given their positions: `%2$s … %1$s` for `%s … %s`.
    """
    own = set(source.masks)
    masks = [piece for piece in target.pieces() if isinstance(piece, Mask)]
    if any(mask.verbatim and mask not in own for mask in masks):
        return False
    if _has_numbered_arguments(source.masks, masks):
        own = {mask for mask in own if not printf_arguments([mask.shown])}
    tokens = [mask.token for mask in masks if mask in own]
    return len(tokens) == len(own) == len(set(tokens)) and _is_nested(tokens)


def reply_faults(source: Masked, reply: Masked) -> list[str]:
    """What is wrong with the structure of a model's text, as a sentence for each fault.

    A reply adds no structure: it has each of the source's masks and plural forms, and no element,
    attribute, placeholder or directive that the source lacks.
    """
    own, shown = set(source.masks), {m.shown for m in source.masks if m.kind == "placeholder"}
    known = {mask for mask in reply.masks if mask in own or mask.shown in shown}
    before, after = _without_masks(source, own), _without_masks(reply, known)
    directives = Counter(_DIRECTIVE.findall(after)) - Counter(_DIRECTIVE.findall(before))
    added = [*_added_tags(source, before, after), *directives]
    faults = [] if intact(source, reply) else ["Each tag must appear once, properly nested."]
    faults += [f"{syntax} is not in the source." for syntax in dict.fromkeys(added)]
    if after.count("|") < before.count("|"):
        faults.append(f"Keep all {before.count('|') + 1} parts, with a | between them.")
    elif "|" not in before and _BAR.search(after):
        faults.append("| is not in the source.")
    return faults


def unmasked_tags(source: Masked, target: Masked) -> list[str]:
    """What a browser would take for a new tag in `target`, though it is too broken to be masked."""
    before, after = (_without_masks(side, set(side.masks)) for side in (source, target))
    return _added_tags(source, before, after)


def carries_html(text: Masked) -> bool:
    """Whether the text itself holds HTML, so that its program will not escape it."""
    return any(not mask.verbatim and is_element(mask.value) for mask in text.masks)


def is_element(tag: str) -> bool:
    """Whether a browser knows this tag, which it does not for `<file>`."""
    found = _TAG.match(tag)
    return found is not None and (found["name"] or "").lstrip("/").lower() in HTML_ELEMENTS


def _without_masks(text: Masked, hidden: Container[Mask]) -> str:
    """An address stays, since it makes a tag of a `<` in front of it."""
    return "".join(
        piece
        if isinstance(piece, str)
        else _MASK
        if piece in hidden and piece.kind not in ("url", "email")
        else piece.shown
        for piece in text.pieces()
    )


def _added_tags(source: Masked, before: str, after: str) -> list[str]:
    """Outside HTML, a `<` of the source may come to stand before any word, as in `a <b`."""
    known, added = Counter(map(_tag_outline, _TAG.finditer(before))), []
    lenient = after.count("<") <= source.shown.count("<") and not carries_html(source)
    for tag in _TAG.finditer(after):
        outline = _tag_outline(tag)
        is_variable = len(tag["name"] or "") == 1 and not tag["end"]
        is_prose = tag["name"] and "=" not in tag[0] and (is_variable or not is_element(tag[0]))
        known[outline] -= 1
        if known[outline] < 0 and not (lenient and is_prose):
            added.append(tag[0].replace(_MASK, "…")[:40])
    return added


def _tag_outline(tag: re.Match[str]) -> tuple[str, ...]:
    """What a translation must not change: an element's name, and attributes with their values."""
    if not tag["name"]:
        return (tag[0],)
    name = tag["name"].lower() if is_element(tag[0]) else ""
    return name, *("=".join(pair) for pair in _VALUED_ATTRIBUTE.findall(tag[0]))


def _has_numbered_arguments(source: Sequence[Mask], target: Sequence[Mask]) -> bool:
    wanted, found = ([m.shown for m in side if not m.verbatim] for side in (source, target))
    numbered = any(re.match(r"%\d+\$", name) for name in set(found) - set(wanted))
    return numbered and printf_arguments(wanted) == printf_arguments(found)


def place(source: Masked, target: Masked) -> Masked:
    """`target` made intact: what is missing goes to about where the source has it."""
    own = set(source.masks)
    shown = {mask.shown for mask in own}
    pieces = [
        piece
        for piece in target.pieces()
        if isinstance(piece, str)
        or piece in own
        or not (piece.shown in shown or _MANGLED.fullmatch(piece.value))
    ]
    counts = Counter(_number(p) for p in pieces if isinstance(p, Mask) and p in own)
    wanted = Counter(map(_number, source.masks))
    whole = {mask for mask in own if counts[_number(mask)] == wanted[_number(mask)]}
    singles = {mask for mask in whole if mask.token.startswith("<x")}
    for keep in (whole, singles, set()):
        kept = [p for p in pieces if p not in own or p in keep]
        text = "".join(p if isinstance(p, str) else p.token if p in own else p.shown for p in kept)
        placed = remask(
            source, _with_missing(source, re.sub(r" +(?=[ .,])", "", text).strip(), keep)
        )
        if intact(source, placed):
            break
    return placed


def _with_missing(source: Masked, text: str, kept: set[Mask]) -> str:
    total = len(TOKEN.sub("", source.text).strip())
    gaps = [0, *(found.end() for found in re.finditer(r"\s+", text)), len(text)]
    if len(gaps) * 12 < len(text):  # a script without spaces
        inside = {
            at for found in TOKEN.finditer(text) for at in range(found.start() + 1, found.end())
        }
        gaps = [at for at in range(len(text) + 1) if at not in inside]
    closing_mark = len(text.rstrip(".!?:;。！？"))
    inserts: dict[int, str] = {}
    last = 0
    for mask in source.masks:
        if mask in kept:
            continue
        before, _, after = (TOKEN.sub("", side) for side in source.text.partition(mask.token))
        at = _beside_same_word(mask, before, after, text)
        if not after.strip():
            at = len(text)
        elif not any(map(str.isalnum, after)):
            at = closing_mark
        elif at is None:
            aim = len(text) * len(before.strip()) / max(total, 1)
            at = min(gaps, key=lambda gap: abs(gap - aim))
        last = max(at, last)
        inserts[last] = inserts.get(last, "") + _with_spaces(mask, before, after)
    for at, tokens in sorted(inserts.items(), reverse=True):
        head, tail = text[:at], text[at:]
        if tokens.startswith("</g") and head.endswith(" "):
            head, tail = head[:-1], " " + tail
        text = head + tokens + tail
    return re.sub("  +", " ", text).strip()


def _beside_same_word(mask: Mask, before: str, after: str, text: str) -> int | None:
    """Names and numbers often survive translation, and so show where a pair's edge belongs."""
    opens = mask.token.startswith("<g")
    word = re.match(r"\w{3,}", after) if opens else re.search(r"\b\w{3,}\Z", before[-40:])
    places = list(re.finditer(rf"\b{word[0]}\b", text)) if word else []
    if mask.token.startswith("<x") or len(places) != 1:
        return None
    return places[0].start() if opens else places[0].end()


def _with_spaces(mask: Mask, before: str, after: str) -> str:
    if not mask.token.startswith("<x"):
        return mask.token
    word_like = mask.kind != "tag"
    left = " " if before[-1:].isspace() else ""
    right = " " if after[:1].isspace() or (word_like and any(map(str.isalnum, after))) else ""
    return left + mask.token + right


def _tokens_for_values(text: str, missing: list[Mask]) -> str:
    """Give each missing mask, in order, the next occurrence of what it stands for."""
    waiting: dict[str, list[str]] = {}
    for mask in reversed(missing):
        if mask.shown.strip():
            waiting.setdefault(mask.shown, []).append(mask.token)
    if not waiting:
        return text
    values = "|".join(map(re.escape, sorted(waiting, key=len, reverse=True)))
    return re.sub(
        f"{values}|{TOKEN.pattern}",
        lambda found: waiting[found[0]].pop() if waiting.get(found[0]) else found[0],
        text,
    )


def _renumber(masked: Masked) -> Masked:
    """The same text, listing just the masks it holds; repeats and newcomers get new numbers."""
    number = max(map(_number, masked.masks))
    masks: dict[str, Mask] = {}
    parts: list[str] = []
    for piece in masked.pieces():
        for part in protect(piece).pieces() if isinstance(piece, str) else (piece,):
            if isinstance(part, Mask):
                if part is not piece or part.token in masks:
                    number += 1
                    part = replace(part, token=f"<x{number}/>")
                masks[part.token] = part
            parts.append(part if isinstance(part, str) else part.token)
    return Masked("".join(parts), tuple(masks.values()))


def _number(mask: Mask) -> int:
    return int(mask.token.strip("<>/gx"))


def _is_nested(tokens: list[str]) -> bool:
    """Half of a pair, as in a part of a split segment, counts as a single mask."""
    present, opened = set(tokens), []
    for token in tokens:
        if token.startswith("<g") and token.replace("<", "</") in present:
            opened.append(token)
        elif (opener := token.replace("</g", "<g")) != token and opener in present:
            if opened[-1:] != [opener]:
                return False
            opened.pop()
    return True
