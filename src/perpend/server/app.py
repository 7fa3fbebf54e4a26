"""Puts the routes and the page together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from perpend.errors import InputError
from perpend.prompts.task import load_task, task_names
from perpend.server import (
    deepl,
    files,
    glossaries,
    libre,
    pictures,
    reviewing,
    schemas,
    sheets,
    terms,
    texts,
)
from perpend.server.guard import Guard
from perpend.server.jobs import Jobs
from perpend.server.opened import Reviews, of_file, of_job
from perpend.server.refusals import handle_errors
from perpend.server.reviewing import describe_language
from perpend.server.service import Served, Service
from perpend.system import plugins

_VERSION = version("perpend")
_STATIC = Path(__file__).with_name("static")
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Problem, "description": "The request is wrong, or over a limit."},
    "5XX": {"model": schemas.Problem, "description": "The model cannot be used now."},
}


def create_app(service: Service, reviews: Reviews | None = None) -> FastAPI:
    """Return the app with every API and the page, or with `reviews`, only the page on those."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if reviews is None:
            app.state.jobs = Jobs(service)
            await app.state.jobs.start()
        yield
        await service.admission.aclose()
        if reviews is None:
            await app.state.jobs.aclose()

    # The usual documentation pages load their scripts from other sites.
    app = FastAPI(
        title="perpend", version=_VERSION, lifespan=lifespan, docs_url=None, redoc_url=None
    )
    app.state.service, app.state.reviews = service, reviews
    app.add_middleware(Guard, config=service.config)
    handle_errors(app, service.notify)

    keyed = [Depends(HTTPBearer(auto_error=False)), Depends(_authorize)]
    api = APIRouter(prefix="/api", dependencies=keyed, responses=_PROBLEMS)
    api.get("/info", response_model=schemas.Info)(info)
    review = APIRouter()
    for router in (reviewing.router, terms.router, pictures.router):
        review.include_router(router)
    if reviews:
        api.get("/review/files", response_model=sheets.Files)(reviewing.list_files)
        opened = [Depends(of_file)]
        api.include_router(review, prefix="/review", dependencies=opened)
    else:
        api.include_router(texts.router)
        api.include_router(files.router)
        opened = [Depends(of_job, scope="function")]
        api.include_router(review, prefix="/jobs/{id}", dependencies=opened)
        for router in (libre.router, deepl.router, glossaries.router):
            app.include_router(router)
    app.include_router(api)
    app.get("/health")(health)
    app.get("/", include_in_schema=False)(page)
    # Windows can have `.js` registered as plain text, which browsers refuse as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


async def _authorize(request: Request, service: Served) -> None:
    service.authorize(request)


async def page() -> FileResponse:
    return FileResponse(_STATIC / "index.html")


async def health() -> dict[str, str]:
    """Needs no key, and calls no model."""
    return {"status": "ok"}


async def info(request: Request, service: Served) -> Any:
    """What this server offers."""
    config = service.config
    pairs = [each for model in config.models for each in service.engine(model).pairs.items()]
    sources = {source for source, targets in pairs if targets}
    targets = {target for _, each in pairs for target in each}
    formats: dict[str, list[str]] = {}
    for format in (plugins.load("formats", name) for name in plugins.names("formats")):
        if format.suffixes:
            formats[format.kind] = sorted({*formats.get(format.kind, ()), *format.suffixes})
    return {
        "version": _VERSION,
        "reviewing": request.app.state.reviews is not None,
        "models": config.models,
        "effort": config.options.get("effort", "medium"),
        "sources": [describe_language(each) for each in sorted(sources, key=lambda one: one.name)],
        "targets": [describe_language(each) for each in sorted(targets, key=lambda one: one.name)],
        "suffixes": sorted({suffix for suffixes in formats.values() for suffix in suffixes}),
        "formats": formats,
        "tasks": [{"name": n, "styled": _needs_style(n)} for n in task_names() if n != "translate"],
        "chat": [model for model in config.models if service.engine(model).chat],
        "max_upload": config.max_upload,
    }


def _needs_style(task: str) -> bool:
    try:
        load_task(task, "")
    except InputError:
        return True
    return False
