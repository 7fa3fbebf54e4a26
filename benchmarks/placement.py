"""How well pieces on the wrong segment are noticed: `python -m benchmarks.placement`.

Passages of ten human translations are checked as they are, and then with a fault put in. The
thresholds were set on the first two sets. Needs ../shared/data.
"""

import random

from benchmarks import samples
from perpend.formats.documents.lines import segment
from perpend.languages import language
from perpend.masks import protect
from perpend.quality.placement import find_misplaced

SIZE = 10


def wmt22(pair):
    sides = (
        (samples.DATA / f"mt/wmt22/{pair}.{side}").read_text("utf-8") for side in ("src", "ref")
    )
    rows = list(zip(*(side.split("\n")[:1000] for side in sides), strict=True))
    return [(segment(0, source), protect(text).text) for source, text in rows], *pair.split("-")


def catalog(source, translated, to):
    previous = (samples.DATA / "files" / translated).read_bytes()
    found = samples.read(source, target=language(to), previous=previous)
    return [(each, each.existing.text) for each in found if each.existing], "en", to


def cues(source, translated, to):
    pairs = zip(samples.read(source), samples.read(translated), strict=True)
    return [(cue, theirs.text) for cue, theirs in pairs], "en", to


def faults(texts, at):
    """Each fault, with the places that it makes wrong."""
    return {
        "shifted": ([*texts[:at], *texts[at + 1 :], texts[at]], range(at, SIZE)),
        "dropped": ([*texts[:at], *texts[at + 1 :], ""], range(at, SIZE)),
        "merged": ([*texts[:at], f"{texts[at - 1]} {texts[at]}", *texts[at + 1 :]], [at]),
        "repeated": ([*texts[:at], texts[at - 1], *texts[at + 1 :]], [at]),
    }


def measure(rows, source, target):
    chance, caught, alarms = random.Random(0), {}, []
    for start in range(0, len(rows) - SIZE + 1, SIZE):
        sources, texts = zip(*rows[start : start + SIZE], strict=True)
        languages = language(source), language(target)
        found = find_misplaced(sources, texts, *languages)
        alarms += [at in found for at in range(SIZE)]
        for name, (faulty, places) in faults(texts, chance.randrange(1, SIZE - 2)).items():
            found = find_misplaced(sources, faulty, *languages)
            caught.setdefault(name, []).extend(
                at in found for at in places if faulty[at] != texts[at]
            )
    return [f"{sum(each) / len(each):.0%}" for each in (alarms, *caught.values())]


if __name__ == "__main__":
    print(
        "| Set | Sound, asked again | Shifted | Dropped | Merged | Repeated |\n" + "|---" * 6 + "|"
    )
    for name, data in {
        "WMT22 de-en": wmt22("de-en"),
        "allauth, pl": catalog("po/allauth.en.po", "po/allauth.pl.po", "pl"),
        "WMT22 en-de": wmt22("en-de"),
        "WMT22 en-zh": wmt22("en-zh"),
        "Excalidraw, de": catalog(
            "json/i18next-excalidraw.en.json", "json/i18next-excalidraw.de-DE.json", "de"
        ),
        "Able Player, es": cues(
            "vtt/ableplayer-itaccess_captions_en.vtt",
            "vtt/ableplayer-itaccess_subtitles_es.vtt",
            "es",
        ),
    }.items():
        print(f"| {name} | {' | '.join(measure(*data))} |")
