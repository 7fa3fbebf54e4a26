"""A job: options resolved against the models, once and before any call is paid for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from perpend.engine.services import Services
from perpend.errors import InputError, SetupError
from perpend.languages import Language, language
from perpend.models.base import Model
from perpend.prompts.render import Prompts
from perpend.prompts.replies import unwrap
from perpend.prompts.shots import Shot, built_in_shots
from perpend.prompts.task import Task, load_task
from perpend.quality.checker import Checker
from perpend.quality.checks.subtitles import CUE_CHECKS
from perpend.quality.selector import Selector
from perpend.settings import Options
from perpend.settings.resolving import load_examples, load_glossary, target_language
from perpend.strategies.base import Strategy, as_method, strategy_name
from perpend.strategies.needs import Needs, needs_of
from perpend.strategies.passage import Method
from perpend.strategies.review import with_audit
from perpend.system import plugins
from perpend.terms.glossary import Glossary
from perpend.terms.learning import ProjectWords
from perpend.terms.memory import Memory
from perpend.types import Example, Knowledge, Result, Segment

_SMALL_PACK, _LARGE_PACK = 30, 100
_OWN_SHOTS = 5


@dataclass(frozen=True, slots=True)
class Item:
    """A segment, with what its user adds to it and what surrounds it."""

    segment: Segment
    draft: str | None = None
    reference: str | None = None
    accepted: frozenset[str] = frozenset()
    """Checks whose findings a person has accepted here."""
    kept: Result | None = None
    """What the output already holds. It costs no call, and is context for its neighbours."""
    earlier: Example | None = None
    """An older source of this segment and its translation, to show as an example."""

    cues: tuple["Item", ...] = ()
    """The cues that this sentence was joined from."""
    before: str = ""
    after: str = ""
    so_far: tuple[Example, ...] = ()
    """Its neighbours that the output already holds."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    services: Services
    options: Options
    kind: str
    task: Task
    source: Language
    target: Language
    model: Model
    prompts: Prompts
    strategy: str
    needs: Needs
    method: Method
    selector: Selector
    checker: Checker
    cue_checker: Checker
    """The checks of time and lines, which apply once a sentence is shared out over its cues."""
    shots: Sequence[Shot]
    """The user's examples, or else the built-in ones."""
    as_published: bool
    """A faithful run or a replay: each segment goes alone and as it is, and is asked for once."""
    clean: Callable[[str, str], str]
    """A reply, given its source, without the chatter and wrapping around it."""
    glossary: Glossary
    memory: Memory | None = None
    pack: int = 1
    """The most segments in a passage."""
    condenses: bool = False

    # What a whole file tells of itself: see `survey.with_brief`.
    survey: Knowledge = Knowledge()
    mined_terms: Glossary
    words: ProjectWords | None = None
    formality: str = ""

    old_examples: Memory | None = None
    """People's texts as release 0.2.0 showed them. Set only where its run may be resumed."""

    @property
    def context(self) -> int | None:
        return self.services.setup.context_size or self.model.context

    def follows(self, purpose: str) -> bool:
        return any(model.follows(purpose) for model in self.services.gateway(purpose).models)

    def examples(self, usual: int) -> Sequence[Shot]:
        own = self.options.examples is not None
        count = self.options.shots
        return self.shots[: count if count is not None else _OWN_SHOTS if own else usual]


def make_job(services: Services, options: Options, source: Language, kind: str = "lines") -> Job:
    task = load_task(options.task, options.style)
    target = target_language(options) or source
    model = _first_model(services, source, target, task)
    chatters = (model.chat or model.recorded) and not options.faithful
    checks = Checker(
        () if options.faithful else task.checks, (*options.skip_checks, *model.skipped_checks)
    ).ids
    strategy = _strategy(options.strategy or "auto")
    needs = needs_of(strategy)
    job = Job(
        services=services,
        options=options,
        kind=kind,
        task=task,
        source=source,
        target=target,
        model=model,
        prompts=Prompts(task, source, target, options.style),
        strategy=strategy_name(strategy),
        needs=needs,
        method=strategy if needs.takes_passage else as_method(strategy),
        selector=services.selector(options.select),
        checker=Checker(checks, skip=CUE_CHECKS),
        cue_checker=Checker(set(checks) & set(CUE_CHECKS)),
        shots=_shots(options, task, source, target),
        as_published=options.faithful or model.recorded,
        clean=partial(unwrap, target=target, keep_lines=task.whole) if chatters else _as_it_is,
        glossary=Glossary(()),
        mined_terms=Glossary(()),
    )
    _require_able(job)
    if job.as_published:
        return job
    memory = options.memory
    if isinstance(memory, str | Path):
        memory = services.memory(Path(memory), source, target)
    return replace(
        job,
        method=with_audit(job.method) if _wants_audit(job) else job.method,
        condenses=options.effort != "low" and job.follows("dtg") and job.follows("judge"),
        glossary=load_glossary(options, source, target),
        memory=memory,
        pack=_pack(job),
        formality=options.formality or "" if model.chat else "",
    )


