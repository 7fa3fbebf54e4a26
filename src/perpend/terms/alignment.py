"""Finds a phrase's translation within sentences, by what occurs together.

The measure is Dice's coefficient of the rows that hold the phrase and those that hold a candidate.
A candidate that another source word explains as well is left to that word.
"""

from collections import Counter
from collections.abc import Iterator, Set

from perpend.terms.corpus import Corpus, sample
from perpend.terms.stems import Phrase, is_character, is_word, spans, tokens, word_count

_SAMPLE = 30
_LONGEST_TARGET = 4.5
"""Words."""
_LEAST_DICE = 0.4
_LEAST_DICE_OF_TWO = 0.65
"""Two rows share a word by chance more often than three do."""
_MOST_SURPLUS_OF_TWO = 0.7
"""Words. Two rows that share much more than the phrase are variants of one sentence."""
_NEAR_TIE = 0.9
_SHORTLIST = 6


def align(corpus: Corpus, phrase: Phrase, rows: Set[int]) -> str | None:
    """Return the words that translate `phrase` in most of `rows`, as written. None if unclear."""
    if len(rows) < 2:
        return None
    scored = sorted(_score_phrases(corpus, rows), reverse=True)[:_SHORTLIST]
    free = [(dice, keys) for dice, keys in scored if not _is_taken(corpus, phrase, keys, rows)]
    if not free:
        return None
    # `mot`, `passe` and `mot de passe` go with `password` about equally well.
    top, core = free[0]
    close = (keys for dice, keys in free if dice >= _NEAR_TIE * top and _contains(keys, core))
    best = max(close, key=lambda keys: len(" ".join(keys)))
    is_long = word_count(best) > word_count(phrase) + _MOST_SURPLUS_OF_TWO
    if is_long and len(rows & corpus.targets.holders(best)) == 2:
        return None
    return as_written(corpus, best, rows)


def _score_phrases(corpus: Corpus, rows: Set[int]) -> Iterator[tuple[float, Phrase]]:
    """Yield each phrase of the translations that goes with `rows` well enough, with its score."""
    chosen = sample(rows, _SAMPLE)
    counts = Counter(keys for number in chosen for keys in _candidates(corpus, number, chosen))
    for keys, count in counts.items():
        if count < max(2, len(chosen) * _LEAST_DICE / 2):
            continue
        holders = corpus.targets.holders(keys)
        least = _LEAST_DICE if count > 2 else _LEAST_DICE_OF_TWO
        if len(holders) * least <= 2 * len(rows) and (dice := _dice(rows, holders)) >= least:
            # Of equal scores, the longer phrase sorts first.
            yield dice + len(" ".join(keys)) * 1e-9, keys


def _candidates(corpus: Corpus, number: int, among: list[int]) -> set[Phrase]:
    """Return the phrases of one row's translation that another row of `among` may have too."""
    row, index = corpus.rows[number], corpus.targets
    keys, written = row.target_keys, tokens(row.target.text)
    content = list(map(corpus.target_stems.is_content, written))
    others = set(among) - {number}
    found: set[Phrase] = set()
    for start in (at for at, may_begin in enumerate(content) if may_begin):
        found.update(zip(index.parts(keys[start])))
        for end in range(start + 1, len(keys) + 1):
            phrase = keys[start:end]
            joins = is_word(written[end - 1]) or written[end - 1] in "'’"
            if not joins or word_count(phrase) > _LONGEST_TARGET:
                break
            if index.holders(phrase).isdisjoint(others):
                break
            if content[end - 1] and not (len(phrase) == 1 and is_character(phrase[0])):
                found.add(phrase)
    return found


def _is_taken(corpus: Corpus, phrase: Phrase, candidate: Phrase, rows: Set[int]) -> bool:
    """Return whether the candidate, or a word at its edge, belongs to other source words."""
    if "".join(candidate) == "".join(map(corpus.target_stems.stem, phrase)):
        return False
    holders, sources = corpus.targets.holders(candidate), corpus.sources
    own = _dice(sources.holders(phrase), holders)
    shorter = [phrase[1:], phrase[:-1]] if len(phrase) > 1 else []
    if any(_dice(sources.holders(part), holders) > own for part in shorter):
        return True
    shared = sample(rows & holders, _SAMPLE)
    texts = [corpus.rows[number].source_keys for number in shared]
    words = _majority_keys([{key for key in keys if is_word(key)} - set(phrase) for keys in texts])
    rivals = [sources.holders((key,)) for key in words]
    if any(_dice(rival, holders) >= own for rival in rivals):
        return True
    # `Telefonnummer` goes with `phone`, but better with `phone number`.
    longer = (each for key in words for each in ((key, *phrase), (*phrase, key)))
    if any(_dice(sources.holders(each), holders) > own / _NEAR_TIE for each in longer):
        return True
    for edge in {candidate[0], candidate[-1]} if len(candidate) > 1 else ():
        having = corpus.targets.holders((edge,))
        ours = max(_dice(sources.holders(part), having) for part in (phrase, *zip(phrase)))
        if not is_character(edge) and any(_dice(rival, having) > ours for rival in rivals):
            return True
    return False


def _majority_keys(sets: list[set[str]]) -> list[str]:
    counts = Counter(key for keys in sets for key in keys)
    return [key for key, count in counts.items() if 2 * count > len(sets)]


def as_written(corpus: Corpus, keys: Phrase, rows: Set[int]) -> str | None:
    """Return the shortest form of the phrase, which is most likely its base form."""
    holders = corpus.targets.holders(keys)
    # A part of a compound may stand alone only in other rows.
    for numbers in (sample(rows & holders, _SAMPLE), sorted(holders)):
        texts = ((corpus.rows[n].target.text, corpus.rows[n].target_keys) for n in numbers)
        if form := plainest_form(keys, texts):
            return form
    return None


def plainest_form(phrase: Phrase, texts: Iterator[tuple[str, Phrase]]) -> str:
    """Return the shortest usual spelling of a phrase in texts with their keys.

    Its letter case in mid-sentence counts more than that at a start.
    """
    forms: Counter[str] = Counter()
    for text, keys in texts:
        for start in range(len(keys)):
            if keys[start : start + len(phrase)] == phrase:
                places = spans(text)
                form = text[places[start][0] : places[start + len(phrase) - 1][1]]
                forms[" ".join(form.split())] += 3 if start and is_word(keys[start - 1]) else 1
                break
    usual = [form for form, weight in forms.items() if 4 * weight >= max(forms.values())]
    return min(usual, key=lambda form: (len(form), -forms[form], form), default="")


def _dice(left: Set[int], right: Set[int]) -> float:
    return 2 * len(left & right) / (len(left) + len(right))


def _contains(whole: Phrase, part: Phrase) -> bool:
    return " ".join(part) in " ".join(whole)
