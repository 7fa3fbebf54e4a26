"""ROUGE F1 (Lin, ACL Anthology W04-1013), averaged over each row's references and then rows."""

import re
import unicodedata
from collections import Counter
from statistics import fmean

from rapidfuzz.distance import LCSseq

from perpend.evaluation.metrics.base import WORD, Corpus, Score
from perpend.evaluation.metrics.porter import stem

# The release of Google's rouge-score whose figures these equal.
_VERSION = "0.1.2"


def rouge(corpus: Corpus, kind: str) -> Score:
    """Return the score of `rouge1`, `rouge2` or `rougeL`."""
    english = corpus.lang is None or corpus.lang.code == "en"
    split = _stems if english else _words
    segments = [
        100 * fmean(_f1(output, split(reference), kind) for reference in references)
        for output, references in zip(map(split, corpus.outputs), corpus.references, strict=True)
    ]
    tokens = "tok:ascii|stem:porter" if english else "tok:unicode|stem:no"
    signature = f"type:{kind}|{corpus.nrefs}|refs:mean|{tokens}|version:{_VERSION}"
    return Score(fmean(segments), signature, segments)


def _f1(output: list[str], reference: list[str], kind: str) -> float:
    if kind == "rougeL":
        shared, written, wanted = LCSseq.similarity(output, reference), len(output), len(reference)
    else:
        ours, theirs = (_ngrams(words, int(kind[-1])) for words in (output, reference))
        shared, written, wanted = (ours & theirs).total(), ours.total(), theirs.total()
    if not shared:
        return 0.0
    precision, recall = shared / written, shared / wanted
    return 2 * precision * recall / (precision + recall)


def _ngrams(words: list[str], order: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[at : at + order]) for at in range(len(words) - order + 1))


def _stems(text: str) -> list[str]:
    """Return the stems of English as published figures read it: only a-z and 0-9 count."""
    return [stem(word) if len(word) > 3 else word for word in re.findall("[a-z0-9]+", text.lower())]


def _words(text: str) -> list[str]:
    """Return the words of any script. In one without spaces, each character is a word."""
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())
