"""Finds the texts that hold a phrase of any length."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from perpend.terms.stems import SHORTEST_PART, Phrase

_END = ""
_SHORTEST_REST = 4
"""Letters. Fewer are a prefix or an ending, as in `entsperren`."""


class Concordance:
    """An index that grows with the questions asked, and reads no place twice for one phrase."""

    def __init__(self, texts: Iterable[Phrase], *, compounds: bool = False) -> None:
        """With `compounds`, a word is also found as the first or last part of a longer one."""
        self._compounds = compounds
        self._keys: list[str] = []
        self._text_at = array("i")
        for number, text in enumerate(texts):
            self._keys += (*text, _END)
            self._text_at.extend([number] * (len(text) + 1))
        self._continuations: dict[Phrase, dict[str, array[int]]] = {}
        self._holders: dict[Phrase, frozenset[int]] = {}

    def holders(self, phrase: Phrase) -> frozenset[int]:
        """Return the numbers of the texts that hold the phrase."""
        if phrase not in self._holders:
            wholes = self._wholes.get(phrase[0], ()) if len(phrase) == 1 else ()
            places = (at for each in (phrase, *zip(wholes)) for at in self._places(each))
            self._holders[phrase] = frozenset(map(self._text_at.__getitem__, places))
        return self._holders[phrase]

    def after(self, phrase: Phrase) -> dict[str, "array[int]"]:
        """Return each key that follows the phrase, with the places where the two begin."""
        if phrase not in self._continuations:
            found: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
            for at in self._places(phrase):
                found[self._keys[at + len(phrase)]].append(at)
            found.pop(_END, None)
            self._continuations[phrase] = dict(found)
        return self._continuations[phrase]

    def fixed_neighbours(self, phrase: Phrase) -> list[str]:
        """Return the key before the phrase and the key after it, each only if it never varies."""
        sides = (
            {self._keys[at + offset] for at in self._places(phrase)} for offset in (-1, len(phrase))
        )
        return [key for side in sides if len(side) == 1 for key in side if key != _END]

    def parts(self, key: str) -> list[str]:
        """Return the words that stand alone somewhere, and begin or end the compound `key`."""
        if not self._compounds:
            return []
        sizes = range(SHORTEST_PART, min(len(key) - _SHORTEST_REST + 1, 30))
        ends = (end for size in sizes for end in (key[:size], key[-size:]))
        return [end for end in ends if end in self.after(())]

    def _places(self, phrase: Phrase) -> Iterable[int]:
        return self.after(phrase[:-1]).get(phrase[-1], ()) if phrase else range(len(self._keys))

    @cached_property
    def _wholes(self) -> dict[str, list[str]]:
        wholes = defaultdict(list)
        for key in self.after(()):
            for part in self.parts(key):
                wholes[part].append(key)
        return wholes
