"""What some segments will take, told from their length alone. A dry run builds the real prompts."""

from collections.abc import Sequence
from math import ceil

from perpend.calls.meter import TYPICAL_SHARE
from perpend.models.base import estimate_tokens
from perpend.types import Segment, Usage

_PASSAGE_TOKENS, _PROMPT_TOKENS, _TOKENS_PER_NUMBER = 400, 150, 5
# What `auto` adds to one draft of each passage, and a translation to its source's length.
_READ_AGAIN, _WRITTEN = 1.5, 1.4


def forecast(segments: Sequence[Segment]) -> Usage:
    if not segments:
        return Usage()
    texts = estimate_tokens(" ".join(each.text for each in segments))
    notes = estimate_tokens(" ".join(each.description for each in segments))
    calls, body = ceil(texts / _PASSAGE_TOKENS), TYPICAL_SHARE * texts
    body += _TOKENS_PER_NUMBER * len(segments)
    read = body + TYPICAL_SHARE * notes + _PROMPT_TOKENS * calls
    return Usage(calls, round(_READ_AGAIN * read), round(_WRITTEN * body))
