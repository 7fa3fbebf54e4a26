"""A catalog of 1,000 real strings, and a scripted model that translates it at a realistic price.

A first draft is the string's own Polish translation. For the other drafts, each string is paired
with a random one of the 50 recorded text-davinci-003 rows (English to German) nearest in length.
Where that row's sample or knowledge draft differs from its baseline, words of the translation are
swapped until the chrF between the two is nearest to the recorded one: at least one word.

Bills are counted with SmolLM2's tokenizer: the messages, their framing, and any JSON schema.
"""

import json
import random
import re

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.pools import DATA, rows
from perpend.formats.catalog import Ids
from perpend.quality.consensus import agreement
from perpend.remask import portable, remask
from perpend.settings import Options
from perpend.sync.comparing import translations
from tests.tooling.chat import kind_of, source_of
from tests.tooling.server import Answer

STRINGS = 1000
CATALOGS = (
    ("arb/gallery_en.arb", "arb/gallery_pl.arb"),
    ("android/firebaseui.en.strings.xml", "android/firebaseui.pl.strings.xml"),
    ("json/icu-ipfs-files.en.json", "json/icu-ipfs-files.pl.json"),
    ("po/allauth.pl.po", None),
    ("xliff12/symfony-validators.pl.xlf", None),
)
_OPTIONS = Options(source="en", to="pl")
_WORD = re.compile(r"(?<![</\w])[^\W\d_]{2,}\b")
_LABELS = {"Related example": "demonstration", "Keyword pairs": "keywords", "Topics": "topics"}
_NEAREST = 50
_TOKENS_PER_TURN = 5
_DOCUMENT_TERMS = 15


def write_catalog(folder):
    """One JSON catalog and its translation. No string repeats, so none comes for free."""
    found = {}
    for source, translated in CATALOGS:
        files = DATA / "files" / source, translated and DATA / "files" / translated
        for segment, text in translations(*files, _OPTIONS).pairs:
            plain = not segment.plural and not any(mask.verbatim for mask in segment.masks)
            if text and plain and segment.has_words and text.shown != segment.shown:
                found.setdefault(segment.shown.strip(), (segment.id[:40], text.shown.strip()))
    drawn = set(random.Random(0).sample(list(found), STRINGS))
    ids = Ids()
    keyed = {ids(key): (source, text) for source, (key, text) in found.items() if source in drawn}
    paths = folder / "en.json", folder / "pl.json"
    for side, path in enumerate(paths):
        path.write_text(json.dumps({key: texts[side] for key, texts in keyed.items()}))
    return paths


class CatalogModel:
    def __init__(self, source, translated):
        name = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
        self._tokenizer = Tokenizer.from_file(name)
        pairs = translations(source, translated, _OPTIONS).pairs
        self._polish = {s.text: portable(s, remask(s, text.shown)) for s, text in pairs}
        self._words = [word for text in self._polish.values() for word in _WORD.findall(text)]
        self._recorded = rows("text-davinci-003.en-de")

    def __call__(self, seen):
        reply = self._reply(seen)
        messages = seen.body["messages"]
        schema = json.dumps(seen.body["response_format"]) if "response_format" in seen.body else ""
        prompt = sum(self._count(each["content"]) + _TOKENS_PER_TURN for each in messages)
        usage = {
            "prompt_tokens": prompt + self._count(schema),
            "completion_tokens": self._count(reply) + 1,
        }
        return Answer(reply, usage=usage)

    def _reply(self, seen):
        kind, text = kind_of(seen), source_of(seen)
        guided = (aspect for label, aspect in _LABELS.items() if f"{label}: " in seen.prompt)
        origin = next(guided, "sample1" if seen.body["temperature"] else "baseline")
        if kind == "draft":
            return self._draft(text, origin)
        if kind == "pack":
            drafts = {id: self._draft(each, origin) for id, each in json.loads(text).items()}
            return json.dumps(drafts, ensure_ascii=False)
        if kind == "document":
            labels = [s for s in text.split("\n") if s in self._polish and len(s.split()) <= 2]
            terms = ", ".join(f"{s}={self._polish[s]}" for s in labels[:_DOCUMENT_TERMS])
            return json.dumps({"topics": "Software", "keywords": terms}, ensure_ascii=False)
        # What is mined matters here only by its length.
        other = self._near(text, [s for s in self._polish if s != text and "\n" not in s], len)
        terms = zip(_WORD.findall(text)[::3], _WORD.findall(self._polish[other]), strict=False)
        return {
            "topics": "Software, user interface",
            "keywords": ", ".join(map("=".join, terms)),
            "demonstration": f"{other}\t{self._polish[other]}",
        }[kind]

    def _draft(self, source, origin):
        text = self._polish[source]
        recorded = self._near(source, self._recorded, lambda row: len(row["source"]))["candidates"]
        if recorded[origin] == recorded["baseline"]:
            return text
        wanted = sum(agreement([recorded["baseline"], recorded[origin]]))
        # Drafts that were equal in the recording are equal here too.
        variants = self._variants(text, random.Random(source + recorded[origin]))
        return min(variants, key=lambda v: abs(sum(agreement([text, v])) - wanted), default=text)

    def _variants(self, text, chance):
        """The text with one word swapped, then two, and so on."""
        words = sorted(set(_WORD.findall(text)))
        for word in chance.sample(words, len(words)):
            text = re.sub(rf"\b{word}\b", chance.choice(self._words), text, count=1)
            yield text

    def _near(self, text, choices, length):
        nearest = sorted(choices, key=lambda each: abs(length(each) - len(text)))[:_NEAREST]
        return random.Random(text).choice(nearest)

    def _count(self, text):
        return len(self._tokenizer.encode(text).ids)
