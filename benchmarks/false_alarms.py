"""How often the checks object to human translations, and how often they catch planted faults.

Run as `python -m benchmarks.false_alarms [--show] [SOURCE,TRANSLATION,LANG ...]`. The arguments
name more catalogs. Needs ../shared/data.
"""

import json
import re
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from babel.messages.pofile import read_po

from benchmarks.hidden import CATALOGS
from benchmarks.pools import DATA, rows
from perpend.languages import language
from perpend.masks import protect
from perpend.quality.base import Pair
from perpend.quality.checker import Checker
from perpend.quality.checks.address import prevailing_formality
from perpend.settings import Options
from perpend.sync.comparing import translations
from perpend.system.storage import read_text, split_lines
from perpend.terms.learning import Evidence, ProjectWords

DIRECTIONS = ("en-de", "de-en", "en-zh", "zh-en")
# No threshold was set on these.
HELD_OUT = ("ted21-mqm.en-de", "wmt24-esa.en-zh")
HELD_OUT_FILES = (
    ("android/firebaseui.{}.strings.xml", "pl"),
    ("android/sunflower.{}.strings.xml", "de"),
    ("arb/gallery_{}.arb", "ar"),
    ("arb/gallery_{}.arb", "pl"),
    ("json/icu-ipfs-files.{}.json", "pl"),
    ("strings/sparkle.{}.strings", "ja"),
)


def references(direction: str, data: Path = DATA) -> list[Pair]:
    """The WMT22 sources with their human translations."""
    sides = (split_lines(read_text(data / f"mt/wmt22/{direction}.{end}")) for end in ("src", "ref"))
    source_lang, target_lang = map(language, direction.split("-"))
    return [
        Pair(protect(source), protect(target), source_lang, target_lang)
        for source, target in zip(*sides, strict=True)
    ]


def catalogs() -> list[Pair]:
    """Interface strings of open-source projects, from English to four languages."""
    texts = []
    for name in ("allauth.ar", "allauth.pl", "wtforms.ja"):
        with (DATA / f"files/po/{name}.po").open("rb") as file:
            done = [
                m for m in read_po(file) if m.id and m.string and not (m.fuzzy or m.pluralizable)
            ]
        texts += [(message.id, message.string, name[-2:]) for message in done]
    english, german = (
        dict(_strings(json.loads(read_text(DATA / f"files/json/i18next-excalidraw.{code}.json"))))
        for code in ("en", "de-DE")
    )
    texts += [(text, german[key], "de") for key, text in english.items() if german.get(key)]
    return [Pair(protect(a), protect(b), language("en"), language(to)) for a, b, to in texts]


def held_out(name: str) -> list[Pair]:
    langs = [language(code) for code in name.split(".")[1].split("-")]
    return [Pair(protect(row["source"]), protect(row["reference"]), *langs) for row in rows(name)]


def held_out_catalogs() -> list[Pair]:
    pairs = []
    for name, to in HELD_OUT_FILES:
        paths = (DATA / "files" / name.format(code) for code in ("en", to))
        found = translations(*paths, Options(source="en", to=to))
        langs = found.source_lang, found.target_lang
        pairs += [Pair(a, b, *langs, plural=a.plural) for a, b in found.pairs if b and a.has_words]
    return pairs


def project(source: Path, target: Path, to: str) -> list[Pair]:
    """A catalog's pairs, each with the words that the other nine tenths leave in English.

    Each is judged as if a model had been unsure of it, which is when copies are doubted most.
    """
    found = translations(source, target, Options(source="en", to=to))
    langs = found.source_lang, found.target_lang
    done = [(a, b) for a, b in found.pairs if b and a.has_words]
    formality = prevailing_formality(found.target_lang, (b.prose for _, b in done))
    pairs = []
    for tenth in range(10):
        others = (Evidence(*pair) for at, pair in enumerate(done) if at % 10 != tenth)
        words = ProjectWords(others, *langs)
        for a, b in done[tenth::10]:
            pair = Pair(a, b, *langs, plural=a.plural, formality=formality, logprob=-1.0)
            pairs.append(replace(pair, staying=words.staying_words(a)))
    return pairs


def _strings(node, path=()):
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _strings(value, (*path, key))
        else:
            yield (*path, key), value


def _other_digit(found: re.Match) -> str:
    return str((int(found[0]) + 2) % 9 + 1)


FAULTS = {
    "The source comes back": lambda source, target: source,
    "The first quarter only": lambda source, target: target[: len(target) // 4],
    "The first half only": lambda source, target: target[: len(target) // 2],
    "The ending loops": lambda source, target: target + target[-12:] * 8,
    "A digit changes": lambda source, target: re.sub("[0-9]", _other_digit, target, count=1),
}


def report_misses(pairs: list[Pair]) -> None:
    checker = Checker()
    print("\n| Planted fault | Rows | Critical | Critical or major |\n|---|---|---|---|")
    for name, plant in FAULTS.items():
        planted = ((pair, plant(pair.source.shown, pair.target.shown)) for pair in pairs)
        found = [checker(replace(p, target=protect(t))) for p, t in planted if t != p.target.shown]
        worst = Counter(findings[0].severity for findings in found if findings)
        critical, major = (worst[severity] / len(found) for severity in ("critical", "major"))
        print(f"| {name} | {len(found)} | {critical:.0%} | {critical + major:.0%} |")


def report(name: str, pairs: list[Pair]) -> None:
    checker, start = Checker(), time.process_time()
    found = [checker(pair) for pair in pairs]
    each = (time.process_time() - start) / len(pairs) * 1000
    worst = Counter(findings[0].severity for findings in found if findings)
    causes = Counter(f.check for findings in found for f in findings if f.severity != "minor")
    print(
        f"| {name} | {len(pairs)} | {worst['critical'] / len(pairs):.2%} "
        f"| {worst['major'] / len(pairs):.2%} | {each:.2f} "
        f"| {', '.join(f'{check} {n}' for check, n in causes.most_common(4))} |"
    )
    for pair, findings in zip(pairs, found, strict=True) if "--show" in sys.argv else ():
        if findings and findings[0].severity != "minor":
            print(f"    {findings[0]} :: {pair.source.shown!r} :: {pair.target.shown!r}")


def main() -> None:
    print("| Translations | Rows | Critical | Major | ms a row | Commonest |")
    print("|---|---|---|---|---|---|")
    for direction in DIRECTIONS:
        report(f"WMT22 {direction}", references(direction))
    report("Catalogs in ar, de, ja, pl", catalogs())
    for name in HELD_OUT:
        report(f"Held out: {name}", held_out(name))
    report("Held out: catalogs in ar, de, ja, pl", held_out_catalogs())
    for name, files in CATALOGS.items():
        report(f"Unsure of all: {name}", project(*files))
    for source, target, to in (each.split(",") for each in sys.argv[1:] if each != "--show"):
        report(f"Unsure of all: {target}", project(Path(source), Path(target), to))
    report_misses([pair for direction in DIRECTIONS for pair in references(direction)[::8]])


if __name__ == "__main__":
    main()
