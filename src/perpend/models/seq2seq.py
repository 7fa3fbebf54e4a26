"""Sequence-to-sequence models on CTranslate2: `starter` and `ct2:`."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from functools import cached_property, partial
from pathlib import Path

from perpend.errors import InputError, SetupError
from perpend.languages import Language
from perpend.models import families
from perpend.models.base import CallFailed, Connection, Model, Reply, Request
from perpend.models.decoder import Decoder
from perpend.models.families import Family, Frame
from perpend.models.local import DOWNLOAD_HINT, Lazy, file_identity
from perpend.models.sentences import SENTENCE_TOKENS, Writer, Written, split
from perpend.models.standins import term_matches
from perpend.models.vocabularies import TOKENIZERS
from perpend.system.downloads import NotOnHub, convert_once, fetch, find_in_cache
from perpend.types import Term

TRANSLATOR = "google-t5/t5-small"
MINER = "google/flan-t5-base"

# Part of every cache key: raise it with any change to how a request becomes the model's input.
_RECIPE = 2
_REPO = r"(?a)(?!.*(--|\.\.))\w([\w.-]*\w)?/\w([\w.-]{0,90}\w)?"
# Given several sentences for one of these tasks, the model drops some.
_SENTENCE_TASKS = {"simplify", "restyle", "paraphrase"}
# Each prompt, and the cap on its answer. Mining is most of the starter's time, so they are short.
_MINING = {
    "mine:keywords": ("List the keywords of this sentence: {}", 16),
    "mine:topics": ("{}\nWhat is this text about? Answer in a few words.", 8),
    "mine:demonstration": ("Write a related sentence: {}", 24),
}
_CHAT_HINT = "Use a chat model, such as --model default or --model ollama:NAME."


class Seq2Seq(Model):
    """A model that only translates."""

    chat = False
    concurrency = 1024
    _pairs_hint = _CHAT_HINT

    def __init__(self, name: str, folder: Callable[[], Path], connection: Connection) -> None:
        self.name = name
        self._connection = connection
        self._translator = self._decoder(folder)

    @property
    def _family(self) -> Family:
        return families.t5

    def follows(self, purpose: str) -> bool:
        return purpose.partition(":")[0] == "draft"

    def admit(self, source: Language, target: Language, task: str) -> None:
        if task != "translate":
            raise SetupError(f"{self.name} only translates.", hint=_CHAT_HINT)
        self._frame(source, target)

    def fingerprint(self, request: Request) -> object:
        segment = request.segment
        tags = [mask.token for mask in segment.masks if mask.kind == "tag"]
        asked = [request.purpose, request.task, request.instruction, astuple(request.knowledge)]
        asked += map(astuple, request.terms)
        sampling = [request.temperature, request.sample] if request.temperature else []
        pair = [request.source.tag, request.target.tag]
        return [self.name, _RECIPE, segment.text, tags, pair, asked, sampling]

    async def complete(self, request: Request) -> Reply:
        if not self.follows(request.purpose):
            raise CallFailed(f"{self.name} cannot answer a {request.purpose} request.")
        writer = Writer(request)
        return writer.reply(await self._write(request, writer))

    async def aclose(self) -> None:
        await _close(self._translator)

    async def _write(self, request: Request, writer: Writer) -> Written:
        frame = self._frame(request.source, request.target)
        return await writer.translate(await self._translator.get(), frame)

    def _decoder(self, folder: Callable[[], Path]) -> Lazy[Decoder]:
        return Lazy(lambda: Decoder(folder(), self._connection.concurrency or self.concurrency))

    def _frame(self, source: Language, target: Language) -> Frame:
        if frame := self._family(source, target):
            return frame
        raise SetupError(
            f"{self.name} cannot translate {source.name} to {target.name}.", hint=self._pairs_hint
        )


class Starter(Seq2Seq):
    """t5-small translates; flan-t5-base mines and rewrites."""

    context = 512
    _pairs_hint = f"It translates English to German, French and Romanian. {_CHAT_HINT}"

    def __init__(self, connection: Connection) -> None:
        super().__init__("starter", partial(t5_folder, TRANSLATOR, connection.notify), connection)
        self._miner = self._decoder(partial(t5_folder, MINER, connection.notify))

    def follows(self, purpose: str) -> bool:
        return purpose in _MINING or super().follows(purpose)

    def admit(self, source: Language, target: Language, task: str) -> None:
        if task == "translate":
            self._frame(source, target)
        elif {source.code, target.code} != {"en"}:
            raise SetupError("starter rewrites English only.", hint=_CHAT_HINT)

    async def aclose(self) -> None:
        await super().aclose()
        await _close(self._miner)

    async def _write(self, request: Request, writer: Writer) -> Written:
        if request.purpose in _MINING:
            return Written(await self._mine(request, writer))
        if request.task == "translate":
            return await super()._write(request, writer)
        decoder, frame = await self._miner.get(), Frame(f"{request.instruction}\n")
        if request.task.startswith("summarize"):
            return await writer.summarize(decoder, frame)
        return await writer.rewrite(decoder, frame, by_sentence=request.task in _SENTENCE_TASKS)

    async def _mine(self, request: Request, writer: Writer) -> str:
        """Mine in English from the segment's opening, and answer as a chat model would."""
        miner = await self._miner.get()
        prompt, most = _MINING[request.purpose]
        opening = next(split(request.segment.prose, "en", miner, SENTENCE_TOKENS), "")
        mined = await writer.generate(miner, Frame(), prompt.format(opening), most)
        if request.purpose == "mine:topics":
            return mined.text
        if request.purpose == "mine:demonstration":
            usable = mined.text and not mined.truncated
            twin = usable and await self._translate_mined(request, writer, mined.text)
            return f"{mined.text}\t{twin}" if twin else ""
        listed = (word.strip(" .") for word in re.split(r"[,;=]", mined.text))
        found = (next(term_matches(Term(word, ""), opening), None) for word in listed if word)
        words = list(dict.fromkeys(match[0] for match in found if match))
        twins = await asyncio.gather(*(self._translate_mined(request, writer, w) for w in words))
        pairs = zip(words, twins, strict=True)
        return ", ".join(f"{word}={twin.rstrip('.')}" for word, twin in pairs if twin)

    async def _translate_mined(self, request: Request, writer: Writer, text: str) -> str:
        """Return the translation of a mined text, or "" if it runs into its cap."""
        frame = self._frame(request.source, request.target)
        written = await writer.generate(await self._translator.get(), frame, text)
        return "" if written.truncated else written.text


