"""What the DeepL and LibreTranslate routes share: loose fields in, finished texts out."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request

from perpend.errors import InputError
from perpend.languages import Language, language
from perpend.masks import Masked
from perpend.server.fragments import Fragment, with_note
from perpend.server.refusals import Refusal
from perpend.server.service import Served, Service
from perpend.settings.resolving import guess_language
from perpend.types import Result, Term

_TELLING = 60


async def _read_fields(request: Request, service: Served) -> dict[str, Any]:
    """The query with the body, which is JSON or a form. A repeated field becomes a list."""
    pairs: list[tuple[str, Any]] = request.query_params.multi_items()
    kind, sent = request.headers.get("content-type", "").lower(), {}
    if kind.startswith("multipart/"):
        async with request.form(max_files=0) as form:
            pairs += form.multi_items()
    elif (body := await request.body()).strip() and (
        "json" in kind or body.lstrip().startswith(b"{")
    ):
        sent = _json_object(body)
    else:
        pairs += parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name.removesuffix("[]"), []).append(value)
    fields = {name: each if len(each) > 1 else each[0] for name, each in lists.items()} | sent
    key = fields.pop("api_key", None) or fields.pop("auth_key", None)
    service.authorize(request, str(key) if key else None)
    return {name: value for name, value in fields.items() if value is not None}


Fields = Annotated[dict[str, Any], Depends(_read_fields)]
"""A request's fields, once its key has been accepted."""


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        sent = json.loads(body)
    except (ValueError, RecursionError):
        sent = None
    if not isinstance(sent, dict):
        raise InputError("The body is not a JSON object.", "Send one, or a form.")
    return sent


@dataclass(frozen=True)
class Translation:
    text: str
    source: Language
    alternatives: list[str]


async def translate_texts(
    service: Service,
    texts: Sequence[str],
    read: Callable[[str], Fragment],
    asked: dict[str, Any],
    *,
    terms: Sequence[Term] = (),
    context: str = "",
    alternatives: int = 0,
) -> list[Translation]:
    """Return each text's translation, or raise if any segment fails.

    These APIs cannot mark one text as failed.
    """
    engine = service.engine()
    asked = {name: value for name, value in asked.items() if value}
    fragments = await asyncio.to_thread(lambda: [read(text) for text in texts])
    by_source: dict[Language, list[int]] = {}
    for at, source in enumerate(await asyncio.to_thread(_detect_sources, fragments, asked)):
        by_source.setdefault(source, []).append(at)
    done: dict[int, Translation] = {}

    async def work(source: Language, places: list[int]) -> None:
        if source == language(asked["to"]):
            return done.update({at: Translation(texts[at], source, []) for at in places})
        segments = with_note([s for at in places for s in fragments[at].segments], context)
        options = await service.options(engine, asked | {"source": source.tag}, segments, terms)
        results = iter(await engine.translate_all(segments, **options))
        for at in places:
            own = list(islice(results, len(fragments[at].segments)))
            best, *others = _merge_versions(fragments[at], own, alternatives, at)
            done[at] = Translation(best, source, others)
        return None

    for source, places in by_source.items():
        await work(source, places)
    service.characters += sum(map(len, texts))
    return [done[at] for at in range(len(texts))]


def _detect_sources(fragments: Sequence[Fragment], asked: dict[str, Any]) -> list[Language]:
    """Return each text's language. One too short to tell gets that of all texts together."""
    if "source" in asked:
        return [language(asked["source"])] * len(fragments)
    target = language(asked["to"])
    whole = guess_language(chain.from_iterable(f.segments for f in fragments), target)
    return [
        guess_language(fragment.segments, target)
        if len(fragments) > 1 and sum(len(each.prose) for each in fragment.segments) >= _TELLING
        else whole
        for fragment in fragments
    ]


def _merge_versions(
    fragment: Fragment, results: Sequence[Result], others: int, at: int
) -> list[str]:
    """The best text, then up to `others` made of each segment's next best candidates."""
    ranked = [_rank_texts(result, at) for result in results]
    versions = (
        fragment.merge([texts[rank if rank < len(texts) else 0] for texts in ranked])
        for rank in range(min(others + 1, max(map(len, ranked), default=1)))
    )
    return list(dict.fromkeys(versions))


def _rank_texts(result: Result, at: int) -> list[Masked]:
    if result.masked is None:
        grave = [finding for finding in result.findings if finding.severity == "critical"]
        # Clients send a 5xx again, which helps only if the model did not answer.
        status = 502 if any(finding.check == "no-reply" for finding in grave) else 422
        why = " ".join(finding.message for finding in grave)
        raise Refusal(status, f"Text {at + 1} could not be translated. {why}")
    before, _, after = result.segment.text.partition(result.segment.text.strip() or " ")
    usable = sorted((c for c in result.candidates if c.usable), key=lambda c: -(c.score or 0))
    others = (Masked(before + c.masked.text + after, c.masked.masks) for c in usable)
    return list({text.shown: text for text in (result.masked, *others)}.values())
