"""What all routes share: an engine for each allowed model, and the operator's terms."""

import asyncio
import secrets
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from fastapi import Depends, Request

from perpend.api.engine import Engine
from perpend.calls.meter import Meter
from perpend.engine.job import make_job
from perpend.errors import InputError, SetupError
from perpend.languages import Language, language
from perpend.masks import Masked
from perpend.server.admission import Admission
from perpend.server.config import Config
from perpend.server.refusals import Refusal
from perpend.settings import Options, Setup, build
from perpend.settings.resolving import source_language
from perpend.terms.glossary import Glossary
from perpend.terms.memory import Memory
from perpend.terms.pairs import NoEntries
from perpend.terms.unnamed import find_unnamed_pair, how_to_name
from perpend.types import Term

_Terms = TypeVar("_Terms", Glossary, Memory)

# What menus offer. A request may name any other language too.
_LISTED = (
    "af ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fr ga gl gu he hi hr hu hy id is "
    "it ja ka kk km kn ko ky lt lv mk ml mn mr ms my nb ne nl pa pl pt pt-BR ro ru si sk sl sq sr "
    "sv sw ta te th tl tr uk ur uz vi zh-Hans zh-Hant"
)
_ONLY_TO_TRANSLATE = ("strategy", "glossary", "memory", "formality")


class ServedEngine(Engine):
    """An engine that can tell a wrong request from a failing model, before any call."""

    def validate(self, options: dict[str, Any]) -> None:
        try:
            make_job(self._services, build(Options, options), language(options["source"]))
        except SetupError as error:
            raise InputError(error.message, error.hint) from None

    def with_own_meter(self) -> Self:
        """Return an engine with the same models, cache and budget, and a meter for one job."""
        engine = copy(self)
        engine._services = copy(self._services)
        engine.meter = engine._services.meter = Meter()
        return engine

    @cached_property
    def pairs(self) -> dict[Language, list[Language]]:
        """The listed languages, each with those that it can be translated into."""
        listed = list(map(language, _LISTED.split()))
        pairs = {a: [b for b in listed if a != b and self._takes(a, b)] for a in listed}
        targets = {target for each in pairs.values() for target in each}
        return {source: each for source, each in pairs.items() if each or source in targets}

    @property
    def chat(self) -> bool:
        return self._services.translator.model.chat

    def _takes(self, source: Language, target: Language) -> bool:
        for model in self._services.translator.models:
            try:
                model.admit(source, target, "translate")
            except SetupError:
                continue
            return True
        return False


