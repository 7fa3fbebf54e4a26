"""Word diffs, for showing how one draft differs from another."""

import re
from typing import Literal

from rapidfuzz.distance import Indel

# In scripts without spaces each character stands for a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u2e80-\u9fff]|[^\W\u0e00-\u0eff\u2e80-\u9fff]+|\s+|.", re.S)

Change = Literal["same", "removed", "added"]


def word_diff(old: str, new: str) -> list[tuple[Change, str]]:
    """Runs of text that, in order, lead from `old` to `new`."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    runs: list[tuple[Change, str]] = []
    removed = added = ""
    steps = Indel.opcodes(before, after)
    for at, step in enumerate(steps):
        gone = "".join(before[step.src_start : step.src_end])
        come = "".join(after[step.dest_start : step.dest_end])
        # A lone space between two changes would only chop them up.
        if step.tag != "equal" or (gone.isspace() and 0 < at < len(steps) - 1):
            removed, added = removed + gone, added + come
        else:
            runs += [("removed", removed), ("added", added), ("same", gone)]
            removed = added = ""
    runs += [("removed", removed), ("added", added)]
    return [run for run in runs if run[1]]
