"""`perpend terms`: the terms that a project's translations have settled."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from perpend.cli import flags
from perpend.cli.flags import flag
from perpend.errors import InputError

if TYPE_CHECKING:
    from perpend.cli.targets import Target

_LEAST_USES = 2
_WIDEST_CELL = 32


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@flag("--to", metavar="LANG[,LANG]", multiple=True, text="Only these languages.")
@flags.settings("source")
@flag("-o", "--output", metavar="PATH", text="Where the translations are, as for `translate`.")
@flags.settings("format", "columns", "glossary")
@flag("--memory", metavar="FILE", text="Earlier translations to learn from too.")
@flag("--json", "as_json", text="Print one JSON object for each term, also those used only once.")
@flags.CONFIG
def terms(paths: tuple[str, ...], as_json: bool, config: str | None, **values: Any) -> int:
    """List the terms learnt from a project's translations, and where people disagree.

    It reads PATHS or the files of perpend.toml, with their translations. It changes none of them,
    and needs no model.
    """
    from perpend.cli.messages import say
    from perpend.cli.project import load_project
    from perpend.cli.targets import find_targets
    from perpend.cli.unused_flags import unused_flag_notes

    given = flags.given(values)
    found = find_targets(paths, load_project(config), given)
    for note in unused_flag_notes(given, found):
        say(note)
    by_language: dict[str, list[Target]] = {}
    for target in found:
        by_language.setdefault(target.label, []).append(target)
    rows = [row for targets in by_language.values() for row in _rows(targets)]
    if as_json:
        for row in rows:
            print(json.dumps(row, ensure_ascii=False))
    else:
        _print_table(rows)
    return 0


def _rows(targets: Sequence["Target"]) -> Iterator[dict[str, Any]]:
    """Yield the terms of one language's files, as `--json` prints them."""
    from perpend.api.evidence import evidence_in_memory, evidence_in_plan
    from perpend.settings.resolving import load_glossary
    from perpend.sync.pair import FilePair
    from perpend.sync.plan import Plan
    from perpend.terms.glossary import Glossary
    from perpend.terms.learning import Evidence, ProjectWords

    if any(target.output is None for target in targets):
        raise InputError("The translations are not named.", "Name their file or pattern with -o.")
    pairs = [FilePair(target.source, target.output, target.options) for target in targets]
    for source in dict.fromkeys(pair.source_lang for pair in pairs):
        own = [pair for pair in pairs if pair.source_lang == source]
        language = own[0].target_lang
        evidence: list[Evidence] = [e for pair in own for e in evidence_in_plan(Plan(pair))]
        for options in {str(pair.options.memory): pair.options for pair in own}.values():
            evidence += evidence_in_memory(options, source, language)
        glossaries = {str(pair.options.glossary): pair.options for pair in own}.values()
        loaded = (load_glossary(options, source, language) for options in glossaries)
        glossary = Glossary((term for each in loaded for term in each.terms), source)
        for term in ProjectWords(evidence, source, language).all_terms():
            words = len(term.source.split())
            found = (
                each for each in glossary.find(term.source) if len(each.source.split()) == words
            )
            overruled = next((each.target for each in found), None)
            yield {"lang": language.tag, **asdict(term), "glossary": overruled}


def _print_table(rows: Sequence[dict[str, Any]]) -> None:
    from perpend.cli.messages import count, printable, say

    shown = [row for row in rows if row["uses"] >= _LEAST_USES or row["rivals"]]
    if not rows:
        say("No terms yet. They are learnt from translations that the outputs or a memory hold.")
        return
    table = [
        ["Language", "Term", "Translation", "Uses", "State", "From"],
        *(line for row in shown for line in _lines(row)),
    ]
    widths = [min(_WIDEST_CELL, max(map(len, column))) for column in zip(*table, strict=True)]
    for cells in table if shown else ():
        print(printable("  ".join(map(str.ljust, cells, widths)).rstrip()))
    if hidden := len(rows) - len(shown):
        say(f"--json lists {count(hidden, 'more label')} used only once.")
    say("To overrule a term, put it in a glossary: a CSV file of `term,translation` rows, named")
    say("by --glossary or by `glossary` in perpend.toml.")


def _lines(row: dict[str, Any]) -> Iterator[list[str]]:
    """Yield a term's line, and one for each rival."""
    uses = f"{row['uses']} of {row['occurrences']}"
    yield [row["lang"], row["source"], row["target"], uses, _state(row), _place(row)]
    for rival in row["rivals"]:
        yield ["", "", rival["target"], str(rival["uses"]), "rival", _place(rival)]


def _state(row: dict[str, Any]) -> str:
    if row["glossary"]:
        return f"glossary: {row['glossary']}"
    if not row["by_person"]:
        return "a model's"
    if row["firm"]:
        return "firm"
    return "disputed" if row["rivals"] else "likely"


def _place(rendering: dict[str, Any]) -> str:
    origin = rendering["origins"][0]
    key = " ".join(origin["id"].split())
    return f"{origin['file']}: {key if len(key) <= _WIDEST_CELL else key[:_WIDEST_CELL] + '…'}"
