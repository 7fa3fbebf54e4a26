"""The chat models that have a name of their own: `default` and `smollm3`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from perpend.errors import InputError
from perpend.models.base import Connection, Model
from perpend.models.llama import Llama, download
from perpend.system.downloads import convert_once, fetch

GEMMA = "unsloth/gemma-4-E2B-it-GGUF/gemma-4-E2B-it-Q4_K_M.gguf"
SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"

_SMOLLM3_FILE = "SmolLM3-3B-Q4_0.gguf"
_SMOLLM3_LANGUAGES = ("en", "fr", "es", "de", "it", "pt")
_SMOLLM3_HINT = "Run the same command again, which goes on from here, or use --model starter."


def default(argument: str, connection: Connection) -> Model:
    _refuse_argument("default", argument)
    return Llama("default", GEMMA, partial(download, GEMMA, connection), connection)


def smollm3(argument: str, connection: Connection) -> Model:
    _refuse_argument("smollm3", argument)
    file = partial(smollm3_file, connection.notify)
    model = Llama("smollm3", f"{SMOLLM3}/{_SMOLLM3_FILE}", file, connection)
    model.languages = _SMOLLM3_LANGUAGES
    return model


def smollm3_file(notify: Callable[[str], None]) -> Path:
    """Return the path of SmolLM3's GGUF. Its makers publish none, so it is made on first use."""

    def build(folder: Path) -> None:
        from rich.console import Console
        from rich.progress import Progress

        from perpend.models.smollm import write_gguf

        get = partial(fetch, SMOLLM3, notify=notify, hint=_SMOLLM3_HINT)
        index = json.loads(get("model.safetensors.index.json").read_bytes())
        shards = [get(name) for name in sorted(set(index["weight_map"].values()))]
        template = get("chat_template.jinja").read_text("utf-8")
        notify(f"Converting {SMOLLM3} to a GGUF of 1.9 GB. This happens once.")
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("Converting", total=index["metadata"]["total_size"])
            write_gguf(
                folder / _SMOLLM3_FILE, get, shards, template, "Q4_0", partial(bar.advance, task)
            )

    return convert_once(f"{SMOLLM3}-Q4_0", build) / _SMOLLM3_FILE


def _refuse_argument(name: str, argument: str) -> None:
    if argument:
        raise InputError(f"{name} takes no argument.", hint=f"Use --model {name}, or gguf:FILE.")
