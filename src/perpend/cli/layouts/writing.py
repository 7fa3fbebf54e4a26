"""Writes entries as the text of a project file."""

import json
from collections.abc import Iterator, Sequence

from perpend.cli.layouts.codes import SLOT, in_full
from perpend.cli.layouts.entries import Entry
from perpend.languages import Language
from perpend.sync.naming import spellings

EXAMPLE_MODEL = "openai:gpt-6-luna"

_SETTINGS = """
# With no model named, a local one is fetched at the first run. `perpend models` lists others.
# A provider's key comes from the environment.
# model = "{model}"
# glossary = "terms.csv"

# Which of the model's entries are marked for review, as PO's `fuzzy` does: "all", "flagged" or
# "none". gettext leaves marked entries out, so choose "flagged" to ship the others unreviewed.
mark = "all"

# A language may have its own formality, instructions, glossary, model and name on disk.
# [languages.{lang}]
# formality = "informal"
"""
_UNDERSCORED = (".po", ".arb", ".properties", ".ts")


def project_text(
    source: Language, wanted: Sequence[Language], entries: Sequence[Entry], *, as_found: bool
) -> str:
    """Return the project file. With `as_found`, each entry keeps to the languages that it has."""
    lines = [
        "# `perpend translate` brings these files up to date. Keys are the command's flags.",
        f"from = {_toml(source.tag)}",
        f"to = {_tags(wanted)}",
    ]
    there, meant = {lang for entry in entries for lang in entry.on_disk}, set(map(in_full, wanted))
    if others := sorted((lang for lang in there if in_full(lang) not in meant), key=str):
        lines.append(f"# Also in the repository: {_tags(others)}")
    lines.append(_SETTINGS.format(model=EXAMPLE_MODEL, lang=wanted[0].tag))
    suggested = [entry for entry in entries if entry.optional]
    for entry in (*(entry for entry in entries if not entry.optional), *suggested):
        if suggested and entry is suggested[0]:
            lines.append("# These have no translations yet. Take out the # signs to add one.\n")
        own = list(entry.on_disk) if as_found and entry.on_disk else list(wanted)
        lines += _own_sources(entry, own) if entry.own_sources else [_table(entry, own, wanted)]
    return "\n".join(lines)


def _own_sources(entry: Entry, languages: Sequence[Language]) -> Iterator[str]:
    names = _names(entry, languages)
    for lang, name in names.items():
        path = entry.output.replace(SLOT, name)
        yield _table(Entry(path, path), [lang], [])
    if new := [lang for lang in languages if lang not in names]:
        if entry.path:
            yield _table(entry, new, [])
        else:
            tags = ", ".join(map(str, new))
            yield f"# Make {_toml(_output(entry))} for {tags} with its own tools,"
            yield "# and add it here as its own output.\n"


def _table(entry: Entry, languages: Sequence[Language], usual: Sequence[Language]) -> str:
    lines = ["[[files]]", f"path = {_toml(entry.path)}", f"output = {_toml(_output(entry))}"]
    if set(languages) != set(usual):
        lines.append(f"to = {_tags(languages)}")
    field = _field(entry)
    odd = [
        f"{lang.tag} = {_toml(name)}"
        for lang, name in _names(entry, [*entry.on_disk, *languages]).items()
        if SLOT in entry.output and spellings(lang)[field] != name
    ]
    if odd:
        lines.append(f"names = {{ {', '.join(odd)} }}")
    if entry.exclude:
        lines.append(f"exclude = {_toml(entry.exclude)}")
    if entry.assets:
        lines.append("copy-assets = true")
    if entry.optional:
        lines = [f"# {line}" for line in lines]
    return "".join(f"{line}\n" for line in lines)


def _names(entry: Entry, languages: Sequence[Language]) -> dict[Language, str]:
    """Return the names on disk of those that are there. `de` finds `de-DE`."""
    spare = {in_full(lang): name for lang, name in entry.on_disk.items()}
    found = {lang: entry.on_disk.get(lang) or spare.get(in_full(lang), "") for lang in languages}
    return {lang: name for lang, name in found.items() if name}


def _field(entry: Entry) -> str:
    """Return the field that spells most languages as they are on disk, else the format's usual."""
    if f"values-{SLOT}" in entry.output:
        return "android"
    underscored = entry.output.endswith(_UNDERSCORED) or "_locales/" in entry.output
    return max(
        ("locale", "lang") if underscored else ("lang", "locale"),
        key=lambda field: sum(spellings(lang)[field] == n for lang, n in entry.on_disk.items()),
    )


def _output(entry: Entry) -> str:
    return entry.output.replace(SLOT, f"{{{_field(entry)}}}")


def _tags(languages: Sequence[Language]) -> str:
    return _toml([lang.tag for lang in languages])


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
