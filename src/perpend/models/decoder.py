"""Runs a CTranslate2 model on whatever jobs are waiting, in batches of similar length."""

import asyncio
import threading
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from perpend.errors import SetupError
from perpend.models.local import cores
from perpend.models.vocabularies import vocabulary_in
from perpend.system.batching import Batcher

_MOST_JOBS = 4096
# Padding included. Memory grows with the batch, and only a small model gains from twice as many.
_BATCH_TOKENS = 1024
_SMALL_MODEL_BYTES = 2**27
_MOST_WORKERS = 4
# CTranslate2 has one seed for the whole process.
_SAMPLING = threading.Lock()


@dataclass(frozen=True, slots=True, order=True)
class Job:
    source: tuple[str, ...]
    prefix: tuple[str, ...]
    """Tokens that the output is forced to start with."""
    most: int
    """The cap on tokens after the prefix."""
    temperature: float = 0.0
    sample: int = 0


@dataclass(frozen=True, slots=True)
class Output:
    text: str
    """What followed the prefix. A character outside the vocabulary is `UNKNOWN`."""
    tokens: int
    logprob: float
    """The sum over its tokens."""
    truncated: bool


class Decoder:
    """A loaded model and its tokenizer. `await decoder.run(job)` joins the next batch."""

    def __init__(self, folder: Path, concurrency: int) -> None:
        import ctranslate2

        # Small models gain more from several batches at once than from threads within one.
        workers = min(cores(), _MOST_WORKERS, concurrency)
        try:
            self._pieces = vocabulary_in(folder)
            self._translator = ctranslate2.Translator(
                str(folder),
                device="auto",
                compute_type="auto",
                inter_threads=workers,
                intra_threads=cores() // workers,
            )
        except (RuntimeError, ValueError, MemoryError) as error:
            raise SetupError(
                f"{folder} could not be loaded: {str(error).rstrip('.')}.",
                hint="If the folder is damaged, delete it and fetch or convert it again.",
            ) from None
        small = (folder / "model.bin").stat().st_size < _SMALL_MODEL_BYTES
        self._batch_tokens = _BATCH_TOKENS * (2 if small else 1)
        self._threads = ThreadPoolExecutor(workers)
        self.run = Batcher(self._run_all, _MOST_JOBS)

    def encode(self, text: str) -> tuple[str, ...]:
        return tuple(self._pieces.encode(text))

    def knows(self, text: str) -> bool:
        """Whether the vocabulary can spell `text`."""
        return self._pieces.knows(text)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def _run_all(self, jobs: Sequence[Job]) -> list[Output]:
        loop = asyncio.get_running_loop()
        batches = _batches(set(jobs), self._translator.num_translators, self._batch_tokens)
        running = (loop.run_in_executor(self._threads, self._decode, batch) for batch in batches)
        outputs = {job: out for done in await asyncio.gather(*running) for job, out in done}
        return [outputs[job] for job in jobs]

    def _decode(self, batch: list[Job]) -> list[tuple[Job, Output]]:
        import ctranslate2

        temperature = batch[0].temperature
        with _SAMPLING if temperature else nullcontext():
            if temperature:
                ctranslate2.set_random_seed(zlib.crc32(ascii(batch).encode()) >> 1)
            results = self._translator.translate_batch(
                [job.source for job in batch],
                [job.prefix for job in batch] if any(job.prefix for job in batch) else None,
                beam_size=1,
                sampling_topk=40 if temperature else 1,
                sampling_temperature=temperature or 1,
                max_input_length=0,
                max_decoding_length=max(len(job.prefix) + job.most for job in batch) + 1,
                return_scores=True,
                length_penalty=0,
            )
        return [
            (job, self._output(job, result.hypotheses[0][len(job.prefix) :], result.scores[0]))
            for job, result in zip(batch, results, strict=True)
        ]

    def _output(self, job: Job, tokens: list[str], logprob: float) -> Output:
        # A batch runs to its longest cap. Each job is cut to its own, whatever its neighbours.
        kept = tokens[: job.most]
        words = [t for t in kept if not t.startswith(("<extra_id_", "<pad>"))]
        text = self._pieces.decode(words)
        share = len(kept) / len(tokens) if tokens else 1
        return Output(" ".join(text.split()), len(kept), logprob * share, len(tokens) > job.most)


def _batches(jobs: set[Job], workers: int, tokens: int) -> Iterator[list[Job]]:
    """Yield batches, at least one per worker, longest first so that the workers end together."""
    room = min(tokens, sum(len(job.source) for job in jobs) / workers)
    batch: list[Job] = []
    widest = 0
    for job in sorted(jobs, key=_batching_key, reverse=True):
        widest = max(widest, len(job.source))
        if batch and (len(batch) * widest >= room or job.temperature != batch[0].temperature):
            yield batch
            batch, widest = [], len(job.source)
        batch.append(job)
    yield batch


def _batching_key(job: Job) -> tuple[float, int, int, Job]:
    """Return a sort key that groups jobs by cap, since those tend to end together."""
    return job.temperature, job.most, len(job.source), job
