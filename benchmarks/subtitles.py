"""How many cues are over a limit, with and without condensing: `python -m benchmarks.subtitles`.

With `tuning`, it runs on the cues that the prompts were chosen on. Needs ../shared/data. MODEL
names another model than smollm3.
"""

import asyncio
import json
import sys
from dataclasses import replace

import pysubs2

from benchmarks import chat
from benchmarks.samples import DATA
from perpend.engine.job import Item, make_job
from perpend.engine.pipeline import results
from perpend.engine.survey import with_brief
from perpend.formats.base import Reading
from perpend.formats.registry import format_of
from perpend.languages import language
from perpend.settings import Options

COURSE = "srt/course-pipeline.en.srt", "srt/course-pipeline.fr.srt", "fr"
ABLE = "vtt/ableplayer-itaccess_captions_en.vtt", "vtt/ableplayer-itaccess_subtitles_es.vtt", "es"


def cues(data):
    """Read by another library, and counted apart from perpend's own checks."""
    return [cue for cue in pysubs2.SSAFile.from_string(data.decode("utf-8-sig")) if cue.text]


def speed(cue):
    return len(" ".join(cue.plaintext.split())) / cue.duration * 1000


def too_fast(cue, sources):
    """A cue may be as fast as the fastest source cue that it shares most of its time with."""
    shared = [s for s in sources if min(s.end, cue.end) - max(s.start, cue.start) > s.duration / 2]
    return speed(cue) > max([17, *map(speed, shared)]) + 0.01


def is_over(cue, sources):
    lines = [line.strip() for line in cue.plaintext.strip().split("\n")]
    return too_fast(cue, sources) or len(lines) > 2 or max(map(len, lines)) > 42


async def translated(services, data, name, to, part, condenses):
    document = format_of(DATA / name, data)[1].read(data, Reading(language(to), chat.ENGLISH))
    items = [Item(each) for each in document.segments[part]]
    job = await with_brief(make_job(services, Options(to=to), chat.ENGLISH, "subtitles"), items)
    done = [each async for each in results(replace(job, condenses=condenses), items)]
    path = chat.OUTPUT / f"subtitles.{to}.{part.start}.{condenses}.json"
    path.write_text(json.dumps([r.as_dict() for r in done], ensure_ascii=False, indent=1), "utf-8")
    return done, cues(document.merge({r.id: r.masked for r in done if r.masked}))[part]


async def main(runs):
    print(
        "| Cues | Translation | Over a limit | Over, with no flag | Tokens |\n|---|---|---|---|---|"
    )
    async with chat.loaded() as services:
        for (name, human, to), part in runs:
            data = (DATA / "files" / name).read_bytes()
            sources = cues(data)[part]
            theirs = cues((DATA / "files" / human).read_bytes())
            theirs = [c for c in theirs if sources[0].start <= c.start < sources[-1].end]
            over = sum(is_over(cue, sources) for cue in theirs)
            fast = sum(too_fast(cue, sources) for cue in theirs)
            print(f"| {name} | By people | {over} of {len(theirs)}, {fast} too fast | | |")
            for label, condenses in (("Not condensed", False), ("Condensed", True)):
                done, ours = await translated(services, data, name, to, part, condenses)
                over = [r for r, cue in zip(done, ours, strict=True) if is_over(cue, sources)]
                unflagged = sum(each.status == "ok" for each in over)
                tokens = sum((each.usage + each.reused).tokens for each in done)
                print(f"| | {label} | {len(over)} of {len(done)} | {unflagged} | {tokens:,} |")


if __name__ == "__main__":
    held_out = [(COURSE, slice(60, 100)), (ABLE, slice(0, 40))]
    asyncio.run(main([(COURSE, slice(3, 23))] if sys.argv[1:] == ["tuning"] else held_out))
