"""Real text with people's translations, for the benchmarks on a chat model."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from perpend.formats.base import Reading
from perpend.formats.documents.lines import segment
from perpend.formats.registry import format_of
from perpend.languages import language

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Sample:
    """`units` are what is scored: each is a range of segments, and its human translation."""

    name: str
    kind: str
    to: str
    segments: list
    units: list[tuple[range, str]]

    def scored(self, texts):
        return [" ".join(texts[at] for at in places).strip() for places, _ in self.units]

    @property
    def references(self):
        return [reference for _, reference in self.units]


def read(name, **reading):
    path = DATA / "files" / name
    data = path.read_bytes()
    return list(format_of(path, data)[1].read(data, Reading(**reading)).segments)


def _one_by_one(name, kind, segments, references):
    units = [(range(at, at + 1), text) for at, text in enumerate(references)]
    return Sample(name, kind, "de", segments, units)


def catalog(name, source, translated, part=slice(None)):
    previous = (DATA / "files" / translated).read_bytes()
    found = [s for s in read(source, target=language("de"), previous=previous) if s.existing][part]
    bare = [replace(each, existing=None) for each in found]
    return _one_by_one(name, "catalog", bare, [each.existing.shown for each in found])


def wmt22_runs(*starts, count=30):
    """Runs of lines of WMT22 English-German, which keeps each document's lines in order."""
    sides = [(DATA / f"mt/wmt22/en-de.{x}").read_text("utf-8").split("\n") for x in ("src", "ref")]
    places = [at for start in starts for at in range(start, start + count)]
    segments = [segment(at, sides[0][at]) for at in places]
    return _one_by_one(f"wmt22-{starts[0]}", "lines", segments, [sides[1][at] for at in places])


def able_player(count):
    """Scored by sentence, so that nothing depends on where a translation is cut into cues."""
    cues = read("vtt/ableplayer-itaccess_captions_en.vtt")[:count]
    theirs = read("vtt/ableplayer-itaccess_subtitles_es.vtt")
    ends = [at + 1 for at, cue in enumerate(cues) if re.search(r"[.?!]\W*$", cue.shown)]
    spans = [range(*span) for span in pairwise([0, *ends])]
    units = [(span, " ".join(theirs[at].shown for at in span)) for span in spans]
    return Sample("able-player", "subtitles", "es", cues[: ends[-1]], units)


def course():
    """The French file has cues of its own, so the first minute is scored as one text."""
    cues, theirs = (read(f"srt/course-pipeline.{lang}.srt") for lang in ("en", "fr"))
    cues, reference = cues[3:28], " ".join(cue.shown for cue in theirs[:13])
    return Sample("course", "subtitles", "fr", cues, [(range(len(cues)), reference)])


EXCALIDRAW = ("json/i18next-excalidraw.en.json", "json/i18next-excalidraw.de-DE.json")


def tuning():
    """What prompts and thresholds may be chosen on."""
    sparkle = ("strings/sparkle.en.strings", "strings/sparkle.de.strings")
    labels = catalog("excalidraw-tuning", *EXCALIDRAW, slice(0, None, 8))
    lines = wmt22_runs(398, 898, 1500, count=8)
    return [catalog("sparkle", *sparkle, slice(1, None, 2)), labels, course(), lines]


def wmt22():
    """150 lines from other documents than those for tuning. Short lines, since a CPU is slow."""
    return [wmt22_runs(120, 1140), wmt22_runs(270, 990, 1740)]


def held_out():
    sunflower = ("android/sunflower.en.strings.xml", "android/sunflower.de.strings.xml")
    return [
        catalog("excalidraw", *EXCALIDRAW, slice(4, None, 8)),
        catalog("sunflower", *sunflower),
        able_player(52),
        wmt22()[0],
    ]


def by_people():
    """Other rows, whose human translations stand in for sound drafts."""
    sparkle = ("strings/sparkle.en.strings", "strings/sparkle.de.strings")
    return [
        catalog("sparkle-sound", *sparkle, slice(0, None, 2)),
        catalog("excalidraw-sound", *EXCALIDRAW, slice(2, None, 8)),
        wmt22()[1],
    ]


def by_people_for_small_models():
    """The rule for a small model's labels was chosen on `by_people`, so these are others."""
    return [
        catalog("excalidraw-labels", *EXCALIDRAW, slice(6, None, 16)),
        wmt22_runs(520, 1300, 1900, count=10),
    ]
