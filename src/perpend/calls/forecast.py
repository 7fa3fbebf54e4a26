"""What some segments will take, told from their length alone. A dry run builds the real prompts."""

from collections.abc import Sequence
from math import ceil

from perpend.calls.meter import TYPICAL_SHARE
from perpend.models.base import estimate_tokens
from perpend.types import Segment, Usage

_PASSAGE_TOKENS, _PASSAGE_SEGMENTS = 2400, 100
_DRAFT_PROMPT, _REVIEW_PROMPT, _TOKENS_PER_NUMBER = 150, 300, 5
_GROWTH = 1.4
"""Of a translation over its source, in tokens."""


def forecast(segments: Sequence[Segment]) -> Usage:
    if not segments:
        return Usage()
    texts = estimate_tokens(" ".join(each.text for each in segments))
    notes = estimate_tokens(" ".join(each.description for each in segments))
    passages = ceil(max(texts / _PASSAGE_TOKENS, len(segments) / _PASSAGE_SEGMENTS))
    body = TYPICAL_SHARE * texts + _TOKENS_PER_NUMBER * len(segments)
    # The draft and the review each read the sources and notes. The review reads the drafts too.
    read = 2 * (body + TYPICAL_SHARE * notes) + _GROWTH * TYPICAL_SHARE * texts
    read += (_DRAFT_PROMPT + _REVIEW_PROMPT) * passages
    return Usage(2 * passages, round(read), round(_GROWTH * body))
