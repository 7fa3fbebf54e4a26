"""The `lines` format as a stream, in flat memory whatever the file's size.

A corpus has no lock: a rerun gets finished lines from the cache, and writes the output anew.
"""

from collections.abc import Iterable, Iterator
from contextlib import aclosing
from dataclasses import replace
from itertools import islice, repeat
from pathlib import Path
from typing import BinaryIO

from perpend.api.excerpts import numbers
from perpend.api.files import Progress, Report
from perpend.engine.job import Item, make_job
from perpend.engine.pipeline import results
from perpend.engine.services import Services
from perpend.engine.survey import with_brief
from perpend.engine.upgrade import resume_old_run
from perpend.errors import InputError
from perpend.formats.documents.lines import one_line, segment
from perpend.settings import Options, Rerun
from perpend.settings.resolving import source_language
from perpend.system.storage import reading, sniff_encoding
from perpend.types import Segment

_SAMPLE_BYTES = 2**20
LONGEST_LINE = 2**20


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        return sniff_encoding(file.read(_SAMPLE_BYTES))


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line's text and its end."""
    with reading(path):
        encoding = encoding_of(path)
        with path.open(encoding=encoding, newline="") as text:
            try:
                for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 2), "")):
                    body = line.rstrip("\r\n")
                    if len(body) > LONGEST_LINE:
                        raise InputError(
                            f"Line {number + 1} is over {LONGEST_LINE:,} characters long.",
                            hint="Split it, or use --format text.",
                        )
                    yield body if number else body.removeprefix("\ufeff"), line[len(body) :]
            except UnicodeError:
                raise InputError(f"It is not all {encoding}.", "Save it as UTF-8.") from None


async def work_on_lines(
    source: Path,
    output: BinaryIO | None,
    services: Services,
    options: Options,
    rerun: Rerun,
    progress: Progress | None,
) -> Report:
    """Write UTF-8, with each line's own end. A line that fails keeps its source."""
    total = sum(1 for _ in read_lines(source))
    job = make_job(services, options, source_language(options, _segments(source)))
    job = job if rerun.redo else resume_old_run(job)
    plain = map(Item, _segments(source))
    if options.document_terms:
        job = await with_brief(job, list(map(Item, _segments(source))))
    items = (
        replace(
            item, draft=draft, accepted=frozenset(c for c, _ in rerun.accepted(item.segment.id))
        )
        for item, draft in zip(plain, _drafts(rerun.draft, total), strict=True)
    )
    if rerun.chapters is not None:
        raise InputError("Lines have no chapters.", "Use --segments.")
    chosen = numbers(rerun.segments, "segments")
    some = islice(items if rerun.draft or rerun.accept else plain, chosen.start, chosen.stop)
    total = len(range(total)[chosen.start : chosen.stop])
    report = Report(job.source.tag, job.target.tag, terms=job.survey.keywords)
    lines = read_lines(source)

    def write(some: Iterable[tuple[str, str]]) -> None:
        if output:
            output.writelines((line + end).encode(errors="replace") for line, end in some)

    write(islice(lines, chosen.start))
    async with aclosing(results(job, some, total)) as done:
        async for result in done:
            line, end = next(lines)
            write([(one_line(result.masked) if result.masked else line, end)])
            report.counts[result.status] += 1
            if progress:
                progress(replace(result, file=str(source)), total)
    write(lines)
    return report


def _segments(source: Path) -> Iterator[Segment]:
    return (segment(number, line) for number, (line, _) in enumerate(read_lines(source)))


def _drafts(path: str | Path | None, total: int) -> Iterator[str | None]:
    if path is None:
        return repeat(None, total)
    count = sum(1 for _ in read_lines(Path(path)))
    if count != total:
        raise InputError(
            f"{path} has {count} lines and the source has {total}.", "Give one draft a line."
        )
    return (line for line, _ in read_lines(Path(path)))