class Converted(Seq2Seq):
    """A model in CTranslate2's format, in a folder or on the hub."""

    def __init__(self, place: str, connection: Connection) -> None:
        super().__init__(f"ct2:{place}", self._weights, connection)
        self._place = place
        self._folder = Path(place).expanduser()
        self._on_hub = not self._folder.exists() and bool(re.fullmatch(_REPO, place))
        weights = self._folder / "model.bin"
        if not (self._on_hub or weights.is_file()):
            raise InputError(
                f"{place!r} is not a folder with a model.bin, nor the name of a repository.",
                hint="Use ct2:FOLDER or ct2:OWNER/NAME.",
            )
        self._identity = None if self._on_hub else file_identity(weights)

    def fingerprint(self, request: Request) -> object:
        return [self._identity, super().fingerprint(request)]

    @cached_property
    def _family(self) -> Family:
        """The model's family, told by its small files so that a wrong pair costs no download."""
        # The weights are fetched last, so with them all else is here and no request is needed.
        if self._on_hub and (weights := find_in_cache(self._place, "model.bin")):
            self._folder, self._on_hub = weights.parent, False
        vocabulary = self._first_file(*families.VOCABULARIES)
        if not (vocabulary and self._first_file(*TOKENIZERS)):
            raise SetupError(
                f"{self._place} lacks a CTranslate2 vocabulary or a tokenizer.",
                hint="Convert it with ct2-transformers-converter, and name its tokenizer "
                f"({', '.join(TOKENIZERS)}) after --copy_files.",
            )
        for extra in ("config.json", "tokenizer_config.json"):
            self._first_file(extra)
        if vocabulary.stem == "source_vocabulary":
            self._first_file(f"target_vocabulary{vocabulary.suffix}")
        with suppress(ValueError, TypeError):  # damaged JSON
            if family := families.recognize(vocabulary.parent):
                return family
        raise SetupError(
            f"{self._place} is not a translation model of a known family.",
            hint="ct2: runs T5, MADLAD-400, NLLB, M2M-100 and Marian (OPUS-MT) models.",
        )

    def _weights(self) -> Path:
        return self._fetch("model.bin").parent if self._on_hub else self._folder

    def _first_file(self, *names: str) -> Path | None:
        """The first of these files that the model has."""
        if not self._on_hub:
            return next((path for name in names if (path := self._folder / name).is_file()), None)
        for name in names:
            with suppress(NotOnHub):
                return self._fetch(name)
        return None

    def _fetch(self, name: str) -> Path:
        return fetch(self._place, name, self._connection.notify, hint=DOWNLOAD_HINT)


def starter(argument: str, connection: Connection) -> Model:
    if argument:
        raise InputError("starter takes no argument.", hint="Use --model starter, or ct2:NAME.")
    return Starter(connection)


def ct2(argument: str, connection: Connection) -> Model:
    return Converted(argument, connection)


def t5_folder(repo: str, notify: Callable[[str], None] = lambda message: None) -> Path:
    """A T5 model of the hub in CTranslate2's format, fetched and converted on first use."""

    def build(folder: Path) -> None:
        from perpend.models.t5 import convert

        hint = "Try again, or use a local server (--model ollama:NAME) or an API (openai:NAME)."
        convert(partial(fetch, repo, notify=notify, hint=hint), folder)

    return convert_once(f"{repo}-int8", build)


async def _close(lazy: Lazy[Decoder]) -> None:
    if decoder := lazy.take():
        await asyncio.to_thread(decoder.close)
