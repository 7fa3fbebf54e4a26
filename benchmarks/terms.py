"""What document mining, a glossary and a memory do for the starter, and for the size of prompts.

The document is the first 400 lines of WMT22 English-German. The glossary and the memory are made
from the other lines alone. Run as `python -m benchmarks.terms`; needs ../shared/data.
"""

import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

import perpend
from perpend.evaluation.metrics import score
from perpend.system.storage import read_text, split_lines
from tests.tooling.chat import ChatServer, kind_of

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "mt" / "wmt22"
LINES = 400
PARAGRAPHS_A_PAGE = 20


def english_words(text):
    return set(re.findall(r"\b[a-z]{4,}\b", text))


def german_nouns(text):
    return set(re.findall(r"(?<=\w )[A-ZÄÖÜ]\w{3,}", text))


def lexicon(rows):
    """English words with the German noun that nearly always comes with them (Dice ≥ 0.5)."""
    sets = [(english_words(source), german_nouns(target)) for source, target in rows]
    alone = Counter(word for english, german in sets for word in english | german)
    both = Counter((a, b) for english, german in sets for a in english for b in german)
    dice = {pair: 2 * n / (alone[pair[0]] + alone[pair[1]]) for pair, n in both.items() if n >= 3}
    found = {}
    for word, noun in sorted(dice, key=lambda pair: (-dice[pair], pair)):
        if dice[word, noun] >= 0.5 and word not in found and noun not in found.values():
            found[word] = noun
    return found


def consistency(words, sources, outputs):
    """For each word, the share of its lines that hold their most common noun; then the mean."""
    shares = []
    for word in words:
        lines = [o for s, o in zip(sources, outputs, strict=True) if word in english_words(s)]
        stems = Counter(stem for line in lines for stem in {n[:6] for n in german_nouns(line)})
        shares.append(max(stems.values(), default=0) / len(lines))
    return fmean(shares)


def adherence(glossary, sources, outputs):
    """The share of a term's uses whose output holds its translation, less the last two letters."""
    return fmean(
        glossary[word][: max(4, len(glossary[word]) - 2)].lower() in output.lower()
        for source, output in zip(sources, outputs, strict=True)
        for word in english_words(source) & glossary.keys()
    )


def quality(folder, rows, terms):
    sources, references = zip(*rows[:LINES], strict=True)
    glossary, recurring = lexicon(rows[LINES:]), lexicon(rows[:LINES])
    (folder / "source").write_text("\n".join(sources), "utf-8")
    systems = {
        "maps": {},
        "+ document mining": {"document_terms": True},
        "+ glossary": {"glossary": terms["glossary"]},
        "+ memory": {"memory": terms["memory"]},
        "+ all three": {"document_terms": True, **terms},
    }
    print(f"{len(glossary)} glossary terms; consistency over {len(recurring)} recurring words")
    print("| Run | Consistency | Adherence | chrF | Against maps (95%) |\n|---|---|---|---|---|")
    baseline = None
    for name, more in systems.items():
        settings = {"source": "en", "format": "lines", "model": "starter", "strategy": "maps"}
        perpend.translate_file(folder / "source", folder / "out", "de", **settings, **more)
        outputs = split_lines(read_text(folder / "out"))
        chrf = score(outputs, [[reference] for reference in references], "chrf", lang="de")
        baseline = baseline or chrf
        gain = chrf.interval(baseline)
        print(
            f"| {name} | {consistency(recurring, sources, outputs):.1%} "
            f"| {adherence(glossary, sources, outputs):.1%} | {chrf.score:.1f} "
            f"| {gain.difference:+.2f} ({gain.low:+.2f} to {gain.high:+.2f}) |",
            flush=True,
        )


def prompt_sizes(folder, rows, terms):
    """The same pages over and over, numbered so that no paragraph repeats."""
    means = []
    for pages in (10, 1000):
        lines = (rows[at % 200][0] for at in range(pages * PARAGRAPHS_A_PAGE))
        text = "\n\n".join(f"{line} ({at:05})" for at, line in enumerate(lines))
        (folder / f"{pages}.txt").write_text(text, "utf-8")
        with ChatServer() as chat:
            settings = chat.settings | {"strategy": "direct", "document_terms": True, **terms}
            perpend.translate_file(folder / f"{pages}.txt", None, "de", cache=False, **settings)
        drafts = [seen.body["messages"] for seen in chat.requests if kind_of(seen) == "pack"]
        sizes = [sum(len(turn["content"]) for turn in messages) for messages in drafts]
        means.append(fmean(sizes))
        print(f"{pages} pages: mean prompt {means[-1]:.0f} characters, largest {max(sizes)}")
    print(f"Prompt size, 1,000 pages against 10: {means[1] / means[0]:.2f}")


def main():
    sides = (split_lines(read_text(DATA / f"en-de.{side}")) for side in ("src", "ref"))
    rows = list(zip(*sides, strict=True))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.setdefault("PERPEND_HOME", name)
        own = {source for source, _ in rows[:LINES]}
        pairs = {
            "glossary": lexicon(rows[LINES:]).items(),
            "memory": [row for row in rows[LINES:] if row[0] not in own],
        }
        terms = {kind: folder / f"{kind}.tsv" for kind in pairs}
        for kind, path in terms.items():
            path.write_text("en\tde\n" + "".join(f"{a}\t{b}\n" for a, b in pairs[kind]), "utf-8")
        quality(folder, rows, terms)
        prompt_sizes(folder, rows, terms)


if __name__ == "__main__":
    main()
