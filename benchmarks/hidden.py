"""Real projects with a part of their human translations hidden, for `benchmarks.brief`.

The files are read and cut here, and not by perpend, so that any version is measured alike.
"""

import json
import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
KUMA = DATA / "projects/uptime-kuma/src/lang"
FILES = DATA / "files"
FASTAPI = DATA / "projects/fastapi/docs"
CATALOGS = {
    "kuma-de": (KUMA / "en.json", KUMA / "de-DE.json", "de"),
    "sunflower": (*(FILES / f"android/sunflower.{c}.strings.xml" for c in ("en", "de")), "de"),
    "kuma-fr": (KUMA / "en.json", KUMA / "fr-FR.json", "fr"),
    "sparkle": (*(FILES / f"strings/sparkle.{c}.strings" for c in ("en", "de")), "de"),
    "excalidraw": (*(FILES / f"json/i18next-excalidraw.{c}.json" for c in ("en", "de-DE")), "de"),
}

_STRING = re.compile(r'^"((?:[^"\\]|\\.)*)"\s*=\s*"((?:[^"\\]|\\.)*)";.*\n?', re.M)
_COMMENTED_STRING = re.compile(r"(?:^/\*(?:(?!\*/).)*\*/\s*?\n)?" + _STRING.pattern, re.M)
_RESOURCE = re.compile(r'<string name="([^"]+)"[^>]*>(.*?)</string>', re.S)
_BLOCK = re.compile(r"(?:^[ \t]*```.*\n(?:.*\n)*?[ \t]*```.*\n|^.*\S.*\n)+", re.M)


@dataclass
class Case:
    """A project on disk, ready for `perpend translate PATHS`."""

    lang: str
    visible: list[tuple[str, str]]
    hidden: dict[str, tuple[str, str]]
    """By id, the source and the human translation."""
    paths: list[str]
    read_outputs: Callable[[], dict[str, str]]


def read_catalog(path: Path) -> dict[str, str]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return dict(_leaves(json.loads(text)))
    found = (_STRING if path.suffix == ".strings" else _RESOURCE).findall(text)
    return {key: re.sub(r"""\\(["'])""", r"\1", value) for key, value in found}


def with_only(path: Path, keys: set[str]) -> str:
    """Return the text of a catalog without its other keys."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return json.dumps(_pruned(json.loads(text), keys), ensure_ascii=False, indent=2) + "\n"
    entry = _COMMENTED_STRING if path.suffix == ".strings" else _RESOURCE
    return entry.sub(lambda found: found[0] if found[1] in keys else "", text)


def hide_strings(files, folder: Path, seed: int, most: int, chosen=None) -> Case:
    """Hide a tenth of a catalog, or the strings that `chosen(source, all pairs)` is true of.

    Past the first `most`, hidden strings leave the source too. So do those that nobody translated.
    """
    source, target, lang = files
    english, theirs = read_catalog(source), read_catalog(target)
    pairs = {
        key: (text, theirs[key])
        for key, text in english.items()
        if theirs.get(key) and "(translate me)" not in theirs[key]
        if theirs[key] != text or len(text.split()) < 5
    }
    keys = [key for key in pairs if re.search("[A-Za-z]{2}", pairs[key][0])]
    random.Random(seed).shuffle(keys)
    everything = list(pairs.values())
    out = (
        [key for key in keys if chosen(pairs[key][0], everything)]
        if chosen
        else keys[: math.ceil(len(keys) / 10)]
    )
    visible, asked = pairs.keys() - out, set(out[:most])
    own, output = folder / f"en{source.suffix}", folder / f"{lang}{source.suffix}"
    own.write_text(with_only(source, visible | asked), encoding="utf-8")
    output.write_text(with_only(target, visible), encoding="utf-8")
    _write_project(folder, lang, own.name, output.name)
    return Case(
        lang,
        [pair for key, pair in pairs.items() if key in visible],
        {key: pair for key, pair in pairs.items() if key in asked},
        [],
        lambda: read_catalog(output),
    )


def hide_pages(folder: Path, seed: int, most: int) -> Case:
    """Hide a tenth of FastAPI's German pages. They are cut short to `most` paragraphs in all."""
    pages = {}
    for path in sorted((FASTAPI / "en/docs").rglob("*.md")):
        name = path.relative_to(FASTAPI / "en/docs").as_posix()
        if (FASTAPI / "de/docs" / name).is_file():
            pages[name] = [
                (FASTAPI / code / "docs" / name).read_text("utf-8") for code in ("en", "de")
            ]
    blocks = {name: list(map(_blocks, texts)) for name, texts in pages.items()}
    paired = [name for name, (left, right) in blocks.items() if len(left) == len(right)]
    long = [name for name in paired if len(blocks[name][0]) >= 10]
    out = random.Random(seed).sample(long, round(len(pages) / 10))
    hidden, visible = {}, []
    for name, (english, german) in pages.items():
        rows = list(enumerate(zip(*blocks[name], strict=False))) if name in paired else []
        prose = [(number, pair) for number, pair in rows if _is_prose(pair[0])]
        if name in out:
            prose = prose[: math.ceil(most / len(out))]
            hidden |= {f"{name}#{number}": pair for number, pair in prose}
            english = "\n\n".join(blocks[name][0][: prose[-1][0] + 1]) + "\n"
        else:
            visible += [pair for _, pair in prose]
            _write(folder / "de" / name, german)
        _write(folder / "en" / name, english)
    _write_project(folder, "de", "en", "de/")

    def read_outputs() -> dict[str, str]:
        written = (name for name in out if (folder / "de" / name).is_file())
        return {
            f"{name}#{number}": block
            for name in written
            for number, block in enumerate(_blocks((folder / "de" / name).read_text("utf-8")))
        }

    return Case("de", visible, hidden, [f"en/{name}" for name in out], read_outputs)


def _blocks(page: str) -> list[str]:
    return [block.rstrip("\n") for block in _BLOCK.findall(page + "\n")]


def _is_prose(block: str) -> bool:
    is_markup = block.lstrip().startswith(("```", "///", "{*", "{!", "<", "---"))
    return not is_markup and bool(re.search("[A-Za-z]{2}", block))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _write_project(folder: Path, lang: str, path: str, output: str) -> None:
    project = f'from = "en"\nto = ["{lang}"]\n\n[[files]]\npath = "{path}"\noutput = "{output}"\n'
    _write(folder / "perpend.toml", project)


def _leaves(node: dict, prefix: str = ""):
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield prefix + key, value


def _pruned(node: dict, keys: set[str], prefix: str = "") -> dict:
    kept = {}
    for key, value in node.items():
        if isinstance(value, dict) and (inner := _pruned(value, keys, f"{prefix}{key}.")):
            kept[key] = inner
        elif prefix + key in keys:
            kept[key] = value
    return kept
