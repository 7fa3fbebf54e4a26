"""Writes the published weights of a SmolLM model as a GGUF, without torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Fetch = Callable[[str], Path]
"""A file of the model's repository, by name."""

# llama.cpp's name for the way each family splits text before it looks for tokens.
_SPLITTING = {"llama": "smollm", "smollm3": "smaug-bpe"}
_ROWS_AT_ONCE = 4096


def write_gguf(
    path: Path,
    fetch: Fetch,
    shards: list[Path],
    template: str,
    precision: str,
    advance: Callable[[int], object] = lambda size: None,
) -> None:
    """Write the model to `path` as a GGUF.

    `precision` is the type of the matrices. `advance` is called with the bytes of weights read.
    """
    config = json.loads(fetch("config.json").read_bytes())
    family, layers = config["model_type"], config["num_hidden_layers"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, family)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{precision}"])
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_chat_template(template)
    _add_vocabulary(writer, json.loads(fetch("tokenizer.json").read_bytes()), config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[family.upper()], layers)
    for name, halves in (tensor for shard in shards for tensor in _tensors(shard)):
        if count := heads.get(name.split(".")[-2]):
            halves = _interleave_rows(halves, count)
        # The embeddings also choose each output token, and so keep eight bits.
        matrix = "Q8_0" if "embed" in name else precision
        kind = gguf.GGMLQuantizationType[matrix if halves.ndim == 2 else "F32"]
        starts = range(0, len(halves), _ROWS_AT_ONCE)
        rows = [gguf.quantize(_floats(halves[at : at + _ROWS_AT_ONCE]), kind) for at in starts]
        known_as = str(names.get_name(name, try_suffixes=(".weight",)))
        writer.add_tensor(known_as, np.concatenate(rows), raw_dtype=kind)
        advance(halves.nbytes)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: Any, config: Any) -> None:
    kinds = dict.fromkeys(tokenizer["model"]["vocab"], gguf.TokenType.NORMAL)
    numbers = dict(tokenizer["model"]["vocab"])
    for added in tokenizer["added_tokens"]:
        numbers[added["content"]] = added["id"]
        kinds[added["content"]] = gguf.TokenType["CONTROL" if added["special"] else "USER_DEFINED"]
    tokens = sorted(numbers, key=numbers.__getitem__)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_SPLITTING[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds[token] for token in tokens])
    writer.add_token_merges([" ".join(m) if isinstance(m, list) else m for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(shard: Path) -> Iterator[tuple[str, NDArray[np.uint16]]]:
    """Yield each tensor, mapped from disk as raw bfloat16, which `safetensors` cannot give."""
    data = np.memmap(shard, mode="r")
    body = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, place in json.loads(data[8:body].tobytes()).items():
        if name != "__metadata__":
            start, end = place["data_offsets"]
            yield name, data[body + start : body + end].view(np.uint16).reshape(place["shape"])


def _floats(halves: NDArray[np.uint16]) -> NDArray[np.float32]:
    """Return bfloat16 values as float32, of which they are the upper half."""
    return (halves.astype(np.uint32) << 16).view(np.float32)


def _interleave_rows(rows: NDArray[np.uint16], heads: int) -> NDArray[np.uint16]:
    """Return each head's rows in llama.cpp's order.

    llama.cpp rotates neighbouring rows of a head, where transformers rotates its two halves.
    """
    order = np.arange(len(rows)).reshape(heads, 2, -1).transpose(0, 2, 1)
    return rows[order.ravel()]
