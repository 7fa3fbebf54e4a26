"""The DeepL API: text, languages and usage."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, BeforeValidator, Field

from perpend.errors import InputError
from perpend.languages import Language, language
from perpend.server import glossaries
from perpend.server.compatible import Fields, translate_texts
from perpend.server.fragments import Fragment, Tags, read_html, read_text, read_xml
from perpend.server.schemas import Text, Texts
from perpend.server.service import Served
from perpend.types import Term

router = APIRouter(include_in_schema=False)

_NO_LIMIT = 10**12
_FORMALITY = {
    "more": "formal",
    "prefer_more": "formal",
    "less": "informal",
    "prefer_less": "informal",
}
_TARGET_CODES = {
    "en": ("en-US", "en-GB"),
    "pt": ("pt-PT",),
    "zh-Hans": ("zh", "zh-Hans"),
}

_Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_Names = Annotated[
    list[str],
    BeforeValidator(lambda names: names.replace(",", " ").split() if type(names) is str else names),
    Field(max_length=200),
]


class _Translate(BaseModel):
    """Fields that change nothing here, such as `split_sentences`, are passed over."""

    text: Annotated[Texts, _Listed]
    target_lang: str
    source_lang: str = ""
    context: Text = ""
    formality: Literal["", "default", "more", "less", "prefer_more", "prefer_less"] = ""
    custom_instructions: Annotated[list[Text], _Listed] = []
    glossary_id: str = ""
    glossary_ids: _Names = []
    tag_handling: Literal["", "xml", "html"] = ""
    ignore_tags: _Names = []
    splitting_tags: _Names = []
    non_splitting_tags: _Names = []

    def reader(self, target: Language) -> Callable[[str], Fragment]:
        if self.tag_handling == "xml":
            tags = Tags(self.ignore_tags, self.splitting_tags, self.non_splitting_tags)
            return partial(read_xml, tags=tags)
        if self.tag_handling == "html":
            return partial(read_html, target=target, ignored=self.ignore_tags)
        return read_text

    def terms(self, target: Language) -> list[Term]:
        ids = list(filter(None, (self.glossary_id, *self.glossary_ids)))
        if ids and not self.source_lang:
            raise InputError("A glossary needs source_lang.", "Give both.")
        return [t for id in ids for t in glossaries.load(id).terms(self.source_lang, target.tag)]


@router.api_route("/v2/translate", methods=["GET", "POST"])
async def translate(request: Request, fields: Fields, service: Served) -> dict[str, Any]:
    asked = _Translate.model_validate(fields)
    target = language(asked.target_lang)
    options = {
        "to": target.tag,
        "source": "" if asked.source_lang.lower() == "auto" else asked.source_lang,
        "formality": _FORMALITY.get(asked.formality),
        "instructions": " ".join(asked.custom_instructions),
    }
    terms, read = asked.terms(target), asked.reader(target)
    work = partial(
        translate_texts, service, asked.text, read, options, terms=terms, context=asked.context
    )
    done = await service.admission.run_once(request, (asked, terms), work)
    return {
        "translations": [
            {
                "text": each.text,
                "detected_source_language": each.source.code.upper(),
                "billed_characters": len(text),
            }
            for text, each in zip(asked.text, done, strict=True)
        ]
    }


@router.api_route("/v2/languages", methods=["GET", "POST"])
async def languages(fields: Fields, service: Served) -> list[dict[str, Any]]:
    engine = service.engine()
    if fields.get("type") != "target":
        codes = dict.fromkeys(source.code for source, targets in engine.pairs.items() if targets)
        return [{"language": code.upper(), "name": _name(code)} for code in codes]
    targets = sorted({target.tag for each in engine.pairs.values() for target in each})
    return [
        {"language": tag.upper(), "name": _name(tag), "supports_formality": engine.chat}
        for target in targets
        for tag in _TARGET_CODES.get(target, (target,))
    ]


@router.get("/v3/languages")
async def languages_of_resource(fields: Fields, service: Served) -> list[dict[str, Any]]:
    """Other resources, such as `write`, are not offered in any language."""
    if fields.get("resource", "translate_text") not in ("translate_text", "glossary"):
        return []
    engine = service.engine()
    sources = {source.code for source, targets in engine.pairs.items() if targets}
    own = {target.tag for each in engine.pairs.values() for target in each}
    targets = {tag for each in own for tag in (each, *_TARGET_CODES.get(each, ()))}
    offered = ("glossary", "formality") if engine.chat else ("glossary",)
    features = {name: {"status": "stable"} for name in offered}
    return [
        {
            "lang": tag,
            "name": _name(tag),
            "usable_as_source": tag in sources,
            "usable_as_target": tag in targets,
            "features": features,
        }
        for tag in sorted(sources | targets)
    ]


@router.api_route("/v2/usage", methods=["GET", "POST"])
async def usage(_: Fields, service: Served) -> dict[str, int]:
    return {"character_count": service.characters, "character_limit": _NO_LIMIT}


@router.get("/v2/glossary-language-pairs")
async def glossary_pairs(_: Fields, service: Served) -> dict[str, Any]:
    pairs = {(a.code, b.code) for a, each in service.engine().pairs.items() for b in each}
    listed = [{"source_lang": a, "target_lang": b} for a, b in sorted(pairs) if a != b]
    return {"supported_languages": listed}


def _name(tag: str) -> str:
    return "Chinese" if tag == "zh" else language(tag).name
