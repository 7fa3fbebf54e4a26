"""Runs one system on one sample with a real chat model, and keeps the outcome in build/chat.

Replies are cached there too, so a run resumes. Delete the folder after a change to the prompts.
MODEL and BASE_URL name another model than smollm3, OUTPUT another folder, and LINES the most
segments of each sample.
"""

import json
import os
import re
import time
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from benchmarks import samples
from perpend.cli.messages import say
from perpend.engine.job import Item, make_job
from perpend.engine.pipeline import results
from perpend.engine.services import Services
from perpend.engine.survey import with_brief
from perpend.evaluation.metrics import score
from perpend.languages import language
from perpend.models.base import Request, estimate_tokens
from perpend.quality.checks.subtitles import CUE_CHECKS
from perpend.settings import Options, Setup
from perpend.types import Segment

MODEL = os.environ.get("MODEL", "smollm3")
OUTPUT = Path(os.environ.get("OUTPUT", Path(__file__).resolve().parents[1] / "build" / "chat"))
LINES = int(os.environ.get("LINES", 1000))
ENGLISH = language("en")
BARE = (
    "Translate the following numbered lines from English into {}. Keep the numbering and any "
    "placeholders. Reply with the translation only.\n\n{}"
)


@dataclass
class Outcome:
    texts: list[str]
    tokens: int
    seconds: float
    cpu_seconds: float
    details: list


@asynccontextmanager
async def loaded():
    """The services, with the model loaded, since that is not what is measured."""
    os.environ["PERPEND_HOME"] = str(OUTPUT / "home")
    url = os.environ.get("BASE_URL")
    services = Services(Setup(model=MODEL, base_url=url, timeout=3600, concurrency=url and 64), say)
    try:
        if not url:
            await services.translator.model.complete(request("Hello.", ENGLISH, 1))
        yield services
    finally:
        await services.aclose()


def shortened(sample):
    units = [unit for unit in sample.units if unit[0].stop <= LINES] or sample.units[:1]
    return replace(sample, segments=sample.segments[: units[-1][0].stop], units=units)


def held_out():
    return [shortened(each) for each in samples.held_out()]


def _path(sample, system):
    return OUTPUT / f"{sample.name}.{len(sample.segments)}.{system}.json"


def stored(sample, system):
    path = _path(sample, system)
    return Outcome(**json.loads(path.read_bytes())) if path.exists() else None


async def run(services, sample, system):
    """A system that finds `direct`'s drafts in the cache is charged what they cost `direct`."""
    if known := stored(sample, system):
        return known
    before, start, cpu = services.budget.spent, time.perf_counter(), time.process_time()
    if system == "bare":
        texts, details = await _bare(services, sample)
    else:
        texts, details = await _ours(services, sample, system)
    tokens = services.budget.spent.tokens - before.tokens
    costs = tokens, time.perf_counter() - start, time.process_time() - cpu
    if system != "bare" and (direct := stored(sample, "direct")):
        share = _shared(details, direct.details)
        theirs = direct.tokens, direct.seconds, direct.cpu_seconds
        costs = (own + share * other for own, other in zip(costs, theirs, strict=True))
    tokens, seconds, cpu_seconds = costs
    outcome = Outcome(texts, round(tokens), round(seconds, 3), round(cpu_seconds, 3), details)
    path = _path(sample, system)
    path.write_text(json.dumps(asdict(outcome), ensure_ascii=False, indent=1), "utf-8")
    say(f"{sample.name}, {system}: {outcome.tokens:,} tokens, {outcome.cpu_seconds} s of CPU")
    return outcome


def chrf(some, system):
    """Of all the samples as one corpus."""
    texts = [text for each in some for text in each.scored(stored(each, system).texts)]
    return score(texts, [[text] for each in some for text in each.references], "chrf")


def gain(ours, baseline):
    gap = ours.interval(baseline)
    return f"{gap.difference:+.1f} [{gap.low:.1f}, {gap.high:.1f}]"


def ratio(some, system, baseline, what):
    ours, theirs = (
        sum(getattr(stored(each, name), what) for each in some) for name in (system, baseline)
    )
    return f"{ours / theirs:.2f}×"


async def _ours(services, sample, strategy):
    """A failed segment is scored as empty. Cues are not condensed, as the references are not."""
    chosen = Options(to=sample.to, strategy=strategy, skip_checks=CUE_CHECKS)
    items = [Item(each) for each in sample.segments]
    job = await with_brief(make_job(services, chosen, ENGLISH, sample.kind), items)
    done = [result async for result in results(job, items)]
    return [each.text for each in done], [each.as_dict() for each in done]


def _shared(ours, direct):
    """The share of `direct`'s tokens that was spent on segments where `ours` reused a reply."""
    paid = [each["usage"]["input_tokens"] for each in direct]
    reused = (own["reused"]["input_tokens"] for own in ours)
    return sum(map(min, paid, reused)) / sum(paid)


async def _bare(services, sample):
    """One request with the whole text, read back by its numbers as a person would paste it."""
    lines = (f"{n}. " + s.shown.replace("\n", "\\n") for n, s in enumerate(sample.segments, 1))
    target = language(sample.to)
    prompt = BARE.format(target.name, "\n".join(lines))
    asked = request(prompt, target, 2 * estimate_tokens(prompt))
    reply = await services.translator.ask(asked, fresh=True)
    found = dict(re.findall(r"(?m)^\s*(\d+)\. *(.*)", reply.text))
    texts = [found.get(str(at + 1), "") for at in range(len(sample.segments))]
    return [text.strip().replace("\\n", "\n") for text in texts], [reply.text]


def request(prompt, target, cap):
    messages = ({"role": "user", "content": prompt},)
    return Request("draft", Segment(prompt), ENGLISH, target, messages, cap)
