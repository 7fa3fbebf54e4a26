"""A quick trial of what a model can do."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from perpend.api.engine import Engine
from perpend.errors import SetupError
from perpend.languages import language
from perpend.prompts.render import knowledge_lines
from perpend.prompts.shots import sentences
from perpend.types import Result

# Model-written, and not among the few-shot examples.
_ENGLISH = (
    "The museum is closed on Mondays, but the garden stays open.",
    "Please save your work before you turn off the computer.",
    "She bought three apples and a loaf of bread at the market.",
)


@dataclass(frozen=True)
class Skill:
    name: str
    passed: bool
    summary: str
    samples: tuple[str, ...] = ()


async def trial(engine: Engine, source: str, to: str) -> AsyncIterator[Skill]:
    """The checks judge each reply, so a pass shows the right form rather than good quality."""
    texts = _ENGLISH if language(source).code == "en" else sentences(language(source))[5:8]
    tests: dict[str, tuple[str, Callable[[Result], bool], Callable[[Result], str]]] = {
        "Translates": ("direct", _sound, _outcome),
        "Mines": ("maps", lambda r: len(knowledge_lines(r.knowledge)) > 1, _mined_keywords),
        "Follows DTG": ("dtg", lambda r: _sound(r) and bool(r.error_type), _outcome),
    }
    for name, (strategy, passes, show) in tests.items():
        try:
            results = await engine.translate_all(texts, source=source, to=to, strategy=strategy)
        except SetupError as error:
            if strategy == "direct":
                raise
            yield Skill(name, False, error.message.rstrip("."))
            continue
        good = sum(map(passes, results))
        yield Skill(
            name, good > len(texts) / 2, f"{good} of {len(texts)}", tuple(map(show, results))
        )


def _sound(result: Result) -> bool:
    return result.status == "ok" and result.origin != "repair"


def _outcome(result: Result) -> str:
    first = result.candidates[0]
    notes = [first.error_type, *(finding.check for finding in first.findings)]
    return f"{result.source} → {first.text[:150]}" + "".join(f" [{n}]" for n in notes if n)


def _mined_keywords(result: Result) -> str:
    return " | ".join(knowledge_lines(result.knowledge).values()).replace("\t", " → ") or "nothing"
