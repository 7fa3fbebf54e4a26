"""Automatic stand-ins for the papers' error counts. Each gives a row's cases and its total."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

from fastchrf import pairwise_chrf

from perpend.errors import SetupError
from perpend.evaluation.datasets import DataRow, DataSet

Outputs = Sequence[tuple[DataRow, str]]
Counts = list[tuple[int, int]]

TAGGER = "dslim/bert-base-NER"
_ENTITIES = ("PER", "ORG", "LOC")
_ALIGNER = "aligner:paraphrase-multilingual-MiniLM-L12-v2|method:argmax"
_ALARM = 0.5


@dataclass(frozen=True)
class Proxy:
    count: Callable[[Outputs], Counts]
    signature: str
    note: str
    higher_is_better: bool = False


def check_applicable(name: str, data: DataSet) -> None:
    """Raise if the proxy means nothing on this data."""
    if not data.definition.translates:
        raise SetupError("It is for translation only.")
    if name == "entity-errors" and data.target.code != "en":
        raise SetupError("The tagger reads English only.")
    if name == "right-sense" and not all(row.contrast for row in data.rows):
        raise SetupError("Each row needs a `contrast`: a translation with the wrong sense.")


def _under_translation(outputs: Outputs) -> Counts:
    from perpend.evaluation.alignment import align

    counts = []
    for source, reference, output in _encode_words(outputs):
        wanted, given = ({at for at, _ in align(source, side)} for side in (reference, output))
        counts.append((len(wanted - given), len(source.texts)))
    return counts


def _unsupported_words(outputs: Outputs) -> Counts:
    from perpend.evaluation.alignment import align

    counts = []
    for source, reference, output in _encode_words(outputs):
        supported = {at for side in (source, reference) for at, _ in align(output, side)}
        counts.append((len(output.texts) - len(supported), len(output.texts)))
    return counts


def _encode_words(outputs: Outputs) -> list[list[Any]]:
    """Return the words of each source, first reference and output."""
    from perpend.evaluation.alignment import encode
    from perpend.quality.encoder import Encoder

    triples = [(row.source, row.references[0], text) for row, text in outputs]
    words = encode(_load_once(Encoder), [text for triple in triples for text in triple])
    return [[words[text] for text in triple] for triple in triples]


def _detached_segments(outputs: Outputs) -> Counts:
    from perpend.quality.embed import Embed

    alarm = Embed()
    scores = alarm.predict([row.source for row, _ in outputs], [text for _, text in outputs])
    return [(int(alarm.risk(score) > _ALARM), 1) for score in scores]


def _entity_errors(outputs: Outputs) -> Counts:
    counts = []
    for row, text in outputs:
        names = entities(row.references[0])
        counts.append((sum(name.casefold() not in text.casefold() for name in names), len(names)))
    return counts


@lru_cache(maxsize=8192)
def entities(text: str) -> tuple[str, ...]:
    """Return the people, organizations and places that an English text names."""
    found = _load_once(_tagger)(text) if text.strip() else []
    return tuple(text[e["start"] : e["end"]] for e in found if e["entity_group"] in _ENTITIES)


def _tagger() -> Any:
    if not (find_spec("torch") and find_spec("transformers")):
        raise SetupError(
            "The tagger needs the neural extra.",
            "In perpend's folder, run: pip install '.[neural]'",
        )
    import transformers

    from perpend.quality.neural.checkpoint import Checkpoint

    # Otherwise it reports the checkpoint's unused pooler, at length.
    logging.getLogger("transformers").setLevel(logging.ERROR)
    checkpoint = Checkpoint(TAGGER)
    with checkpoint.loading("entity-errors"):
        names = ("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors")
        (folder,) = {str(checkpoint.file(name).parent) for name in names}
        return transformers.pipeline(
            "token-classification", folder, aggregation_strategy="first", stride=64
        )


def _right_sense(outputs: Outputs) -> Counts:
    rivals = [[row.references[0], row.contrast] for row, _ in outputs]
    scores = pairwise_chrf([[text] for _, text in outputs], rivals)
    return [(int(right > wrong), 1) for ((right, wrong),) in scores]


@cache
def _load_once(load: Callable[[], Any]) -> Any:
    return load()


PROXIES = {
    "under-translation": Proxy(
        _under_translation,
        _ALIGNER,
        "the share of source words that align to the reference but not to the output. A freer "
        "wording counts too.",
    ),
    "entity-errors": Proxy(
        _entity_errors,
        f"tagger:{TAGGER}|types:PER,ORG,LOC|case:lc",
        "the share of the reference's people, organizations and places that the output lacks. "
        "Another spelling counts too.",
    ),
    "hallucinated-segments": Proxy(
        _detached_segments,
        f"alarm:embed|risk:>{_ALARM}",
        "the share of outputs that set off the embed alarm, which also rings for omissions and "
        "copies of the source.",
    ),
    "hallucinated-words": Proxy(
        _unsupported_words,
        _ALIGNER,
        "the share of output words that align to neither the source nor the reference. Some "
        "function words of a sound translation count too.",
    ),
    "right-sense": Proxy(
        _right_sense,
        "nearest:chrf",
        "the share of outputs that are nearer, by chrF, to the translation with the right sense "
        "than to the one with the wrong sense.",
        higher_is_better=True,
    ),
}
