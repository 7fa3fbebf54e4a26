"""COMET's regression, referenceless and unified (CometKiwi) models, as unbabel-comet runs them.

Rei et al., ACL Anthology 2020.emnlp-main.213 and 2022.wmt-1.60.
"""

import re
from collections.abc import Sequence
from typing import Any

import torch
import yaml
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from perpend.errors import InputError, SetupError
from perpend.quality.neural import MetricInput
from perpend.quality.neural.checkpoint import Checkpoint
from perpend.quality.neural.runtime import (
    Runner,
    build_without_weights,
    load_weights,
    unpickle,
    warn_if_cut,
)

_REGRESSION, _UNIFIED = "regression_metric", "unified_metric"
_KINDS = (_REGRESSION, "referenceless_regression_metric", _UNIFIED)
_ENCODERS = {"XLM-RoBERTa": "xlm-roberta", "XLM-RoBERTa-XL": "xlm-roberta-xl"}
# What unbabel-comet assumes where a checkpoint is older than the setting.
_ASSUMED: dict[str, Any] = {
    "encoder_model": "XLM-RoBERTa",
    "pretrained_model": "xlm-roberta-large",
    "layer": "mix",
    "layer_norm": True,
    "layer_transformation": "softmax",
    "pool": "avg",
    "activations": "Tanh",
    "final_activation": None,
    "input_segments": ["mt", "src", "ref"],
}


