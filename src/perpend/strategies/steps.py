"""The steps of built-in methods that every `Run` offers to other strategies."""

from perpend.strategies.again import ask_again
from perpend.strategies.base import Run
from perpend.strategies.dtg import deliberate
from perpend.types import Candidate


class Steps(Run):
    async def deliberate(self, flawed: str | None = None) -> Candidate:
        return await deliberate(self, flawed)

    async def again(self, previous: Candidate) -> Candidate:
        return await ask_again(self, previous.text)

    async def ask(self, prompt: str, origin: str = "custom") -> Candidate:
        return await self.generate("draft", prompt, origin=origin)
