"""Keeps one language's terms out of another's translation."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from perpend.errors import InputError
from perpend.languages import Language, language
from perpend.settings import Options
from perpend.system.storage import read_bytes
from perpend.terms.glossary import serves_one_language


def refuse_shared_glossary(uses: Iterable[Options]) -> None:
    """Refuse a glossary that names no language, if the settings of several languages name it."""
    users: dict[Path, dict[Language, str]] = defaultdict(dict)
    for options in uses:
        if options.to and options.glossary:
            users[Path(str(options.glossary))][language(options.to)] = options.source or "en"
    for path, sources in users.items():
        if len(sources) > 1 and (pair := _find_unnamed_pair(path, sources)):
            raise InputError(
                f"{path} does not say which language its translations are in, and would be used "
                f"for {', '.join(each.tag for each in sources)}.",
                hint=f"Give it a first row that names its columns, such as {pair}, or keep a file "
                "for each language and put {lang} in the glossary's name.",
            )


def _find_unnamed_pair(path: Path, sources: Mapping[Language, str]) -> str:
    for target, source in sources.items():
        with suppress(InputError):  # The run reports it, knowing the source's language.
            if serves_one_language(path, read_bytes(path), language(source), target):
                return f"{language(source).tag},{target.tag}"
    return ""
