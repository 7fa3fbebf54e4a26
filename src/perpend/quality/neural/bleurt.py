"""BLEURT-20 (Pu et al., ACL Anthology 2021.emnlp-main.58), from bleurt-pytorch's weights."""

from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor
from torch import Tensor
from transformers import AutoConfig, AutoModelForSequenceClassification

from perpend.quality.neural import MetricInput
from perpend.quality.neural.checkpoint import Checkpoint
from perpend.quality.neural.runtime import (
    Runner,
    build_without_weights,
    load_weights,
    read_weights,
    warn_if_cut,
)

_MARKS = 3  # [CLS] reference [SEP] translation [SEP]


class Model:
    """BLEURT-20 is a RemBERT with one output, under other names."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        saved = checkpoint.json("config.json")
        saved |= {"model_type": "rembert", "input_embedding_size": saved["embedding_size"]}
        config = AutoConfig.for_model(**saved)
        config.num_labels = 1
        self._limit = min(512, config.max_position_embeddings)
        self._pieces = SentencePieceProcessor(model_file=str(checkpoint.file("spm.model")))
        self._start, self._separator = self._pieces.piece_to_id(["[CLS]", "[SEP]"])
        self._model = build_without_weights(AutoModelForSequenceClassification, config)
        load_weights(self._model, {_rename(k): v for k, v in read_weights(checkpoint).items()})
        self._run = Runner(self._model, checkpoint.int8, config.pad_token_id)

    def __call__(self, rows: Sequence[MetricInput]) -> list[float]:
        pairs = [self._pieces.encode([row.reference or "", row.translation]) for row in rows]
        warn_if_cut([len(first) + len(second) + _MARKS for first, second in pairs], self._limit)
        return list(
            self._run(self._step, [self._join_within_limit(*pair) for pair in pairs]).tolist()
        )

    def _join_within_limit(self, reference: list[int], translation: list[int]) -> list[int]:
        """Return the model's input for both texts. The longer one is cut to fit the limit."""
        room = self._limit - _MARKS
        translation = translation[: max(room // 2, room - len(reference))]
        reference = reference[: room - len(translation)]
        return [self._start, *reference, self._separator, *translation, self._separator]

    def _step(self, ids: Tensor, mask: Tensor) -> Tensor:
        ends = (ids == self._separator).long()
        second = (ends.cumsum(dim=1) - ends).clamp(max=1)
        logits: Tensor = self._model(ids, attention_mask=mask, token_type_ids=second).logits
        return logits[:, 0]


def _rename(key: str) -> str:
    key = key.replace("embedding_projection", "embedding_hidden_mapping_in")
    return key.replace("bleurt.", "rembert.")
