"""Reads the numbers of a text: any digits, any separators, and words of scale such as 万."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from babel.numbers import get_decimal_symbol

from perpend.languages import Language

# The power of ten that each word of scale stands for. "Billion" depends on the language.
_SCALES = {
    r"万亿|萬億|兆|조|trillion|tn\b|трлн|триллион|trilh": 12,
    r"千亿|千億": 11,
    r"百亿|百億": 10,
    r"十亿|十億|billion\b|bn?\b|mrd|mil[lj]?i?ard|mil millones|bilh|млрд|миллиард": 9,
    r"[亿億억]": 8,
    r"千[万萬]|천만": 7,
    r"百[万萬]|백만|mill?i[oó]|mill[oó]n|milh|miljoen|mio\b|mln|m\b|млн|миллион": 6,
    r"[万萬만]|w\b": 4,
    r"[千천]|thousand|tausend|tsd|k\b|mil\b|mille\b|mila\b|duizend|тыс": 3,
    r"lakh": 5,
    r"crore": 7,
    r"billionen|billions|billones": 12,
}
_SCALE = re.compile(
    r"[\s多余餘-]{0,2}(?:" + "|".join(f"({s})" for s in _SCALES) + ")", re.IGNORECASE
)
_POWERS = list(_SCALES.values())
_NUMBER = re.compile(r"\d{1,24}(?:[.,:٫٬'’．]\d{1,24}|[ \u00a0\u202f\u2009]\d{3}(?!\d)){0,8}")
_CLOCK = re.compile(r"\s?(?:[ap]\.?m\b|uhr|h\b|h\d|o['’]clock|[点點时時시])", re.IGNORECASE)
_HAN_DIGITS = "〇零一二两兩三四五六七八九"
_HAN_NUMBER = re.compile(f"[{_HAN_DIGITS}十百千万萬亿億]{{1,24}}")
_MONTHS = "jan feb m[aä]r apr ma[iy] jun jul aug sep o[ck]t nov de[cz]"
_SMALL = (
    "one|first|ein|erst two|second|twice|zwei three|third|drei|dritt four|vier five|fifth|fünf "
    "six|sechs seven|sieb eight|acht nin|neun ten|zehn eleven|elf twel|zwölf"
)


@dataclass(frozen=True, slots=True)
class Number:
    """A number as written, and the values that it may stand for."""

    text: str
    values: frozenset[Decimal]
    parts: tuple[Decimal, ...]
    """Its groups of digits, where it may be a date, a time or a list."""
    significant: str
    """Its digits without separators and outer zeros, which no change of scale alters."""

    def is_among(self, values: set[Decimal]) -> bool:
        return bool(self.values & values) or bool(self.parts and values.issuperset(self.parts))

    def rescales(self, other: "Number") -> bool:
        """Whether an unknown word for thousand or more could make the two equal."""
        pairs = (sorted((mine, theirs)) for mine in self.values for theirs in other.values)
        return self.significant == other.significant and any(a * 1000 <= b for a, b in pairs)


def read_numbers(text: str, lang: Language) -> list[Number]:
    """The numbers written in digits. `3亿5000万` is one number."""
    numbers: list[Number] = []
    joins_at, carried = -1, Decimal(0)
    for found in _NUMBER.finditer(text):
        groups = ["".join(str(int(d)) for d in group) for group in re.findall(r"\d+", found[0])]
        marks = re.findall(r"\D", found[0])
        values = _possible_values(groups, marks, lang)
        written, end = found[0], found.end()
        scale = _SCALE.match(text, end)
        if scale and scale.lastindex:
            scaled = {value.scaleb(_POWERS[scale.lastindex - 1]) for value in values}
            # A lone letter may as well be a unit, and 千 may begin one (千米).
            values = values | scaled if re.fullmatch(r"\s?[a-zA-Z千兆]", scale[0]) else scaled
            end = scale.end()
            written = text[found.start() : end] + re.split(r"[^a-zа-я]", text[end : end + 9])[0]
        elif (":" in marks or _CLOCK.match(text, end)) and int(groups[0]) <= 24:
            hour = int(groups[0])
            if not any(map(int, groups[1:])):
                values |= {Decimal(hour), Decimal(hour % 12), Decimal(hour % 12 + 12)}
            else:
                minutes = Decimal(groups[1]) / 100
                values |= {hour % 12 + minutes, hour % 12 + 12 + minutes}
        if found.start() == joins_at:
            written, values = numbers.pop().text + written, {carried + value for value in values}
        if scale and values and not scale[0].isascii():
            joins_at, carried = end, max(values)
        listlike = not scale and (len(groups) > 2 or ":" in marks or len(groups[-1]) > 1)
        parts = tuple(map(Decimal, groups)) if marks and listlike else ()
        significant = "".join(groups).strip("0")
        numbers.append(Number(written, frozenset(values), parts, significant))
    return numbers


def spelled_values(text: str) -> set[Decimal]:
    """Values that the text may give in words: Chinese numerals, months and small numbers."""
    values = {_han_value(found) for found in _HAN_NUMBER.findall(text)}
    lower = text.lower()
    for names in (_MONTHS, _SMALL):
        values |= {
            n for n, name in enumerate(names.split(), 1) if re.search(rf"\b(?:{name})", lower)
        }
    return set(map(Decimal, values))


def _possible_values(groups: list[str], marks: list[str], lang: Language) -> set[Decimal]:
    """Return the values that the digits may mean. Those of `1,000` depend on the language."""
    if not marks:
        return {Decimal(groups[0])}
    last = marks[-1]
    whole = Decimal("".join(groups))
    fraction = Decimal("".join(groups[:-1]) + "." + groups[-1])
    grouped = len(groups[-1]) == 3 and len(groups[0]) <= 3 and int(groups[0]) > 0
    if last in marks[:-1] or last not in ".,٫．":
        return {whole} if grouped else set()
    if len(marks) > 1 or not grouped or last == "٫":
        return {fraction}
    # Translations often keep the source's separators, so even the decimal mark may group.
    decimal = get_decimal_symbol(lang.locale) if lang.locale else last
    return {whole, fraction} if last == decimal else {whole}


def _han_value(numeral: str) -> int:
    total = section = digits = 0
    for char in numeral:
        value = 2 if char in "两兩" else int(unicodedata.numeric(char))
        if value < 10:
            digits = digits * 10 + value
        elif value < 10_000:
            section, digits = section + (digits or 1) * value, 0
        else:
            total, section, digits = total + (section + digits or 1) * value, 0, 0
    return total + section + digits
