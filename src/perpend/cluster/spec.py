"""What a worker must know of a job, and the work on one part."""

import hashlib
import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from perpend.cluster.base import Corpus
from perpend.engine.job import Item, Job, make_job
from perpend.engine.pipeline import results
from perpend.engine.services import Services
from perpend.engine.upgrade import resume_old_run
from perpend.languages import Language
from perpend.models.addresses import without_mark
from perpend.settings import Options, Rerun, Setup
from perpend.system.storage import read_bytes, reading
from perpend.types import Result, Segment

_FILES = ("task", "examples", "glossary", "memory")
_ALWAYS_IN_DIGEST = """anchors bilingual candidate columns detection document_terms effort examples
    exclude_keys extend_cues faithful formality format glossary instructions keys line_length mark
    memory neighbours pack reading_speed retry_failed select shots skip_checks source strategy style
    task to""".split()  # noqa: SIM905
"""Any other option counts only when it is set, so that a new one loses no stored checkpoint."""
_SETUP_IN_DIGEST = ("model", "miner", "judge", "base_url", "context_size")
"""The fields of `Setup` that bear on a result. The others may change between runs of a job."""


@dataclass(frozen=True)
class JobSpec:
    setup: Setup = field(repr=False)  # A base URL may hold a password.
    options: Options
    rerun: Rerun
    corpus: Corpus
    source: Language
    files: dict[str, bytes] = field(repr=False)
    """The contents of the files that options name, which other nodes may lack."""

    def share_among(self, workers: int) -> "JobSpec":
        """Return the spec with one worker's share of the rate and the concurrency."""
        rpm, concurrency = self.setup.rpm, self.setup.concurrency
        setup = replace(
            self.setup,
            rpm=rpm and rpm / workers,
            concurrency=concurrency and concurrency // workers,
        )
        return replace(self, setup=setup)

    def write_files(self, folder: Path) -> "JobSpec":
        """Write the named files into `folder`, and return the spec with their new paths."""
        paths = {
            name: folder / name / Path(getattr(self.options, name)).name for name in self.files
        }
        for name, path in paths.items():
            path.parent.mkdir()
            path.write_bytes(self.files[name])
        return replace(self, options=replace(self.options, **paths))  # type: ignore[arg-type]

    def digest(self, source: Path) -> str:
        """Return a name that two runs share only if one's results serve the other."""
        with reading(source), source.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        options = asdict(replace(self.options, source=self.source.tag, retry_failed=False))
        options |= {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        options = {
            name: value for name, value in options.items() if value or name in _ALWAYS_IN_DIGEST
        }
        plain = replace(self.setup, base_url=without_mark(self.setup.base_url))
        setup = [getattr(plain, name) for name in _SETUP_IN_DIGEST]
        shape = json.dumps(
            [content, options, setup, self.rerun.accept], sort_keys=True, default=str
        )
        return hashlib.sha256(shape.encode()).hexdigest()[:32]

    def job(self, services: Services) -> Job:
        job = make_job(services, self.options, self.source, self.corpus.kind)
        return job if self.rerun.redo else resume_old_run(job)

    async def work(self, job: Job, segments: Sequence[Segment]) -> AsyncGenerator[Result, None]:
        items = (
            Item(each, accepted=frozenset(check for check, _ in self.rerun.accepted(each.id)))
            for each in segments
        )
        async with aclosing(results(job, items)) as done:
            async for result in done:
                yield result


def named_files(options: Options) -> dict[str, bytes]:
    values = {name: getattr(options, name) for name in _FILES}
    paths = {name: Path(value) for name, value in values.items() if isinstance(value, str | Path)}
    return {name: read_bytes(path) for name, path in paths.items() if path.is_file()}
