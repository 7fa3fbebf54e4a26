"""Our own API for text."""

from typing import Any

from fastapi import APIRouter, Request

from perpend.formats.documents.lines import segment
from perpend.languages import language
from perpend.masks import protect
from perpend.server import schemas
from perpend.server.fragments import with_note
from perpend.server.service import Served, Service
from perpend.settings import Options
from perpend.settings.resolving import source_language

router = APIRouter(tags=["text"])


@router.post("/translate", response_model=schemas.Results)
async def translate(request: Request, asked: schemas.Translate, service: Served) -> Any:
    """Translate each text as one segment. Look at each result's `status`."""
    return await service.admission.run_once(request, asked, lambda: _run(service, asked))


@router.post("/rewrite", response_model=schemas.Results)
async def rewrite(request: Request, asked: schemas.Rewrite, service: Served) -> Any:
    """Summarize, simplify, restyle or paraphrase each text in its own language."""
    return await service.admission.run_once(request, asked, lambda: _run(service, asked))


@router.post("/check", response_model=schemas.Verdicts)
async def check(request: Request, asked: schemas.Check, service: Served) -> Any:
    """Check anyone's translations. No language model is called."""

    async def work() -> Any:
        options = Options(to=asked.to, source=asked.source)
        source = source_language(options, map(protect, asked.sources))
        terms = await service.terms(source, language(asked.to), [t.term for t in asked.glossary])
        verdicts = await service.engine().check(
            asked.sources,
            asked.texts,
            to=asked.to,
            source=source.tag,
            glossary=terms["glossary"],
            skip_checks=service.config.options.get("skip_checks", ()),
        )
        return {"results": [verdict.as_dict() for verdict in verdicts]}

    return await service.admission.run_once(request, asked, work)


async def _run(service: Service, asked: schemas.Translate | schemas.Rewrite) -> Any:
    engine = service.engine(asked.model)
    segments, terms = [segment(*each) for each in enumerate(asked.texts)], []
    if isinstance(asked, schemas.Translate):
        segments, terms = with_note(segments, asked.context), [t.term for t in asked.glossary]
    options = await service.options(engine, asked.options, segments, terms)
    results = await engine.translate_all(segments, **options)
    return {"source": options["source"], "results": [result.as_dict() for result in results]}
