"""llama.cpp's server, run inside this process and reached over loopback with a one-time key.

HTTP rather than the binding's own methods: only HTTP can save a slot or cancel a call.
"""

import asyncio
import json
import os
import re
import secrets
import shutil
import tempfile
import weakref
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perpend.errors import SetupError
from perpend.models.base import Transient
from perpend.models.local import cores

if TYPE_CHECKING:
    import aiohttp

# Encoders and encoder-decoders. The server loads some of them and then ends the process.
_NOT_CHAT = re.compile(rb"general\.architecture.{12}(t5|clip|[a-z-]*bert)", re.DOTALL)
_LONGEST_HEADER = 2**24
_SILENT = -1
# Progress is reported, and a cancelled call dropped, only between batches. These take seconds.
_CPU_BATCH = 128
NO_DATE = "/system_override"


class LlamaServer:
    """A loaded GGUF with `slots` sequences of `context` tokens each."""

    def __init__(self, path: Path, context: int, slots: int) -> None:
        # By default OpenMP's threads spin for each other, which with one core busy is many times
        # slower. It reads this when it is loaded.
        os.environ.setdefault("GOMP_SPINCOUNT", "5000")
        import xllamacpp

        _require_chat_gguf(path)
        self.key = secrets.token_urlsafe(32)
        self.folder = Path(tempfile.mkdtemp(prefix="perpend-llama-"))
        """Where slots are saved."""
        # The binding stops a server when its last reference goes, so this list holds the only one.
        running: list[Any] = []
        self._stop = weakref.finalize(self, _stop, running, self.folder)
        try:
            running.append(xllamacpp.Server(self._settings(path, context, slots)))
        except RuntimeError:
            self._stop()
            raise SetupError(
                f"llama.cpp could not load {path}.",
                hint="The file may be cut short, too new for this xllamacpp, or too large for "
                "memory. Fetch it again, upgrade xllamacpp, or lower --concurrency. "
                "PERPEND_LLAMA_LOG=1 shows llama.cpp's own messages.",
            ) from None
        self.address: str = running[0].listening_address
        with path.open("rb") as file:
            self.dates_itself = NO_DATE.encode() in file.read(_LONGEST_HEADER)
        """Its chat template starts with a preamble that `NO_DATE` turns off."""
        self._session: aiohttp.ClientSession | None = None
        self._loop: asyncio.AbstractEventLoop | None = None

    async def post(self, route: str, body: Mapping[str, Any]) -> Any:
        """The response's JSON, which may be an error."""
        async with self._open_post(route, body) as response:
            return await response.json()

    async def chat(self, body: Mapping[str, Any], progress: Callable[[int], None]) -> Any:
        """A Chat Completions response. It is streamed, so that `progress` hears the tokens done."""
        streamed = {"stream": True, "stream_options": {"include_usage": True}}
        asked = {"top_logprobs": 1, **body, **streamed, "return_progress": True}
        tokens: list[dict[str, Any]] = []
        read, reason, usage = 0, None, None
        async with self._open_post("/v1/chat/completions", asked) as response:
            if response.status != 200:
                return await response.json()
            async for line in response.content:
                chunk = json.loads(line[6:]) if line.startswith(b"data: {") else {}
                if "error" in chunk:
                    return chunk
                usage = chunk.get("usage", usage)
                read = chunk.get("prompt_progress", {}).get("processed", read)
                for choice in chunk.get("choices", ()):
                    # The server may hold text back for a token or two, so a chunk counts as one.
                    if added := choice["delta"].get("content"):
                        odds = choice.get("logprobs", {}).get("content", ())
                        tokens.append({"token": added, "logprob": sum(t["logprob"] for t in odds)})
                        if odds and "top_logprobs" in body:
                            tokens[-1]["top_logprobs"] = odds[-1].get("top_logprobs")
                    reason = choice["finish_reason"] or reason
                progress(read + len(tokens))
        text = "".join(token["token"] for token in tokens)
        whole = {"message": {"content": text}, "logprobs": {"content": tokens}}
        return {"choices": [whole | {"finish_reason": reason or "error"}], "usage": usage}

    async def aclose(self) -> None:
        if self._session and self._loop is asyncio.get_running_loop():
            await self._session.close()
        self._stop()

    @asynccontextmanager
    async def _open_post(
        self, route: str, body: Mapping[str, Any]
    ) -> AsyncIterator["aiohttp.ClientResponse"]:
        """Post a body and yield the response, with no timeout, since a machine may be slow."""
        import aiohttp

        if self._session is None or self._loop is not asyncio.get_running_loop():
            self._loop = asyncio.get_running_loop()
            self._session = aiohttp.ClientSession(
                self.address,
                connector=aiohttp.TCPConnector(force_close=True),
                headers={"Authorization": f"Bearer {self.key}"},
                timeout=aiohttp.ClientTimeout(),
            )
        try:
            async with self._session.post(route, json=body) as response:
                yield response
        except aiohttp.ClientError as error:
            raise Transient(f"llama.cpp did not answer ({type(error).__name__}).") from None

    def _settings(self, path: Path, context: int, slots: int) -> Any:
        import xllamacpp

        settings = xllamacpp.CommonParams()
        settings.model.path = str(path)
        settings.verbosity = 3 if os.environ.get("PERPEND_LLAMA_LOG") else _SILENT
        settings.n_parallel = slots
        settings.n_ctx = context * slots
        settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = cores()
        # As many layers as fit go to the GPU, if this build of llama.cpp finds one.
        settings.n_gpu_layers = -1
        if all(each["name"] in ("CPU", "BLAS") for each in xllamacpp.get_device_info()):
            settings.n_batch = settings.n_ubatch = _CPU_BATCH
        settings.enable_reasoning = 0
        # Without it, a model with sliding-window attention computes a cached prefix again.
        settings.swa_full = True
        # Saved slots do the work of the server's own cache of idle prompts, which takes 8 GB.
        settings.cache_ram_mib = 0
        settings.slot_save_path = f"{self.folder}{os.sep}"
        settings.hostnames = ["127.0.0.1"]
        settings.api_keys = [self.key]
        settings.ui = settings.endpoint_slots = False
        return settings


def json_grammar(schema: Mapping[str, Any] | None) -> str:
    """A grammar that allows nothing before the JSON.

    Given the schema itself, llama.cpp lets a model such as Gemma 4 think first, until its cap.
    Given free white space, a small model can write tabs until then.
    """
    import xllamacpp

    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return str(xllamacpp.json_schema_to_grammar({**(schema or {}), "x-guidance": spacing}))


def _require_chat_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            header = file.read(4096)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}.", hint="Check the path.") from None
    if not header.startswith(b"GGUF"):
        raise SetupError(
            f"{path} is not a GGUF file.",
            hint="Name a .gguf file of weights. Clones made without Git LFS hold only pointers.",
        )
    if _NOT_CHAT.search(header):
        raise SetupError(
            f"{path} is not a chat model.",
            hint="Name an instruction-tuned model. T5 and MADLAD-400 run with --model ct2:NAME.",
        )


def _stop(running: list[Any], folder: Path) -> None:
    running.clear()
    shutil.rmtree(folder, ignore_errors=True)
