"""GGUF files for tests and benchmarks, written without torch and kept between runs."""

import json
from functools import partial

import gguf
import numpy as np

from perpend.models.smollm import write_gguf
from perpend.system.downloads import convert_once, fetch

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"

_LETTERS = {f"<0x{byte:02X}>" for byte in range(ord("a"), ord("z") + 1)}
GEMMA_WINDOW = 32
# Model-written, after the turn markers and the thinking switch of Gemma 4's own template.
GEMMA_TEMPLATE = (
    "{{ bos_token }}"
    "{% if enable_thinking %}<|turn>system\n<|think|><turn|>\n{% endif %}"
    "{% for turn in messages %}"
    "<|turn>{{ turn.role | replace('assistant', 'model') }}\n{{ turn.content | trim }}<turn|>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|turn>model\n{% endif %}"
)


def smollm_gguf():
    """The path of SmolLM2-135M-Instruct at Q8_0. It follows chat turns but cannot translate."""
    name = "SmolLM2-135M-Instruct-Q8_0.gguf"
    return convert_once("tests-smollm2", lambda folder: _write_smollm(folder / name)) / name


def tiny_gemma(path, template=GEMMA_TEMPLATE):
    """Write a Gemma 4 with random weights, shaped as E2B is, and return `path`.

    It has sliding-window and full layers, shared KV layers and per-layer embeddings. It reads and
    writes single bytes, and writes only letters.
    """
    width, head, sliding = 64, 32, [True, False, True, False]
    writer = gguf.GGUFWriter(path, "gemma4")
    writer.add_block_count(len(sliding))
    writer.add_context_length(131072)
    writer.add_embedding_length(width)
    writer.add_embedding_length_per_layer_input(head)
    writer.add_feed_forward_length(width)
    writer.add_head_count(width // head)
    writer.add_head_count_kv(1)
    for key in ("key_length", "value_length", "key_length_swa", "value_length_swa"):
        writer.add_uint32(f"gemma4.attention.{key}", head)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_sliding_window(GEMMA_WINDOW)
    writer.add_sliding_window_pattern(sliding)
    writer.add_shared_kv_layers(2)
    tokens = _add_gemma_tokenizer(writer)
    writer.add_chat_template(template)

    stacked = head * len(sliding)
    shapes = {
        "token_embd": (len(tokens), width),
        "output": (len(tokens), width),
        "output_norm": (width,),
        "rope_freqs": (head // 2,),
        "per_layer_token_embd": (len(tokens), stacked),
        "per_layer_model_proj": (stacked, width),
        "per_layer_proj_norm": (head,),
    }
    layer = {
        (width,): "attn_norm post_attention_norm ffn_norm post_ffw_norm post_norm",
        (head,): "attn_q_norm attn_k_norm",
        (width, width): "attn_q attn_output ffn_gate ffn_up ffn_down",
        (head, width): "attn_k attn_v inp_gate",
        (width, head): "proj",
    }
    for number in range(len(sliding)):
        shapes |= {f"blk.{number}.{n}": s for s, names in layer.items() for n in names.split()}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        weights = random.normal(0, 0.2, shape) if len(shape) == 2 else np.ones(shape)
        if name == "output":
            weights *= 5 * np.array([[token in _LETTERS] for token in tokens])
        writer.add_tensor(f"{name}.weight", weights.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_gemma_tokenizer(writer):
    control = ["<pad>", "<eos>", "<bos>", "<unk>", "<|turn>", "<turn|>", "<|think|>"]
    tokens = control + [f"<0x{byte:02X}>" for byte in range(256)]
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_token_types([gguf.TokenType["CONTROL" if t in control else "BYTE"] for t in tokens])
    writer.add_eos_token_id(1)
    writer.add_bos_token_id(2)
    writer.add_unk_token_id(3)
    writer.add_add_bos_token(True)
    writer.add_add_space_prefix(False)
    return tokens


def _write_smollm(path):
    get = partial(fetch, SMOLLM)
    template = json.loads(get("tokenizer_config.json").read_bytes())["chat_template"]
    write_gguf(path, get, [get("model.safetensors")], template, "Q8_0")