def _wants_audit(job: Job) -> bool:
    """Whether results that their strategy did not review are read again, and flagged."""
    effort = job.options.effort
    declared = job.needs.verifies and job.task.translates and effort != "low"
    return job.task.keeps_meaning and (
        declared or effort == "high" or "meaning" in job.selector.names
    )


def _pack(job: Job) -> int:
    chain = job.services.translator.models
    if not (job.task.translates and all(each.chat and each.follows("pack") for each in chain)):
        return 1
    return job.options.pack or usual_pack(job.model)


def usual_pack(model: Model) -> int:
    if not model.packs:
        return 1
    return _SMALL_PACK if model.small else _LARGE_PACK


def _as_it_is(reply: str, source: str) -> str:
    return reply


def _first_model(services: Services, source: Language, target: Language, task: Task) -> Model:
    """The first model of the chain that takes this pair and task."""
    refusals = []
    for model in services.translator.models:
        try:
            model.admit(source, target, task.name)
        except SetupError as refusal:
            refusals.append(refusal)
            continue
        for lang in (source, target) if model.languages else ():
            if lang.code not in model.languages:
                listed = ", ".join(language(code).name for code in model.languages)
                services.notify(f"{model.name} is made for {listed}. Expect poor {lang.name}.")
        return model
    raise refusals[0]


def _strategy(chosen: str | Strategy) -> Any:
    if callable(chosen):
        return chosen
    if ".py" in chosen:
        return plugins.load_file(chosen)
    return plugins.load("strategies", chosen.replace("+", "-plus"))


def _require_able(job: Job) -> None:
    name, needs = job.strategy, job.needs.purposes
    if job.options.faithful and not job.needs.published:
        raise InputError(
            f"--faithful follows a paper's method, and {name} is not one.",
            hint="Name it, such as --strategy maps or --strategy dtg.",
        )
    if not job.task.translates and any(need.startswith("mine:") for need in needs):
        raise InputError(
            f"The strategy {name} only translates.", "Use direct, dtg, refine or rerank."
        )
    if "meaning" in job.selector.names and not job.task.keeps_meaning:
        raise InputError(
            f"The task {job.task.name} is free to change the meaning.", "Choose another --select."
        )
    _require(job, needs, f"the strategy {name}")
    _require(job, ["judge"] if job.selector.needs_judge else [], f"--select {job.selector.spec}")


def _require(job: Job, purposes: Iterable[str], what: str) -> None:
    for purpose in purposes:
        if not job.follows(purpose):
            raise SetupError(
                f"{job.services.gateway(purpose).model.name} cannot follow {what}.",
                hint="Use a chat model, such as --model default, or another method: "
                "direct and rerank work with every model, and maps with any able --miner.",
            )


def _shots(options: Options, task: Task, source: Language, target: Language) -> list[Shot]:
    given = options.examples
    if isinstance(given, str | Path):
        given = load_examples(Path(given), source, options.style)
    if given is not None:
        shots = [Shot(source, target, each) for each in given]
    elif task.translates:
        shots = list(built_in_shots(source, target))
        shots += [Shot(s.source, s.target, e) for s in shots if (e := s.knowledge.demonstration)]
    else:
        written_in = source if task.name.startswith("custom:") else language("en")
        shots = [Shot(written_in, written_in, each) for each in task.examples]
    if (options.shots or 0) > len(shots):
        raise InputError(
            f"{options.shots} shots were asked for, and there are {len(shots)} examples.",
            hint="Give more with --examples FILE, or lower --shots.",
        )
    return shots
