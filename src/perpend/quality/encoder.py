"""A multilingual sentence encoder on CTranslate2, converted from its weights without torch."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from perpend.system.downloads import convert_once, fetch

REPO = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The model was trained on 128 tokens, two of which mark the start and the end.
_WINDOW = 126
_BATCH = 32

Vectors = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Encoded:
    """One text as unit vectors, so that a dot product is a cosine."""

    text: str
    ids: list[int]
    sentence: Vectors
    tokens: Vectors
    spans: list[tuple[int, int]]
    """Where each token stands in the text, once that is stripped."""


class Encoder:
    """Turns texts into vectors. On first use it downloads 470 MB and converts that to int8."""

    def __init__(self) -> None:
        folder = convert_once(f"{REPO}-int8", _convert)
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def __call__(self, texts: Sequence[str]) -> list[Encoded]:
        """Return each text's vectors. A long text is read whole, in windows of equal size."""
        split = [self._tokenizer.encode(t.strip(), add_special_tokens=False) for t in texts]
        windows = [_windows(pieces.ids) for pieces in split]
        states = iter(self._states([window for text in windows for window in text]))
        encoded = []
        for text, pieces, own in zip(texts, split, windows, strict=True):
            parts = [next(states) for _ in own]
            sentence = np.concatenate(parts).mean(axis=0)
            tokens = np.concatenate([part[1:-1] for part in parts])
            vectors = _unit(sentence), _unit(tokens)
            encoded.append(Encoded(text, pieces.ids, *vectors, pieces.offsets))
        return encoded

    def _states(self, windows: list[list[int]]) -> list[Vectors]:
        start, end = (self._tokenizer.token_to_id(mark) for mark in ("<s>", "</s>"))
        order = sorted(range(len(windows)), key=lambda i: len(windows[i]))
        found = {}
        for at in range(0, len(order), _BATCH):
            batch = order[at : at + _BATCH]
            output = self._model.forward_batch([[start, *windows[i], end] for i in batch])
            for i, row in zip(batch, np.array(output.last_hidden_state), strict=True):
                found[i] = row[: len(windows[i]) + 2]
        return [found[i] for i in range(len(windows))]


def _windows(ids: list[int]) -> list[list[int]]:
    count = math.ceil(len(ids) / _WINDOW) or 1
    return [ids[len(ids) * i // count : len(ids) * (i + 1) // count] for i in range(count)]


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit


def _convert(folder: Path) -> None:
    config, tokenizer, weights = (
        fetch(REPO, name, logging.getLogger(__name__).warning)
        for name in ("config.json", "tokenizer.json", "model.safetensors")
    )
    spec = _bert_spec(json.loads(config.read_bytes()), load_file(weights))
    # The model is given token ids, so its vocabulary needs only the right size.
    spec.register_vocabulary([str(i) for i in range(spec.get_vocabulary_size())])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    (folder / "tokenizer.json").write_bytes(tokenizer.read_bytes())


def _bert_spec(config: dict[str, Any], weights: dict[str, Any]) -> Any:
    from ctranslate2 import specs  # slow: it imports torch where that is installed

    def linear(target: Any, *names: str) -> None:
        target.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        target.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def norm(target: Any, name: str) -> None:
        target.gamma = weights[f"{name}.LayerNorm.weight"]
        target.beta = weights[f"{name}.LayerNorm.bias"]

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of type 0, so that embedding folds into those of the positions.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    norm(encoder.layernorm_embedding, "embeddings")
    for i, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{i}", layer.self_attention
        projections = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        linear(attention.linear[0], *projections)
        linear(attention.linear[1], f"{name}.attention.output.dense")
        norm(attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec
