"""A strategy of your own: a function of one segment, and its view of the passage's run."""

from asyncio import gather
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from perpend.errors import SetupError
from perpend.prompts.shots import Shot
from perpend.strategies.again import ask_again, readdress
from perpend.strategies.dtg import deliberate
from perpend.strategies.needs import needs
from perpend.strategies.passage import ASPECTS, Aspect, Choice, Line, Method, Passage, PassageRun
from perpend.types import Candidate, Knowledge, Segment

__all__ = ["ASPECTS", "Aspect", "Choice", "Run", "Strategy", "needs"]


class Run:
    """One segment's access to the models. Cache, retries, budget and checks are behind it.

    A call that fails gives empty knowledge, or a candidate that is not `usable`.
    """

    def __init__(self, line: Line, run: PassageRun) -> None:
        self._line, self._run = line, run
        self.source, self.target = run.source, run.target
        self.effort = run.options.effort
        self.faithful = run.options.faithful
        """Make the paper's calls, all of them and no others."""
        self.given_draft = line.draft
        self.text = line.sent.text
        """The segment as a prompt should show it."""
        self.wording: Mapping[str, Any] = run.prompts.words
        """The task's `instruction`, `input`, `output` and `noun`, with the languages filled in."""
        self.chat = run.chat
        """The model reads prompts. Others translate, and know only `draft`, `sample` and `mine`."""
        self.follows, self.masked, self.explain = run.follows, line.masked, line.explain
        self.examples = partial(run.examples, line)
        self.estimates = partial(run.estimates, line)
        self.generate = partial(run.generate, line)

    def render(self, template: str, shot: Shot | None = None, **values: Any) -> str:
        """A built-in template, filled with the task's wording and the segment, or else a shot."""
        return self._run.prompts.render(template, shot or self.text, **values)

    def option(self, name: str) -> Any:
        """The value of one of the job's settings, such as `detection`."""
        return getattr(self._run.options, name)

    async def mine(self, aspect: Aspect | Literal["json"]) -> Knowledge:
        """Mine one aspect, or with `json` all three in one call."""
        return (await self._run.mine([self._line], aspect))[0]

    async def draft(
        self, origin: str = "baseline", knowledge: Knowledge = Knowledge()
    ) -> Candidate:
        """Draft at temperature 0. The origin of a MAPS draft is its aspect, or `three-in-one`."""
        return (await self._run.draft([self._line], origin, [knowledge]))[0]

    async def sample(self, number: int, knowledge: Knowledge = Knowledge()) -> Candidate:
        """Draft at temperature 0.3. Each number, from 1, is another sample."""
        return (await self._run.draft([self._line], f"sample{number}", [knowledge], number))[0]

    async def deliberate(self, flawed: str | None = None) -> Candidate:
        """DTG's exchange about `flawed`, or about the candidate that the options name."""
        return await deliberate(self._line, self._run, flawed)

    async def again(self, previous: Candidate) -> Candidate:
        """Show a draft and ask for a better one."""
        return await ask_again(self._line, self._run, previous.text)

    async def readdress(self, previous: Candidate) -> Candidate:
        """The same draft, put into the form of address that its file has."""
        return await readdress(self._line, self._run, previous)

    async def ask(self, prompt: str, origin: str = "custom") -> Candidate:
        """`generate`, with nothing but a prompt of your own."""
        return await self.generate("draft", prompt, origin=origin)

    async def select(
        self, candidates: Iterable[Candidate | None], usual: str = "default"
    ) -> Choice:
        """Pick with the user's selector, or if they named none, with `usual`. None is skipped."""
        return await self._run.select(self._line, candidates, usual)


Strategy = Callable[[Segment, Run], Awaitable[Choice]]
"""An entry point in `perpend.strategies`."""


def as_method(strategy: Strategy) -> Method:
    """The method that runs `strategy` on each line of a passage."""

    async def method(passage: Passage, run: PassageRun) -> Sequence[Choice]:
        choices = await gather(*(strategy(line.segment, Run(line, run)) for line in passage))
        if not all(isinstance(choice, Choice) for choice in choices):
            raise SetupError(
                f"The strategy {strategy_name(strategy)} did not return a Choice.",
                hint="End it with `return await run.select(drafts)` or "
                "`return Choice.only(draft)`.",
            )
        return choices

    return method


def strategy_name(strategy: object) -> str:
    return str(getattr(strategy, "__name__", "given")).replace("_", "-")