class Model:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._name = checkpoint.name
        settings, weights = _read(checkpoint)
        self._settings = settings
        # Checkpoints name XLM-R as the hub did before each repository had an owner.
        name = re.sub(
            r"^(?=xlm-roberta-(base|large)$)", "FacebookAI/", settings["pretrained_model"]
        )
        base = Checkpoint(name)
        self._tokenizer = Tokenizer.from_file(str(base.file("tokenizer.json")))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        kind = _ENCODERS[settings["encoder_model"]]
        config = AutoConfig.for_model(**base.json("config.json") | {"model_type": kind})
        self._positions = config.max_position_embeddings - 2
        self._encoder = build_without_weights(AutoModel, config, add_pooling_layer=False)
        load_weights(self._encoder, weights, "encoder.model.")
        self._head = _build_head(settings, weights)
        self._mix = _layer_weights(settings, weights, config.num_hidden_layers + 1)
        self._run = Runner(self._encoder, checkpoint.int8, config.pad_token_id)

    def __call__(self, rows: Sequence[MetricInput]) -> list[float]:
        kind = self._settings["class_identifier"]
        with_references = rows[0].reference is not None
        if kind == _REGRESSION and not with_references:
            raise InputError(
                f"{self._name} needs references.",
                hint="Name a QE checkpoint, or use it with: perpend score --metric comet:NAME",
            )
        texts = {"mt": [row.translation for row in rows], "src": [row.source for row in rows]}
        if with_references:
            texts["ref"] = [row.reference or "" for row in rows]
        ids = {side: self._tokenize(own) for side, own in texts.items()}
        return list(
            (self._score_jointly(ids) if kind == _UNIFIED else self._score_separately(ids))
            .flatten()
            .tolist()
        )

    def _score_separately(self, ids: dict[str, list[list[int]]]) -> Tensor:
        """Return scores from encoding each text alone and comparing their vectors."""
        mt, src = self._run(self._vector, ids["mt"]), self._run(self._vector, ids["src"])
        features = [mt, src]
        if self._settings["class_identifier"] == _REGRESSION:
            ref = self._run(self._vector, ids["ref"])
            features = [mt, ref, mt * ref, (mt - ref).abs()]
        scores: Tensor = self._head(torch.cat([*features, mt * src, (mt - src).abs()], dim=1))
        return scores

    def _score_jointly(self, ids: dict[str, list[list[int]]]) -> Tensor:
        """Return scores from encoding the texts as one. With a reference, three are averaged."""
        sides = [s for s in ids if s != "mt" and s in self._settings["input_segments"]]
        readings = [["src"], ["ref"], sides] if len(sides) == 2 else [sides]
        scores = []
        for reading in readings:
            joined = ids["mt"]
            for side in reading:  # <s> a </s></s> b </s>
                joined = [[*a, a[-1], *b[1:]] for a, b in zip(joined, ids[side], strict=True)]
            warn_if_cut([len(row) for row in joined], self._positions)
            vectors = self._run(self._vector, [row[: self._positions] for row in joined])
            scores.append(self._head(vectors))
        return torch.stack(scores).mean(dim=0)

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        limit = self._positions - 2
        rows = [self._tokenizer.encode(text).ids for text in texts]
        warn_if_cut([len(row) for row in rows], limit)
        return [[*row[:-1][: limit - 1], row[-1]] for row in rows]

    def _vector(self, ids: Tensor, mask: Tensor) -> Tensor:
        layers = self._encoder(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        pool, real = self._settings["pool"], mask.unsqueeze(-1)
        first: Tensor = layers[-1][:, 0]
        if pool == "default":
            return first
        states = torch.zeros_like(layers[0])
        for weight, layer in zip(self._mix, layers, strict=True):
            states += weight * (
                _standardize(layer, real) if self._settings["layer_norm"] else layer
            )
        if pool == "max":
            return states.masked_fill(real == 0, -torch.inf).amax(dim=1)
        return states[:, 0] if pool == "cls" else (states * real).sum(dim=1) / real.sum(dim=1)


def _read(checkpoint: Checkpoint) -> tuple[dict[str, Any], dict[str, Tensor]]:
    listed = yaml.safe_load(checkpoint.file("hparams.yaml").read_bytes())
    kind, encoder = listed["class_identifier"], (_ASSUMED | listed)["encoder_model"]
    if kind not in _KINDS or encoder not in _ENCODERS:
        raise SetupError(
            f"{checkpoint.name} is a {kind} on {encoder}, which perpend cannot run.",
            hint="Name a COMET, COMET-QE or CometKiwi checkpoint that is built on XLM-RoBERTa.",
        )
    named = checkpoint.path
    if not (named and named.is_file()):
        named = checkpoint.file("checkpoints/model.ckpt", "model.ckpt")
    saved = unpickle(named)
    # The settings saved with the weights win over hparams.yaml, but for the two below.
    settings = _ASSUMED | dict(saved.get("hyper_parameters") or listed)
    settings["class_identifier"] = kind
    if listed.get("layer_transformation") == "sparsemax_patch":
        settings["layer_transformation"] = "softmax"  # what CometKiwi was really trained with
    if kind == _UNIFIED:
        settings |= {"pool": "cls", "layer": settings.get("sent_layer", "mix")}
    settings["layer_norm"] &= settings["layer"] == "mix"
    return settings, saved["state_dict"]


def _build_head(settings: dict[str, Any], weights: dict[str, Tensor]) -> nn.Module:
    """Return the regression head: linear layers, each followed by an activation and dropout."""
    layers: list[nn.Module] = []
    while (weight := weights.get(f"estimator.ff.{len(layers)}.weight")) is not None:
        between = getattr(nn, settings["activations"].title())()
        layers += [nn.Linear(weight.shape[1], weight.shape[0]), between, nn.Identity()]
    if not layers:
        raise ValueError("there are no weights for estimator.ff")
    last = getattr(nn, (settings["final_activation"] or "identity").title())()
    head = nn.Sequential(*layers[:-2], last)
    load_weights(head, weights, "estimator.ff.")
    return head.float().requires_grad_(False)


def _layer_weights(settings: dict[str, Any], weights: dict[str, Tensor], count: int) -> list[float]:
    if settings["layer"] != "mix":
        return list(torch.eye(count)[settings["layer"]].tolist())
    name = "layerwise_attention"
    logits = torch.cat([weights[f"{name}.scalar_parameters.{i}"] for i in range(count)]).float()
    sparse = settings["layer_transformation"] == "sparsemax"
    shares = _sparsemax(logits) if sparse else logits.softmax(dim=0)
    return list((weights[f"{name}.gamma"] * shares).tolist())


def _sparsemax(logits: Tensor) -> Tensor:
    """The nearest point whose entries are at least 0 and sum to 1 (arXiv:1602.02068)."""
    sums = logits.sort(descending=True).values.cumsum(dim=0)
    threshold = ((sums - 1) / torch.arange(1, len(logits) + 1)).max()
    return (logits - threshold).clamp(min=0)


def _standardize(layer: Tensor, real: Tensor) -> Tensor:
    """Mean 0 and variance 1 over each text's tokens and dimensions together."""
    size = real.sum(dim=1, keepdim=True) * layer.shape[-1]
    centred = layer - (layer * real).sum(dim=(1, 2), keepdim=True) / size
    variance = (centred * real).square().sum(dim=(1, 2), keepdim=True) / size
    return centred / (variance + 1e-12).sqrt()
