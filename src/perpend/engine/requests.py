"""Builds and sends the requests of one segment, and counts what they cost."""

from typing import Any

from perpend.calls.packing import Pack
from perpend.engine.job import Item, Job
from perpend.models.base import Overflow, Reply, Request, estimate_tokens
from perpend.prompts.render import Messages
from perpend.types import Segment, Usage

_TOKENS_PER_TURN = 4
# Tokenizers spend least on Latin script, and most on scripts that they rarely saw.
_GROWTH = {"Latn": 2, "Hans": 3, "Hant": 3, "Jpan": 3, "Kore": 3, "Cyrl": 3}
_OTHER_GROWTH = 6


def growth(job: Job) -> int:
    """How many times the source's estimated tokens a reply may take."""
    return _GROWTH.get(job.target.script, _OTHER_GROWTH)


def reply_cap(job: Job, text: str) -> int:
    """Room for any honest answer, and an end to a loop."""
    size = estimate_tokens(text)
    summary = min(size // 2 + 64, 512, (job.context or 2048) // 4)
    return summary if job.task.whole else growth(job) * size + 48


def fits(job: Job, request: Request) -> bool:
    """A model that reads no prompt takes a long text sentence by sentence."""
    model = job.services.gateway(request.purpose).model
    context = job.services.setup.context_size or model.context
    turns = (estimate_tokens(turn["content"]) + _TOKENS_PER_TURN for turn in request.messages)
    return not (context and model.chat) or sum(turns) + request.max_tokens <= context


class Requests:
    """`sent` is the item's segment as the model gets it."""

    def __init__(self, job: Job, item: Item, sent: Segment) -> None:
        self._job, self._item, self._sent = job, item, sent
        self.usage = self.reused = Usage()
        self.reply_cap = reply_cap(job, sent.text)

    def make(self, purpose: str, messages: Messages, **fields: Any) -> Request:
        job = self._job
        usual: dict[str, Any] = {
            "segment": self._sent,
            "source": job.source,
            "target": job.target,
            "max_tokens": self.reply_cap,
            "task": job.task.name,
            "instruction": "" if job.task.translates else job.prompts.words["instruction"],
        }
        return Request(purpose, messages=messages, **usual | fields)

    async def send(self, request: Request, pack: Pack[tuple[Item, Request]] | None = None) -> Reply:
        """With `pack`, it may share a call with the same request for its passage's other items."""
        job, item = self._job, self._item
        if not fits(job, request):
            raise Overflow("The prompt and its reply do not fit the model's context.")
        if pack and not item.fresh:
            packer = job.mining if request.purpose.startswith("mine:") else job.drafts
            reply = await packer.ask(request, pack, (item, request))
        else:
            reply = await job.services.gateway(request.purpose).ask(request, fresh=item.fresh)
        if reply.cached:
            self.reused += reply.usage
        else:
            self.usage += reply.usage
        return reply
