"""Turns what the user wrote in `--model` into models."""

import re
from dataclasses import replace

from perpend.errors import InputError
from perpend.models.base import Connection, Model
from perpend.system import plugins

_PROVIDERS = {"openai", "azure", "anthropic", "gemini", "openrouter", "ollama"}
_GUESSES = (
    (r"\.gguf$", "gguf"),
    (r"\.jsonl(\.gz)?$", "replay"),
    (r"^(gpt-|o\d|chatgpt)", "openai"),
    (r"^claude", "anthropic"),
    (r"^gemini-", "gemini"),
    (r"^(openai|anthropic|google|meta-llama|mistralai|deepseek|x-ai)/", "openrouter"),
    (r"^(llama|qwen|gemma|mistral|phi|deepseek|aya)[^/]*$", "ollama"),
)


def open_models(spec: str, connection: Connection, *, after: str = "") -> list[Model]:
    """The models of `NAME`, `NAME:ARGUMENT` or a chain `A,B`, in order. Nothing is loaded yet.

    The base URL belongs to the first provider named, so no other's key is sent there. For a miner
    or judge, `after` is the translator's spec, whose providers come first.
    """
    parts = _split_chain(spec)
    providers = [kind for kind in map(_kind, _split_chain(after) + parts) if kind in _PROVIDERS]
    others = set(providers) - set(providers[:1])
    at_home = replace(connection, base_url=None)
    return [_open(part, at_home if _kind(part) in others else connection) for part in parts]


def model_arguments(spec: str) -> list[str]:
    """Return what follows the colon for each model of a chain that may be loaded from disk."""
    local = (part for part in _split_chain(spec) if _kind(part) not in _PROVIDERS)
    return [part.partition(":")[2].strip() for part in local]


def _split_chain(spec: str) -> list[str]:
    """Split at commas, except those within the name of a file."""
    parts: list[str] = []
    for part in spec.split(","):
        in_path = parts and re.match(r"\s*(gguf|replay):(?!.*\.(gguf|jsonl|gz)\s*$)", parts[-1])
        if in_path and _kind(part) not in plugins.names("models"):
            parts[-1] += f",{part}"
        else:
            parts.append(part)
    return [part.strip() for part in parts]


def _kind(spec: str) -> str:
    return spec.partition(":")[0].strip().lower()


def _open(spec: str, connection: Connection) -> Model:
    if _kind(spec) not in (known := plugins.names("models")):
        guess = next((kind for pattern, kind in _GUESSES if re.search(pattern, spec.lower())), None)
        hint = (
            f"Did you mean --model {guess}:{spec[:200]}?"
            if guess
            else f"Write NAME or NAME:ARGUMENT, where NAME is one of: {', '.join(known)}."
        )
        raise InputError(f"{spec[:60]!r} is not a known model.", hint)
    model: Model = plugins.load("models", _kind(spec))(spec.partition(":")[2].strip(), connection)
    return model
