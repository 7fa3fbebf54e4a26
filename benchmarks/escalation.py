"""What `auto` keeps of the chrF gain of `maps`, and for how many calls, through `replay:`.

Run as `python -m benchmarks.escalation [EFFORT...]`. Needs ../shared/data.
"""

import sys

import numpy as np
from fastchrf import pairwise_chrf

from benchmarks import pools
from benchmarks.selection import chrf_counts, corpus_chrf
from perpend.api.blocking import translate


def replay(name, rows, **settings):
    """Corpus chrF, mean sentence chrF, calls a segment, and the share that was escalated."""
    source, target = name[-5:].split("-")
    model = f"replay:{pools.DATA}/mt/recorded/{name}.jsonl.gz"
    results = translate([r["source"] for r in rows], target, source=source, model=model, **settings)
    # A failed segment has no text. Its best draft stands in, as the baseline's broken ones do.
    texts = [r.text or next(c.text for c in r.candidates if c.origin == r.origin) for r in results]
    escalated = [any(reason.startswith("Escalated") for reason in r.reasons) for r in results]
    return *chrf(texts, rows), np.mean([r.usage.calls for r in results]), np.mean(escalated)


def chrf(texts, rows):
    references = [row["reference"] for row in rows]
    sentences = pairwise_chrf([[text] for text in texts], [[text] for text in references])
    return corpus_chrf(np.sum(list(map(chrf_counts, texts, references)), 0)), np.mean(sentences)


def main(efforts):
    runs = {"maps": {"strategy": "maps"}} | {f"auto, {e}": {"effort": e} for e in efforts}
    measured = {label: [] for label in runs}
    for name in pools.RECORDED:
        rows = pools.rows(name)
        baseline = np.array([*chrf([row["candidates"]["baseline"] for row in rows], rows), 0, 0])
        for label, settings in runs.items():
            measured[label].append(replay(name, rows, **settings) - baseline)
            print(name, label, measured[label][-1].round(2), file=sys.stderr)
    print("| Strategy | Corpus chrF gain (share) | Sentence | Least | Calls (most) | Escalated |")
    print("|---|---|---|---|---|---|")
    full = np.mean(measured["maps"], axis=0)
    for label, values in measured.items():
        corpus, sentence, calls, escalated = np.mean(values, axis=0)
        print(
            f"| {label} | {corpus:+.2f} ({corpus / full[0]:.0%}) "
            f"| {sentence:+.2f} ({sentence / full[1]:.0%}) | {np.min(values, axis=0)[0]:+.2f} "
            f"| {calls:.2f} ({np.max(values, axis=0)[2]:.2f}) | {escalated:.0%} |"
        )


if __name__ == "__main__":
    main(sys.argv[1:] or ["low", "medium", "high"])
