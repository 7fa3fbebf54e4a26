"""What the checks find in texts that an output already holds."""

from collections.abc import Iterable, Iterator

from perpend.quality.base import Pair
from perpend.quality.checker import Checker
from perpend.sync.comparing import level_markup
from perpend.sync.decisions import Keep, Placed
from perpend.sync.plan import Plan
from perpend.system import plugins
from perpend.types import Finding


def findings(
    plan: Plan, decisions: Iterable[Placed], checks: Iterable[str]
) -> Iterator[tuple[Placed, Finding]]:
    """Yield each finding about these decisions' texts that these checks of form make."""
    pair = plan.pair
    checker = Checker({*checks} & {*plugins.names("checks")}, pair.options.skip_checks)
    languages = pair.source_lang, pair.target_lang
    for each in decisions:
        if isinstance(each, Keep) and each.entry.by:
            segment, text = level_markup(each.segment, each.text)
            terms = plan.glossary.find(segment.prose)
            both = Pair(segment, text, *languages, terms=terms, plural=segment.plural)
            yield from ((each, finding) for finding in checker(both))
