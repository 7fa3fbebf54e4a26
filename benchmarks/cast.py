"""Whether the cast gets gender right: `python -m benchmarks.cast [tuning]`.

The scenes of scenes.txt go into Spanish. MODEL names another model than smollm3.
"""

import asyncio
import re
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks import chat
from perpend.engine.job import Item, make_job
from perpend.engine.pipeline import results
from perpend.engine.survey import with_brief
from perpend.settings import Options
from perpend.types import Segment

SCENES = Path(__file__).with_name("scenes.txt").read_text("utf-8").split("\n\n")[1:]
PASSAGE = 10
"""Cues, so that no clue is in the passage that needs it."""


async def summary(services, text):
    prompt = f"Summarize in two sentences, saying who the people are:\n{text}"
    return " ".join((await services.miner.ask(chat.request(prompt, chat.ENGLISH, 80))).text.split())


async def tried(services, scene, way):
    rows = [line.split(" | ") for line in scene.strip().splitlines()]
    items = [Item(Segment(row[0], id=str(at))) for at, row in enumerate(rows)]
    pack = None if way == "In one passage" else PASSAGE
    options = Options(to="es", strategy="direct", pack=pack, document_terms=way == "Cast")
    if way == "Summary":
        story = await summary(services, "\n".join(row[0] for row in rows[:PASSAGE]))
        options = replace(options, instructions=f"So far: {story}")
    job = await with_brief(make_job(services, options, chat.ENGLISH, "subtitles"), items)
    print(way, *(f"{t.source}: {t.note}" for t in job.survey.keywords), file=sys.stderr)
    done = [each async for each in results(job, items if pack is None else items[PASSAGE:])]
    tests = [(rows[int(each.id)], each.text) for each in done if len(rows[int(each.id)]) > 1]
    print(*(text for _, text in tests), file=sys.stderr)
    return [bool(re.search(r[1], text) and not re.search(r[2], text)) for r, text in tests]


async def main(scenes):
    async with chat.loaded() as services:
        for way in ("No clue", "Cast", "Summary", "In one passage"):
            done = await asyncio.gather(*(tried(services, scene, way) for scene in scenes))
            print(f"| {way} | {sum(map(sum, done))} of {sum(map(len, done))} |")


if __name__ == "__main__":
    asyncio.run(main(SCENES[:1] if sys.argv[1:] == ["tuning"] else SCENES[1:]))
