"""A job: options resolved against the models, ready to work on segments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from perpend import plugins
from perpend.engine.packing import Packer
from perpend.engine.services import Services
from perpend.errors import InputError, SetupError
from perpend.languages import Language, language
from perpend.models.base import Model
from perpend.prompts.render import Prompts
from perpend.prompts.shots import Shot, built_in_shots
from perpend.prompts.task import load_task
from perpend.quality.checker import Checker
from perpend.resolving import load_examples, load_glossary, target_language
from perpend.settings import Options
from perpend.strategies.base import Strategy
from perpend.terms.glossary import Glossary
from perpend.types import Knowledge, Result, Segment

if TYPE_CHECKING:
    from perpend.terms.memory import Memory

_PACK = 10
_DTG_SHOTS = 5


@dataclass(frozen=True, slots=True)
class Item:
    """A segment, and what its document and its user add to it."""

    segment: Segment
    before: str = ""
    after: str = ""
    draft: str | None = None
    reference: str | None = None
    accepted: frozenset[str] = frozenset()
    """Checks whose findings a person has accepted here."""
    kept: Result | None = None
    """What the output already holds. It costs no call, and is context for its neighbours."""


def make_job(services: Services, options: Options, source: Language, kind: str = "lines") -> "Job":
    return Job(services, options, source, kind)


class Job:
    """Anything wrong with the options is raised here, before a call is paid for."""

    def __init__(
        self, services: Services, options: Options, source: Language, kind: str = "lines"
    ) -> None:
        self.services, self.options, self.kind = services, options, kind
        self.task = load_task(options.task, options.style)
        self.source = source
        self.target = target_language(options) or source
        self.model = self._first_model()
        self.plain = options.faithful or self.model.recorded
        """Nothing is added to the papers' prompts, and nothing is asked twice."""
        self.context = services.setup.context_size or self.model.context
        self.prompts = Prompts(self.task, self.source, self.target, options.style)
        self.strategy = self._strategy()
        self.selector = services.selector(options.select)
        if self.selector.needs_judge:
            self._require(("judge",), "--select judge")
        self.checker = Checker(self.task.checks, (*options.skip_checks, *self.model.skipped_checks))
        self.glossary = load_glossary(options, self.source, self.target)
        self.memory = self._memory()
        self.shots = self._shots()
        short_texts = self.model.packs and kind in ("catalog", "subtitles")
        self.pack = options.pack or (_PACK if short_texts else 1)
        if self.plain or not (self.task.translates and self.model.chat and self.follows("pack")):
            self.pack = 1
        self.packer = Packer(services, self.prompts, self.pack) if self.pack > 1 else None
        self.adopt(Knowledge())

    def adopt(self, survey: Knowledge) -> None:
        """Take on the topics and terms that were mined from the whole document."""
        self.survey = survey
        self.document_terms = Glossary(survey.keywords, self.source)

    def follows(self, purpose: str) -> bool:
        return any(model.follows(purpose) for model in self.services.gateway(purpose).models)

    def items(self, segments: Sequence[Segment]) -> list[Item]:
        """Each segment with as much of its neighbours as its kind of file calls for."""
        reach = self.options.neighbours
        if reach is None:
            reach = {"document": 1, "subtitles": 2}.get(self.kind, 0)
        if not reach or self.plain or not self.model.chat:
            return [Item(segment) for segment in segments]
        texts = [" ".join(segment.prose.split()) for segment in segments]
        most = 150 * reach
        return [
            Item(
                segment,
                " ".join(texts[max(0, at - reach) : at])[-most:],
                " ".join(texts[at + 1 : at + 1 + reach])[:most],
            )
            for at, segment in enumerate(segments)
        ]

    @cached_property
    def dtg_shots(self) -> tuple[Shot, ...]:
        """The user's examples, or else the built-in ones."""
        if self.options.examples is not None:
            return self.shots
        return self._first(self._built_in(), _DTG_SHOTS)

    def _first_model(self) -> Model:
        """The first model of the chain that takes this pair and task."""
        refusals = []
        for model in self.services.translator.models:
            try:
                model.admit(self.source, self.target, self.task.name)
            except SetupError as refusal:
                refusals.append(refusal)
            else:
                return model
        raise refusals[0]

    def _strategy(self) -> Strategy:
        chosen = self.options.strategy or "auto"
        if callable(chosen):
            strategy, name = chosen, getattr(chosen, "__name__", "this strategy")
        else:
            name = chosen.strip().lower().replace("+", "-plus")
            if name == "auto" and self.options.faithful:
                raise InputError(
                    "--faithful follows a paper's method, and auto is not one.",
                    hint="Name it, such as --strategy maps or --strategy dtg.",
                )
            if name == "auto" and not self.task.translates:
                name = "dtg" if self.follows("dtg") else "direct"
            strategy = plugins.load("strategies", name)
        needs = getattr(strategy, "needs", ())
        if not self.task.translates and any(need.startswith("mine:") for need in needs):
            raise InputError(
                f"The strategy {name} only translates.", "Use direct, dtg, refine or rerank."
            )
        self._require(needs, f"the strategy {name}")
        self.strategy_name = name
        return strategy

    def _require(self, purposes: Iterable[str], what: str) -> None:
        for purpose in purposes:
            if not self.follows(purpose):
                raise SetupError(
                    f"{self.services.gateway(purpose).model.name} cannot follow {what}.",
                    hint="Use a chat model, such as --model default, or another method: "
                    "direct and rerank work with every model, and maps with any able --miner.",
                )

    def _memory(self) -> "Memory | None":
        if not isinstance(self.options.memory, str | Path):
            return self.options.memory
        from perpend.terms.memory import Memory

        return Memory.load(Path(self.options.memory), self.source, self.target)

    def _shots(self) -> tuple[Shot, ...]:
        """What a plain draft is shown: nothing, unless the user gives examples or a count."""
        given = self.options.examples
        if given is None:
            return self._first(self._built_in(), 0)
        if isinstance(given, str | Path):
            given = load_examples(Path(given), self.source, self.options.style)
        return self._first([Shot(self.source, self.target, each) for each in given], _DTG_SHOTS)

    def _built_in(self) -> list[Shot]:
        if not self.task.translates:
            written_in = self.source if self.task.name.startswith("custom:") else language("en")
            return [Shot(written_in, written_in, each) for each in self.task.examples]
        shots = built_in_shots(self.source, self.target)
        related = (Shot(s.source, s.target, e) for s in shots if (e := s.knowledge.demonstration))
        return [*shots, *related]

    def _first(self, shots: list[Shot], usual: int) -> tuple[Shot, ...]:
        count = self.options.shots
        if count is not None and count > len(shots):
            raise InputError(
                f"{count} shots were asked for, and there are {len(shots)} examples.",
                hint="Give more with --examples FILE, or lower --shots.",
            )
        return tuple(shots[: usual if count is None else count])
