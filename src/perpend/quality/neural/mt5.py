"""MetricX-24 (Juraska et al., ACL Anthology 2024.wmt-1.35): mT5 read as a count of errors."""

from collections.abc import Sequence

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from transformers import AutoConfig, AutoModel

from perpend.quality.neural import MetricInput
from perpend.quality.neural.checkpoint import Checkpoint
from perpend.quality.neural.runtime import (
    Runner,
    build_without_weights,
    load_weights,
    read_weights,
    warn_if_cut,
)

# The released checkpoints hold no tokenizer. All sizes of mT5 share this one.
_TOKENIZER = Checkpoint("google/mt5-xl")
_SCORE_TOKEN = 250089
# 1,536 tokens, less the end mark, which the model was trained without.
_LIMIT = 1535


class Model:
    def __init__(self, checkpoint: Checkpoint) -> None:
        saved = checkpoint.json("config.json")
        config = AutoConfig.for_model(**saved | {"model_type": "mt5"})
        own = checkpoint.path and (checkpoint.path / "spiece.model").exists()
        pieces = (checkpoint if own else _TOKENIZER).file("spiece.model")
        self._pieces = SentencePieceProcessor(model_file=str(pieces))
        weights = read_weights(checkpoint)
        # Only one logit is read, so one row of the output layer does.
        tied = saved.get("tie_word_embeddings", False)
        output = weights["shared.weight" if tied else "lm_head.weight"][_SCORE_TOKEN].float()
        self._output = output * (config.d_model**-0.5 if tied else 1)
        self._model = build_without_weights(AutoModel, config)
        for stack in ("encoder", "decoder"):
            weights[f"{stack}.embed_tokens.weight"] = weights["shared.weight"]
        load_weights(self._model, weights)
        self._run = Runner(self._model, checkpoint.int8, pad=0)

    def __call__(self, rows: Sequence[MetricInput]) -> list[float]:
        inputs = self._pieces.encode([_prompt(row) for row in rows])
        warn_if_cut([len(ids) for ids in inputs], _LIMIT)
        states = self._run(self._step, [ids[:_LIMIT] for ids in inputs])
        return list((states @ self._output).clamp(0, 25).tolist())

    def _step(self, ids: Tensor, mask: Tensor) -> Tensor:
        start = torch.zeros_like(ids[:, :1])
        output = self._model(ids, attention_mask=mask, decoder_input_ids=start, use_cache=False)
        states: Tensor = output.last_hidden_state
        return states[:, 0]


def _prompt(row: MetricInput) -> str:
    reference = "" if row.reference is None else f" reference: {row.reference}"
    return f"source: {row.source} candidate: {row.translation}{reference}"
