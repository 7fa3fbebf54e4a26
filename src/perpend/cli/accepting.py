"""`--accept` in a run on several files, where one id may stand for many segments."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from perpend.cli.messages import say
from perpend.cli.targets import Target
from perpend.errors import InputError
from perpend.sync.accepting import command, concerns_drafts, match, no_match

_LISTED = 20


def aim_accepts(
    targets: list[Target], paths: Sequence[str], *, languages_named: bool, on_ray: bool
) -> list[Target]:
    """Leave each CHECK@ID to the outputs that it matches, or refuse if the user must choose."""
    values = [value for value in dict.fromkeys(targets[0].rerun.accept) if "@" in value]
    if len(targets) == 1 or not values:
        return targets
    matches = _matches(targets, values, on_ray)
    named = {Path(path).resolve() for path in paths}
    for value, indexes in matches.items():
        own = [targets[at] for at in sorted(indexes)]
        sources, languages = {t.source.resolve() for t in own}, {t.label for t in own}
        if (len(sources) > 1 and sources - named) or (len(languages) > 1 and not languages_named):
            raise _ambiguous(value, own)
    for value in values:
        if not matches[value]:
            say(no_match(value))

    def narrowed(at: int, target: Target) -> Target:
        own = (each for each in target.rerun.accept if each not in matches or at in matches[each])
        return replace(target, rerun=replace(target.rerun, accept=tuple(own)))

    return [narrowed(*each) for each in enumerate(targets)]


def unmatched(targets: Sequence[Target], matched: Collection[str]) -> Iterator[str]:
    """Yield a message for each bare CHECK that no file had. The engine tells of a CHECK@ID."""
    for value in dict.fromkeys(value for target in targets for value in target.rerun.accept):
        if "@" not in value and value not in matched:
            yield no_match(value)


def _matches(targets: Sequence[Target], values: Sequence[str], on_ray: bool) -> dict[str, set[int]]:
    """Return for each value the indexes of the targets that have its finding, or may have it."""
    found: dict[str, set[int]] = {value: set() for value in values}
    pending: dict[str, set[int]] = {value: set() for value in values}
    untraced: dict[str, set[int]] = {value: set() for value in values}
    for at, target in enumerate(targets):
        if on_ray or not target.output or str(target.options.format).lower() == "lines":
            for value in filter(concerns_drafts, values):  # No lock keeps any text.
                pending[value].add(at)
            continue
        try:
            plan = target.plan()
        except InputError:  # It is reported when its turn comes.
            continue
        for value in values:
            own = match(plan, value)
            for kind, some in (found, own.found), (pending, own.pending), (untraced, own.untraced):
                if some:
                    kind[value].add(at)
    return {value: (found[value] or untraced[value]) | pending[value] for value in values}


def _ambiguous(value: str, targets: Sequence[Target]) -> InputError:
    lines = [f"  {command(t.source, t.output, t.options, value)}" for t in targets[:_LISTED]]
    if len(targets) > _LISTED:
        lines.append(f"  and {len(targets) - _LISTED:,} more")
    return InputError(
        f"--accept {shlex.quote(value)} could apply to {len(targets):,} files, "
        "so nothing was written.",
        hint="\n".join(
            ["Run the command for the one that you mean, with your other flags:", *lines]
        ),
    )
