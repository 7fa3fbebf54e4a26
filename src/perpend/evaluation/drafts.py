"""The flawed drafts of DTG's Figures 3 and 7: a good text with words dropped or swapped."""

import random
from collections.abc import Mapping
from typing import Any

from perpend.evaluation.datasets import DataSet


def flawed_drafts(data: DataSet, settings: Mapping[str, Any]) -> list[str]:
    """Return a draft for each row. A word damaged at one rate is so at every higher rate too."""
    references = [row.references[0] for row in data.rows]
    texts = data.other_outputs() if settings["draft"] == "other" else references
    drop, swap = settings.get("drop", 0), settings.get("swap", 0)
    if not (drop or swap):
        return texts
    space = " " if data.target.spaced else ""

    def split(text: str) -> list[str]:
        return text.split() if space else list(text)

    vocabulary = [word for text in references for word in split(text)]
    drafts = []
    for row, text in zip(data.rows, texts, strict=True):
        chance = random.Random(row.id)
        draws = [(w, chance.random(), chance.random(), chance.random()) for w in split(text)]
        words = (
            vocabulary[int(which * len(vocabulary))] if swapping < swap else word
            for word, dropping, swapping, which in draws
            if dropping >= drop
        )
        drafts.append(space.join(words))
    return drafts
