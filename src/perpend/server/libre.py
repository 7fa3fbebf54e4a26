"""The LibreTranslate API."""

import asyncio
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, BeforeValidator, Field

from perpend.languages import Language, language, language_odds
from perpend.masks import protect
from perpend.server.compatible import Fields, translate_texts
from perpend.server.fragments import read_html, read_text
from perpend.server.schemas import Text, Texts
from perpend.server.service import Served
from perpend.settings.resolving import guess_language

router = APIRouter(include_in_schema=False)

_OLD_CODES = {"zh": "zh-Hans", "zt": "zh-Hant", "pb": "pt-BR"}


class _Detect(BaseModel):
    q: Text


class _Translate(BaseModel):
    q: Annotated[Texts, BeforeValidator(lambda q: q if isinstance(q, list) else [q])]
    source: str = "auto"
    target: str
    format: Annotated[
        Literal["text", "html"], BeforeValidator(lambda name: str(name or "text").lower())
    ] = "text"
    alternatives: Annotated[int, BeforeValidator(lambda count: count or 0), Field(ge=0)] = 0


@router.post("/translate")
async def translate(request: Request, fields: Fields, service: Served) -> dict[str, Any]:
    asked = _Translate.model_validate(fields)
    target, detects = _language(asked.target), asked.source.lower() in ("auto", "")
    options = {"to": target.tag, "source": None if detects else _language(asked.source).tag}
    read = partial(read_html, target=target) if asked.format == "html" else read_text
    work = partial(
        translate_texts, service, asked.q, read, options, alternatives=asked.alternatives
    )
    done = await service.admission.run_once(request, asked, work)
    reply: dict[str, list[Any]] = {"translatedText": [each.text for each in done]}
    if detects:
        reply["detectedLanguage"] = await asyncio.to_thread(
            lambda: [
                _describe_detection(q, each.source) for q, each in zip(asked.q, done, strict=True)
            ]
        )
    if asked.alternatives:
        reply["alternatives"] = [each.alternatives for each in done]
    return reply if isinstance(fields["q"], list) else {n: v[0] for n, v in reply.items()}


@router.post("/detect")
async def detect(fields: Fields, service: Served) -> list[dict[str, Any]]:
    text = _Detect.model_validate(fields).q[:4000]
    service.admission.admit()
    return [_describe_detection(text, guess_language([protect(text)]))]


@router.api_route("/languages", methods=["GET", "POST"])
async def languages(service: Served) -> list[dict[str, Any]]:
    """Clients ask for this without their key."""
    return [
        {"code": source.tag, "name": source.name, "targets": [target.tag for target in targets]}
        for source, targets in service.engine().pairs.items()
    ]


def _language(code: str) -> Language:
    return language(_OLD_CODES.get(code.lower(), code))


def _describe_detection(text: str, found: Language) -> dict[str, Any]:
    confidence = 100 * language_odds(text[:4000]).get(found.code, 0.0)
    return {"language": _OLD_CODES.get(found.tag, found.tag), "confidence": round(confidence, 1)}