class Service:
    def __init__(self, config: Config, notify: Callable[[str], None]) -> None:
        self.config, self.notify = config, notify
        self.admission = Admission(config.max_queue, config.rate_limit)
        self.characters = 0
        """Translated for DeepL's and LibreTranslate's clients since the start."""
        self.closing: Callable[[], bool] = lambda: False
        self._taken_for: dict[str, Language] = {}
        """The language that a glossary or memory which names none was first used for."""
        self._by_setup: dict[Setup, ServedEngine] = {}
        self._engines = {model: self.engine_with(config.setup_of(model)) for model in config.models}

    def engine_with(self, setup: Setup) -> ServedEngine:
        if setup not in self._by_setup:
            self._by_setup[setup] = ServedEngine(setup=setup, notify=self.notify)
        return self._by_setup[setup]

    def engine(self, model: str | None = None) -> ServedEngine:
        if model is not None and model not in self._engines:
            raise InputError(
                f"The model {model[:60]!r} is not offered here.",
                hint=f"Choose from: {', '.join(self._engines)}.",
            )
        return self._engines[model or self.config.models[0]]

    def validate(self) -> None:
        """Find the operator's own mistakes at the start, so that no client is blamed for them."""
        options = dict(self.config.options)
        for name in ("glossary", "memory"):
            if name in options and not Path(options[name]).exists():
                self.notify(f"There is no {options.pop(name)} yet. A review will create it.")
        for source, targets in self.engine().pairs.items():
            if targets:
                with suppress(NoEntries):
                    self.engine().validate(options | {"source": source.tag, "to": targets[0].tag})
                return

    def authorize(self, request: Request, key: str | None = None) -> None:
        """Refuse a request without the server's key. `key` is one that was sent as a field."""
        given = key or request.headers.get("authorization", "").partition(" ")[2].strip()
        wanted = self.config.api_key
        if wanted and not secrets.compare_digest(given.encode(errors="replace"), wanted.encode()):
            raise Refusal(401, "The API key is missing or wrong.", "Use the server's key.")

    async def options(
        self,
        engine: ServedEngine,
        asked: dict[str, Any],
        texts: Sequence[Masked],
        terms: Sequence[Term] = (),
    ) -> dict[str, Any]:
        """Return a request's validated options for work on `texts`, laid over the operator's."""
        options = self.with_defaults(asked)
        chosen = build(Options, options)
        source = source_language(chosen, texts)
        options["source"] = source.tag
        if chosen.translates:
            options |= await self.terms(source, language(options["to"]), terms)
        engine.validate(options)
        return options

    def with_defaults(self, asked: dict[str, Any]) -> dict[str, Any]:
        """Return the request's options over the operator's. The instructions of both are joined."""
        standing = self.config.options
        if "task" in asked:
            standing = {n: v for n, v in standing.items() if n not in _ONLY_TO_TRANSLATE}
        both = (each.get("instructions") for each in (standing, asked))
        return standing | asked | {"instructions": " ".join(filter(None, both))}

    async def terms(
        self, source: Language, target: Language, added: Sequence[Term] = ()
    ) -> dict[str, Any]:
        """The glossary and the memory for new work. `added` terms win over the operator's."""
        found = await self.own_terms(source, target)
        for name, loaded in found.items():
            if loaded:
                await self._keep_to_one_language(name, source, target)
        if added:
            own = found["glossary"].terms if found["glossary"] else ()
            found["glossary"] = Glossary((*own, *added), source)
        return found

    async def own_terms(self, source: Language, target: Language) -> dict[str, Any]:
        """The operator's glossary and memory for a pair, or None for one that lacks the pair."""
        return {
            "glossary": await self._load_terms(Glossary, "glossary", source, target),
            "memory": await self._load_terms(Memory, "memory", source, target),
        }

    async def aclose(self) -> None:
        await self.admission.aclose()
        for engine in self._by_setup.values():
            await engine.aclose()

    async def _keep_to_one_language(self, name: str, source: Language, target: Language) -> None:
        path = Path(self.config.options[name])
        changed = path.stat().st_mtime_ns
        unnamed = await asyncio.to_thread(_load, find_unnamed_pair, path, changed, (source, target))
        if unnamed and (first := self._taken_for.setdefault(name, target)) != target:
            raise InputError(
                f"The server's {name} does not say which language its translations are in, and "
                f"is in use for {first.name}.",
                hint=f"{how_to_name(path, source, first)}.",
            )

    async def _load_terms(
        self, kind: type[_Terms], name: str, source: Language, target: Language
    ) -> _Terms | None:
        path = self.config.options.get(name)
        if not (path and Path(path).exists()):  # Reviews create these files.
            return None
        load = partial(_load, kind.load, Path(path), Path(path).stat().st_mtime_ns, source, target)
        try:
            found: _Terms | None = await asyncio.to_thread(load)
        except InputError as error:
            self.notify(str(error))
            raise SetupError(f"The server's {name} cannot be read.", "See its log.") from None
        return found


@lru_cache(32)
def _load(load: Callable[..., Any], path: Path, changed: int, *languages: Hashable) -> Any:
    """Return what `load` reads for a pair, or None without entries. `changed` keys the cache."""
    try:
        return load(path, *languages)
    except NoEntries:
        return None


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
