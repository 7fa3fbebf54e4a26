"""TermBase eXchange, in its 2008 (`martif`) and 2019 (`tbx`) forms."""

import re
from collections.abc import Iterator

from perpend.errors import InputError
from perpend.formats.core.xml import Element, parse
from perpend.languages import Language
from perpend.terms.pairs import best_names, no_entries
from perpend.types import Term

REJECTED = re.compile(
    r"deprecated|superseded|obsolete|forbidden|rejected|not.?recommended|do.?not.?use", re.I
)
_STATUS = re.compile("status|normativeauthorization|usage$")
_PREFERRED = re.compile("preferred|standardized")
_KEEP = re.compile(
    r"(dnt|do.?not.?translate|(un|non.?)translatable)=(yes|true|1)"
    r"|(?<!un)(?<!non)(?<!non.)translatable=(no|false|0)"
)


def read_tbx(data: bytes, source: Language, target: Language) -> list[Term]:
    """Each source term of a concept, paired with the concept's preferred translation."""
    root = parse(data).root
    if root.name.lower() not in {"martif", "tbx"}:
        raise InputError(f"This is not TBX: it starts with <{root.tag}>.", hint="Export it as TBX.")
    concepts = list(root.descendants("termEntry", "conceptEntry"))
    names = {_language(section) for concept in concepts for section in _sections(concept)}
    sources, targets = best_names(names, source, target), best_names(names, target, source)
    terms: dict[str, Term] = {}
    for concept in concepts:
        translations = _terms(concept, targets)
        keep = _KEEP.search(_facts(concept))
        for text, facts in _terms(concept, sources):
            if keep or _KEEP.search(facts):
                terms.setdefault(text, Term(text, text, _note(concept)))
            elif translations:
                # An abbreviation that both languages list stays what it is.
                same = any(text == other for other, _ in translations)
                chosen = text if same else translations[0][0]
                terms.setdefault(text, Term(text, chosen, _note(concept)))
    if not terms:
        raise no_entries(source, target, names)
    return list(terms.values())


def _sections(concept: Element) -> list[Element]:
    return concept.elements("langSet", "langSec")


def _language(section: Element) -> str:
    return section.get("xml:lang") or section.get("lang")


def _terms(concept: Element, languages: list[str]) -> list[tuple[str, str]]:
    """The usable terms of these languages, best first, each with its facts."""
    found: list[tuple[tuple[int, bool, int], str, str]] = []
    for rank, name in enumerate(languages):
        for section in (s for s in _sections(concept) if _language(s) == name):
            for group in section.elements("tig", "ntig", "termSec"):
                term = next(group.descendants("term"), None)
                status = " ".join(value for kind, value in _fields(group) if _STATUS.search(kind))
                if term and term.text.strip() and not REJECTED.search(status):
                    order = (rank, not _PREFERRED.search(status), len(found))
                    found.append((order, " ".join(term.text.split()), _facts(group)))
    return [(text, facts) for _, text, facts in sorted(found)]


def _fields(element: Element) -> Iterator[tuple[str, str]]:
    """Data categories and their values, whether named by a `type` or by an element of their own."""
    for child in element.elements():
        if child.name.endswith("Grp"):
            yield from _fields(child)
        elif not child.elements() and child.name != "term":
            yield child.get("type", child.name).lower(), child.text.strip().lower()


def _facts(element: Element) -> str:
    return " ".join(f"{kind}={value}" for kind, value in _fields(element))


def _note(concept: Element) -> str:
    notes = concept.descendants("descrip", "definition")
    definition = next((n.text for n in notes if n.get("type", n.name) == "definition"), "")
    return " ".join(definition.split())
