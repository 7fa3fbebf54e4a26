"""Which of a catalog's entries the user leaves out, by patterns for their ids."""

import re
from collections.abc import Iterable, Sequence

from perpend.settings import Options
from perpend.types import Segment


def left_out(segments: Iterable[Segment], options: Options) -> set[str]:
    if not (options.keys or options.exclude_keys):
        return set()
    wanted, unwanted = _matcher(options.keys or ["*"]), _matcher(options.exclude_keys)
    return {each.id for each in segments if not wanted.match(each.id) or unwanted.match(each.id)}


def _matcher(patterns: Sequence[str]) -> re.Pattern[str]:
    """`*` is any text. A pattern also takes what lies below it: `menu` takes `menu.open`."""
    either = "|".join(".*".join(map(re.escape, re.split(r"\*+", each))) for each in patterns)
    return re.compile(rf"(?:{either or '(?!)'})(?:\Z|[.\[@])", re.DOTALL)
