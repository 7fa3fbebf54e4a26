"""Shows the model whole, plain words, and puts back what was taken out of them.

Each step gives the segment as the model is to see it, and the way back for its translation.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from perpend.masks import TOKEN, Mask, Masked
from perpend.text.remask import portable, remask
from perpend.types import Segment

_Step = tuple[Segment, Callable[[str], str]]

_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#x[\dA-Fa-f]{1,6});")
_ANGLE = re.compile("&[lg]t;")
_LETTER = r"[^\W\d_]"
# Not `R&D`, `snake_case`, `_config.yml` or `~5`.
_ACCELERATOR = re.compile(
    rf"""(?<!&)(?!(?<=[A-Z])&[A-Z])&(?={_LETTER})
      | (?<![^\s(])[_~](?={_LETTER}+(?![\w/]|\.\w))
      | (?<![^\s(])[A-Z][a-z]{{0,5}}(?P<within>[_~])(?=[a-z]+(?![\w/]|\.\w))""",
    re.VERBOSE,
)
_FIRST_OF_A_PAIR = re.compile("drag|cut|copy|paste|plug|point|rock|black|find|fish|pick|terms|this")
_CODE_NAME = re.compile(
    r"(?:blank|self|parent|id)\b|\w+ (?:field|folder|directory|attribute|prefix|suffix)\b"
)
_LONGEST_PLAIN_LABEL = 5
"""Words, where the marker stands before a small letter."""
_LONGEST_LABEL = 8
"""Words."""
_DROP_CAP = re.compile(rf"([^\w<]*)((?:<g\d+>)+)([^\w<]?{_LETTER})((?:</g\d+>)+)(?={_LETTER})")


def simplify(
    segment: Segment, keep: Sequence[str], *, catalog: bool
) -> tuple[Segment, Callable[[Masked], Masked]]:
    """`keep` holds the user's patterns."""
    steps: list[Callable[[Segment], _Step]] = [
        partial(_mask_matches, re.compile(each)) for each in keep
    ]
    steps += [partial(_mask_matches, _ANGLE), _accelerator, _entities] if catalog else [_drop_cap]
    plain, ways_back = segment, []
    for step in steps:
        plain, way_back = step(plain)
        ways_back.append(way_back)

    def restore(new: Masked) -> Masked:
        text = portable(plain, new)
        for way_back in reversed(ways_back):
            text = way_back(text)
        return remask(segment, text)

    return plain, restore


def _mask_matches(pattern: re.Pattern[str], segment: Segment) -> _Step:
    """Return the segment with each match masked, and a function that puts the matches back."""
    covered = {at for found in pattern.finditer(segment.shown) for at in range(*found.span())}
    if not covered:
        return segment, str
    last = max((int(mask.token.strip("<>/gx")) for mask in segment.masks), default=0)
    text, start, values = "", 0, dict[str, str]()
    for piece in segment.pieces():
        if isinstance(piece, Mask):
            text, start = text + piece.token, start + len(piece.shown)
            continue
        for hidden, group in groupby(enumerate(piece, start), lambda each: each[0] in covered):
            run = "".join(character for _, character in group)
            if hidden:
                values[token := f"<x{last + len(values) + 1}/>"] = run
            text += token if hidden else run
        start += len(piece)
    masks = (*segment.masks, *(Mask(*each, "placeholder") for each in values.items()))
    way_back = partial(TOKEN.sub, lambda found: values.get(found[0], found[0]))
    return replace(segment, text=text, masks=masks), way_back


def _entities(segment: Segment) -> _Step:
    """A string that its program reads as HTML keeps its way of spelling `&`."""
    spelled = {html.unescape(each): each for each in _ENTITY.findall(segment.text)}
    spelled = {sign: each for sign, each in spelled.items() if len(sign) == 1 and sign not in "<>"}
    if not spelled:
        return segment, str
    signs, table = {each: sign for sign, each in spelled.items()}, str.maketrans(spelled)

    def decode(text: str) -> str:
        return _ENTITY.sub(lambda found: signs.get(found[0], found[0]), text)

    plain = replace(segment, text=decode(segment.text))
    return plain, lambda text: decode(text).translate(table)


def _accelerator(segment: Segment) -> _Step:
    """The marker of a label's shortcut key: `Save &As`, `_Open`, `~Print`."""
    text = segment.text
    found = list(_ACCELERATOR.finditer(text))
    if len(found) != 1 or _ENTITY.search(text) or len(text.split()) > _LONGEST_LABEL:
        return segment, str
    at = found[0].end() - 1
    if _is_part_of_text(text, at):
        return segment, str
    marker, key = text[at], text[at + 1]
    rest = text[:at] + text[at + 1 :]
    if re.search(f"[{marker}]", re.sub(f"{marker}{marker}| & ", "", rest)):
        return segment, str
    doubles = marker == "&" and " & " not in rest

    def way_back(new: str) -> str:
        return _mark_shortcut(re.sub("&+", "&&", new) if doubles else new, marker, key)

    return replace(segment, text=rest.replace("&&", "&")), way_back


def _is_part_of_text(text: str, at: int) -> bool:
    """Whether the sign at `at` joins two words, as in `drag&drop`, or starts a name: `_blank`."""
    words, rest = text.split(), text[at + 1 :]
    left, right = re.split(r"\W", text[:at])[-1], re.split(r"\W", rest)[0]
    if "=" in text or (left and right[:1].isupper() and not left.isupper()):
        return True
    if text[at] == "&":
        in_sentence = len(words) > 2 and not words[-1][0].isupper()
        may_be_words = min(len(left), len(right)) >= 3
        return may_be_words and (in_sentence or bool(_FIRST_OF_A_PAIR.fullmatch(left.lower())))
    in_sentence = len(words) > _LONGEST_PLAIN_LABEL or bool(re.search(r"(?<!\.)\.$", text))
    return right[:1].islower() and (in_sentence or bool(_CODE_NAME.match(rest)))


def _mark_shortcut(text: str, marker: str, key: str) -> str:
    """The same key if the text has it, else its first letter. A script without case gets `(&A)`."""
    prose = TOKEN.sub(lambda token: " " * len(token[0]), text)
    letters = [at for at, sign in enumerate(prose) if sign.lower() != sign.upper()]
    same = [at for at in letters if _base(prose[at]) == _base(key)]
    initials = [at for at in same if not prose[at - 1 : at].isalpha()]
    if places := initials or same or letters:
        return text[: places[0]] + marker + text[places[0] :]
    end = len(text.rstrip(".…:： "))
    return f"{text[:end]}({marker}{key.upper()}){text[end:]}"


def _base(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0].lower()


def _drop_cap(segment: Segment) -> _Step:
    """Return the segment without its drop cap's markup, and a function that puts that back."""
    found = _DROP_CAP.match(segment.text)
    if not found:
        return segment, str
    lead, opening, letter, closing = found.groups()
    masks = tuple(mask for mask in segment.masks if mask.token not in opening + closing)
    quote = r"[^\w<]?" * (len(letter) - 1)
    first = re.compile(rf"{TOKEN.pattern}|(?P<letter>{quote}\w)")

    def way_back(text: str) -> str:
        new = next((each for each in first.finditer(text) if each["letter"]), None)
        start, end = new.span() if new else (0, 0)
        return text[:start] + opening + text[start:end] + closing + text[end:]

    text = lead + letter + segment.text[found.end() :]
    return replace(segment, text=text, masks=masks), way_back
