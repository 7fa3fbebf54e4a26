"""Answers one request with a sequence-to-sequence model, a sentence at a time.

Such a model takes no instructions, but it can still use knowledge: the knowledge goes in front of
the source, its translation is forced as the start of the output, and that start is cut off.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from perpend.masks import TOKEN
from perpend.models.base import Reply, Request
from perpend.models.decoder import Decoder, Job
from perpend.models.families import Frame
from perpend.models.standins import Disguise, Restored, term_matches
from perpend.models.vocabularies import UNKNOWN
from perpend.types import Example, Term, Usage

SENTENCE_TOKENS = 128
_PASSAGE_TOKENS = 448
_SUMMARY_TOKENS = 128
_KNOWLEDGE_TOKENS = 96
_BREAKS = (r"[.!?。！？]\s", r"[;:；：]\s?", r"[,，、]\s?", r"\s")

# T5's vocabulary lacks these letters. It writes its unknown token for them, and the rest of the
# word tells which was meant.
_LOST_LETTERS = {
    "de": {r"\b_(?=[fdkls]|rt)(?!lte|sth)": "Ö", r"\b_(?=\w)": "Ä"},
    "fr": {
        r"(?<=No)_(?=l)": "ë",
        r"_(?=u|il)": "œ",
        r"(?<=[aoé])_": "ï",
        r"\b_(?=tes|tre)": "Ê",
        r"\b_(?=a\b)": "Ç",
        r"\b_\b": "À",
    },
    "ro": {r"\b_(?=\w)": "Ş"},
}


@dataclass(frozen=True, slots=True)
class Written:
    """A piece of a reply, and the tokens behind it."""

    text: str
    tokens: int = 0
    logprob: float = 0.0
    truncated: bool = False


class Writer:
    """Runs the jobs of one request, and counts what they use."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._tags = {mask.token for mask in request.segment.masks if mask.kind == "tag"}
        self._usage = Usage(calls=1)

    def reply(self, written: Written) -> Reply:
        mean = written.logprob / written.tokens if written.tokens else None
        return Reply(written.text, self._usage, written.truncated, mean)

    async def generate(
        self, decoder: Decoder, frame: Frame, text: str, most: int = 0, prefix: str = ""
    ) -> Written:
        """Run one job on `text` in its frame. Without a cap, the text's length sets one."""
        request = self._request
        source = frame.before + decoder.encode(frame.lead + text) + frame.after
        forced = frame.prefix + decoder.encode(prefix)
        most = most or 2 * len(source) + 16
        output = await decoder.run(Job(source, forced, most, request.temperature, request.sample))
        self._usage += Usage(0, len(source) + len(forced), output.tokens)
        spelled = _restore_unknown_letters(output.text, request.target.code)
        return Written(spelled, output.tokens, output.logprob, output.truncated)

    async def translate(self, decoder: Decoder, frame: Frame) -> Written:
        """The segment's translation, with whatever knowledge the request holds."""
        knowledge = self._request.knowledge
        topics = ", ".join(knowledge.topics)
        notes = [knowledge.demonstration] if knowledge.demonstration else []
        if topics:
            translated = await self.generate(decoder, frame, topics)
            notes += [] if translated.truncated else [Example(topics, translated.text)]

        async def sentence(text: str) -> Written:
            binding = _terms_in(text, self._request.terms)
            terms = list(dict.fromkeys((*binding, *_terms_in(text, knowledge.keywords))))
            before, prefix = _preamble(decoder, notes, terms)

            async def write(shown: str) -> Written:
                guided = await self.generate(decoder, frame, before + shown, prefix=prefix)
                # Now and then the model takes the prefix for the whole translation.
                return guided if guided.text else await self.generate(decoder, frame, shown)

            return await self._write_keeping_masks(decoder, text, binding, write)

        return await self._by_sentence(decoder, sentence)

    async def rewrite(self, decoder: Decoder, frame: Frame, *, by_sentence: bool) -> Written:
        async def part(text: str) -> Written:
            return await self._write_keeping_masks(
                decoder, text, [], partial(self.generate, decoder, frame)
            )

        return await self._by_sentence(decoder, part, 0 if by_sentence else _PASSAGE_TOKENS)

    async def summarize(self, decoder: Decoder, frame: Frame) -> Written:
        async def part(text: str) -> Written:
            shown = Disguise(text, decoder.knows, self._tags, plain=True)
            summary = await self.generate(decoder, frame, shown.text, _SUMMARY_TOKENS)
            return replace(summary, text=shown.restore(summary.text, abridged=True).text)

        return await self._by_sentence(decoder, part, _PASSAGE_TOKENS)

    async def _by_sentence(
        self, decoder: Decoder, write: Callable[[str], Awaitable[Written]], most: int = 0
    ) -> Written:
        text = self._request.segment.text
        parts = list(split(text, self._request.source.code, decoder, most))
        written = await asyncio.gather(*(write(part.strip()) for part in parts))
        joint = " " if self._request.target.spaced else ""
        joined = ""
        for part, each in zip(parts, written, strict=True):
            gap = part[len(part.rstrip()) :]
            glued = not gap and (self._request.source.spaced or TOKEN.search(part[-8:]))
            joined += each.text + (gap if "\n" in gap or glued else joint)
        return Written(
            joined.strip(),
            sum(each.tokens for each in written),
            sum(each.logprob for each in written),
            any(each.truncated for each in written),
        )

    async def _write_keeping_masks(
        self,
        decoder: Decoder,
        sentence: str,
        terms: Sequence[Term],
        write: Callable[[str], Awaitable[Written]],
    ) -> Written:
        """Write `sentence`, trying it in other forms while masks or terms are lost."""
        tried: dict[str, tuple[Restored, Written]] = {}
        missed: Sequence[Term] = ()
        for form in ("usual", "terms translated", "terms pinned", "plain"):
            text = _with_targets(sentence, missed) if form == "terms translated" else sentence
            pinned = missed if form in {"terms pinned", "plain"} else ()
            shown = Disguise(text, decoder.knows, self._tags, plain=form == "plain", pinned=pinned)
            if shown.text in tried:
                continue
            written = await write(shown.text) if shown.has_words else Written(shown.text)
            restored = shown.restore(written.text)
            tried[shown.text] = restored, written
            missing = _missing_terms(terms, restored.text)
            if not (missing or restored.lost_words or restored.lost_tags):
                break
            missed = missed or missing
        restored, written = min(
            tried.values(),
            key=lambda t: (t[0].lost_words + len(_missing_terms(terms, t[0].text)), t[0].lost_tags),
        )
        return replace(written, text=restored.text)


