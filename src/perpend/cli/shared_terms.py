"""Keeps one language's glossary or memory out of another's translation."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from perpend.errors import InputError
from perpend.languages import Language, language
from perpend.settings import Options
from perpend.terms.unnamed import find_unnamed_pair, how_to_name


def refuse_shared_file(setting: str, uses: Iterable[Options]) -> None:
    """Refuse a file that names no language, if several languages have it as this setting."""
    users: dict[Path, dict[Language, str]] = defaultdict(dict)
    for options in uses:
        if options.to and (file := getattr(options, setting)):
            users[Path(str(file))][language(options.to)] = options.source or "en"
    for path, sources in users.items():
        pairs = ((language(source), target) for target, source in sources.items())
        if len(sources) > 1 and (pair := find_unnamed_pair(path, *pairs)):
            raise InputError(
                f"{path} does not say which language its translations are in, and would be "
                f"used for {', '.join(each.tag for each in sources)}.",
                hint=f"{how_to_name(path, *pair)}, or keep a file for each language and put "
                f"{{lang}} in the {setting}'s name.",
            )
