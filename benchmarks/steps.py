"""What mends a draft whose meaning is doubted: `python -m benchmarks.steps`.

Of 60 drafts it takes the quarter that the meaning check doubts most, and tries each step on them.
Plain sampling is the rival at the same cost. Needs ../shared/data.
"""

import asyncio
import json

from benchmarks import chat, samples
from perpend.engine.job import Item, make_job
from perpend.engine.meaning import DOUBTED_BELOW, MeaningCheck
from perpend.engine.pipeline import results
from perpend.evaluation.metrics import score
from perpend.languages import language
from perpend.settings import Options
from perpend.strategies.base import Choice

LINES = 15
GERMAN = language("de")
FUSE = (
    "English: {}\nGerman drafts:\n{}\nWrite the best German translation from the best parts of "
    "these drafts. Reply with the translation only."
)


async def written(services, segment, draft=None, **options):
    job = make_job(services, Options(to="de", **options), chat.ENGLISH)
    (result,) = [each async for each in results(job, [Item(segment, draft)])]
    return result


async def tried(services, check, draft):
    """Each step's text."""
    segment = check.segment
    sampled = await written(services, segment, strategy="rerank")
    drafts = [each.text for each in sampled.candidates]
    _, findings = await check(draft)
    finding = " ".join(each.message for each in findings)

    async def fuse(segment, run):
        listed = "\n".join(f"- {text}" for text in dict.fromkeys(drafts))
        return Choice.only(await run.ask(FUSE.format(segment.text, listed)))

    refined = await written(services, segment, draft, strategy="refine", instructions=finding)
    fused = await written(services, segment, strategy=fuse)
    return {
        "One more sample": drafts[1],
        "DTG's refining, told the finding": refined.text,
        "The pick of four samples": sampled.text,
        "A draft from the best parts of the four": fused.text,
    }


async def main():
    async with chat.loaded() as services:
        sample = samples.wmt22()[0]
        direct = await chat.run(services, sample, "direct")
        checks = [
            MeaningCheck(services.judge.ask, s, chat.ENGLISH, GERMAN) for s in sample.segments
        ]
        lines = list(zip(checks, direct.texts, sample.references, strict=True))
        odds = await asyncio.gather(*(check.odds(draft) for check, draft, _ in lines))
        print(f"{sum(each < DOUBTED_BELOW for each in odds)} of {len(odds)} drafts are flagged")
        worst = [lines[at] for at in sorted(range(len(odds)), key=odds.__getitem__)[:LINES]]
        texts = await asyncio.gather(*(tried(services, check, draft) for check, draft, _ in worst))
        references = [[reference] for _, _, reference in worst]
        drafts = score([draft for _, draft, _ in worst], references, "chrf")
        print(f"The drafts have chrF {drafts.score:.1f}\n| Step | chrF |\n|---|---|")
        read = [(c.segment.text, d, t) for (c, d, _), t in zip(worst, texts, strict=True)]
        (chat.OUTPUT / "steps.json").write_text(json.dumps(read, ensure_ascii=False), "utf-8")
        for step in texts[0]:
            own = score([each[step] for each in texts], references, "chrf")
            print(f"| {step} | {chat.gain(own, drafts)} |")


if __name__ == "__main__":
    asyncio.run(main())