def split(text: str, language: str, decoder: Decoder, most: int = 0) -> Iterator[str]:
    """Parts that join to `text`: its sentences or, given `most`, passages of so many tokens."""
    from sentencex import segment

    parts: list[str] = []
    for part in [text] if most else segment(language, text):
        parts.append(parts.pop() + part if parts and part.isspace() else part)
    for part in parts:
        yield from _split_to_fit(part, decoder, most or SENTENCE_TOKENS)


def _split_to_fit(text: str, decoder: Decoder, most: int) -> Iterator[str]:
    """Halve `text` at its strongest break until each part fits."""
    if len(decoder.encode(text)) <= most:
        yield text
        return
    middle = len(text) // 2
    in_masks = {at for mask in TOKEN.finditer(text) for at in range(mask.start() + 1, mask.end())}
    for pattern in (*_BREAKS, r"(?s)."):
        ends = {found.end() for found in re.finditer(pattern, text)} - in_masks
        if near := [at for at in ends if abs(at - middle) < middle * 0.7]:
            cut = min(near, key=lambda at: (abs(at - middle), at))
            yield from _split_to_fit(text[:cut], decoder, most)
            yield from _split_to_fit(text[cut:], decoder, most)
            return
    yield text


def _terms_in(sentence: str, terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if any(term_matches(term, sentence))]


def _missing_terms(terms: Sequence[Term], text: str) -> list[Term]:
    return [term for term in terms if term.target.casefold() not in text.casefold()]


def _with_targets(sentence: str, terms: Sequence[Term]) -> str:
    """The source with these terms already translated, since the model copies foreign words."""
    for term in sorted(terms, key=lambda term: -len(term.source)):
        for found in reversed(list(term_matches(term, sentence))):
            sentence = sentence[: found.start()] + term.target + sentence[found.end() :]
    return sentence


def _preamble(decoder: Decoder, notes: list[Example], terms: list[Term]) -> tuple[str, str]:
    """What goes before the source, and its translation, which the output is to start with."""
    if terms := [t for t in terms if decoder.knows(f"{t.source} {t.target}")]:
        pairs = Example(", ".join(t.source for t in terms), ", ".join(t.target for t in terms))
        notes = [*notes, pairs]
    before = prefix = ""
    for note in reversed(notes):
        # With a full stop in place of the colon, the model ends right after the prefix.
        source, target = (TOKEN.sub("", t).strip(" .!?:。") for t in (note.source, note.target))
        longer = f"{source}: {before}", f"{target}: {prefix}"
        if source and target and max(len(decoder.encode(t)) for t in longer) <= _KNOWLEDGE_TOKENS:
            before, prefix = longer
    return before, prefix.rstrip()


def _restore_unknown_letters(text: str, language: str) -> str:
    """`text` without unknown tokens: each is the letter it most likely stands for, or nothing."""
    if UNKNOWN not in text:
        return text
    # An underscore is a word character, so that `\b` sees the lost letter as one.
    text = text.replace("_", "\0").replace(UNKNOWN, "_")
    for pattern, letter in _LOST_LETTERS.get(language, {}).items():
        text = re.sub(pattern, letter, text)
    return " ".join(text.replace("_", "").replace("\0", "_").split())
