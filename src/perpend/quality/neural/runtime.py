"""What the learned metrics share: reading weights safely, and running batches on a device."""

import logging
import warnings
from collections import OrderedDict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers.initialization import no_init_weights

from perpend.quality.neural.checkpoint import Checkpoint

_BATCH_TOKENS = 4096
_WEIGHTS = ("pytorch_model.bin", "model.safetensors")


class _Inert:
    """Stands in for whatever a pickle names besides tensors, so that none of its code runs."""

    def __new__(cls, *arguments: object) -> Any:
        return OrderedDict()


def unpickle(path: Path) -> dict[str, Any]:
    """Return a file's tensors and plain values.

    Other objects, such as callbacks, become mappings.
    """
    names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    with torch.serialization.safe_globals([(_Inert, name) for name in names]):
        return dict(torch.load(path, map_location="cpu", weights_only=True))


def read_weights(checkpoint: Checkpoint) -> dict[str, Tensor]:
    """The weights that transformers saved, in one file or in shards."""
    files = [checkpoint.file(*_WEIGHTS, *(f"{name}.index.json" for name in _WEIGHTS))]
    if files[0].suffix == ".json":
        shards = set(checkpoint.json(files[0].name)["weight_map"].values())
        files = [checkpoint.file(name) for name in sorted(shards)]
    weights: dict[str, Tensor] = {}
    for file in files:
        weights |= load_file(file) if file.suffix == ".safetensors" else unpickle(file)
    return weights


def build_without_weights(architecture: Any, config: Any, **options: object) -> nn.Module:
    """Return a model of one of transformers' auto classes, skipping its slow random weights."""
    with no_init_weights():
        model: nn.Module = architecture.from_config(config, **options)
    return model


def load_weights(module: nn.Module, weights: dict[str, Tensor], prefix: str = "") -> None:
    """Give `module` the weights under `prefix`. Raise if any is missing."""
    own = {k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)}
    if missing := module.load_state_dict(own, strict=False, assign=True).missing_keys:
        raise ValueError(f"there are no weights for {prefix}{missing[0]}")


def warn_if_cut(lengths: Sequence[int], limit: int) -> None:
    if count := sum(length > limit for length in lengths):
        logging.getLogger(__name__).warning(
            "%d of %d inputs exceed the metric's %d tokens, so their ends are not scored. "
            "Split them into sentences.",
            *(count, len(lengths), limit),
        )


class Runner:
    """Runs a model on a GPU if there is one. int8 always runs on the CPU."""

    def __init__(self, model: nn.Module, int8: bool, pad: int) -> None:
        gpu = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else ""
        self.device = torch.device(gpu if gpu and not int8 else "cpu")
        self._pad = pad
        # int8 scales a whole batch at once, which would let one row change another's score.
        self._batch_tokens = 0 if int8 else _BATCH_TOKENS
        model.to(self.device, torch.float32).eval().requires_grad_(False)
        if int8:
            _quantize(model)

    def __call__(
        self, step: Callable[[Tensor, Tensor], Tensor], inputs: Sequence[Sequence[int]]
    ) -> Tensor:
        """`step(ids, mask)` for each input. Equal inputs run once, and like lengths together."""
        waiting = sorted(dict.fromkeys(map(tuple, inputs)), key=len)
        found: dict[tuple[int, ...], Tensor] = {}
        while waiting:
            size = max(1, self._batch_tokens // len(waiting[-1]))
            batch = waiting[-size:]
            del waiting[-size:]
            rows = [torch.tensor(row) for row in batch]
            ids = pad_sequence(rows, batch_first=True, padding_value=self._pad)
            mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
            with torch.inference_mode():
                values = step(ids.to(self.device), mask.to(self.device)).cpu()
            found.update(zip(batch, values, strict=True))
        return torch.stack([found[tuple(row)] for row in inputs])


def _quantize(model: nn.Module) -> None:
    quantize: Callable[..., object] = torch.ao.quantization.quantize_dynamic
    with warnings.catch_warnings():
        # torch marks this as deprecated in favour of a further package, torchao.
        warnings.simplefilter("ignore")
        quantize(model, {nn.Linear}, torch.qint8, inplace=True)
