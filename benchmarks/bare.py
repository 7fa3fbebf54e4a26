"""perpend against one bare prompt that holds the whole text: `python -m benchmarks.bare [tuning]`.

Needs ../shared/data. MODEL names another model than smollm3.
"""

import asyncio
import re
import sys

from sacrebleu import sentence_chrf

from benchmarks import chat, samples

SYSTEMS = ("bare", "direct", "auto")
# Apart from perpend's own checks, which this judges.
_DU = re.compile(r"\b(?:du|dich|dir|dein\w*)\b", re.I)
_SIE = re.compile(r"[\w,] (?:Sie|Ihnen|Ihre?[mnrs]?)\b")


def misplaced(sample, texts):
    """Units that are missing, or far closer to a neighbour's reference than to their own."""
    references, count = sample.references, 0
    for at, text in enumerate(sample.scored(texts)):
        own, *others = (
            sentence_chrf(text, [references[near]]).score
            for near in (at, at - 1, at + 1)
            if 0 <= near < len(references)
        )
        count += not text or max(others, default=0) > max(own + 15, 40)
    return count


def bill(some, system):
    """With output at four times the price of input. Cached replies count as they were billed."""
    rows = (row for each in some for row in chat.stored(each, system).details)
    spent = [row[kind] for row in rows for kind in ("usage", "reused")]
    return sum(each["input_tokens"] + 4 * each["output_tokens"] for each in spent)


def row(name, some, system):
    ours, bare = chat.chrf(some, system), chat.chrf(some, "bare")
    texts = [chat.stored(each, system).texts for each in some]
    german = ["\n".join(own) for own, each in zip(texts, some, strict=True) if each.to == "de"]
    cells = [
        f"{ours.score:.1f}" if system == "bare" else chat.gain(ours, bare),
        *(chat.ratio(some, system, "bare", what) for what in ("cpu_seconds", "tokens")),
        f"{bill(some, system) / bill(some, 'direct'):.2f}×" if system == "auto" else "",
        sum(map(misplaced, some, texts)),
        sum(bool(_DU.search(text) and _SIE.search(text)) for text in german),
    ]
    return f"| {name} | {system} | {' | '.join(map(str, cells))} |"


async def main(chosen):
    async with chat.loaded() as services:
        for system in SYSTEMS:
            for sample in chosen:
                await chat.run(services, sample, system)
    print("| Text | System | chrF | CPU time | Tokens | Bill | Misplaced | Du and Sie mixed |")
    print("|---|---|---|---|---|---|---|---|")
    groups = {kind: [s for s in chosen if s.kind == kind] for kind in (s.kind for s in chosen)}
    for name, some in (groups | {"all": chosen}).items():
        print(*(row(name, some, system) for system in SYSTEMS), sep="\n")
    gain = chat.gain(chat.chrf(chosen, "auto"), chat.chrf(chosen, "direct"))
    print(f"chrF of auto against direct, which is its drafts without the review: {gain}")


if __name__ == "__main__":
    asyncio.run(main(samples.tuning() if sys.argv[1:] == ["tuning"] else chat.held_out()))
