"""What each method gains and costs on embedded llama.cpp: `python -m benchmarks.llama`.

It translates 150 lines of WMT22 English-German as a user would, with passages and checks. Needs
../shared/data. MODEL names another model than smollm3.
"""

import asyncio

from benchmarks import chat, samples

SYSTEMS = ("direct", "auto", "maps", "dtg", "rerank")


async def main():
    """The table comes after 60 lines, and again after all, since that takes over an hour."""
    runs = samples.wmt22()
    async with chat.loaded() as services:
        for count, sample in enumerate(runs, 1):
            for system in SYSTEMS:
                await chat.run(services, sample, system)
            report(runs[:count])


def report(runs):
    print(f"{sum(len(each.segments) for each in runs)} lines")
    direct = chat.chrf(runs, "direct")
    print("| Strategy | chrF | Against direct | CPU time | Tokens |\n|---|---|---|---|---|")
    for system in SYSTEMS:
        own = chat.chrf(runs, system)
        costs = (chat.ratio(runs, system, "direct", what) for what in ("cpu_seconds", "tokens"))
        print(f"| {system} | {own.score:.1f} | {chat.gain(own, direct)} | {' | '.join(costs)} |")


if __name__ == "__main__":
    asyncio.run(main())
