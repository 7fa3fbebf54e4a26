"""Progress, messages and the closing summary, all on standard error."""

import asyncio
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from perpend.cli.messages import count, printable, say
from perpend.text.places import list_places
from perpend.types import Result, Usage

if TYPE_CHECKING:
    from rich.progress import Progress

    from perpend.api.engine import Engine
    from perpend.api.files import Report
    from perpend.calls.meter import Exchange

_LISTED = {"failed": 20, "flagged": 5}
_REWRITES = ("refined", "readdressed")
_FIRST_LOG_SECONDS, _LOG_EVERY_SECONDS = 5, 30
_LEAST_SHOWN = 0.00005
"""Dollars."""
_TICK_SECONDS = 0.25
_LEAST_SECONDS_LEFT = 60


class Display:
    def __init__(self, *, quiet: bool, explain_id: str | None) -> None:
        self.counts: Counter[str] = Counter()
        self._quiet, self._explain_id = quiet, explain_id
        self._reused_calls = self._marked = 0
        self._review: Counter[str] = Counter()
        self._places: dict[str | None, list[str]] = {}
        self._to_explain: Result | None = None
        self._bar: Progress | None = None
        self._label, self._done = "", 0
        self._total: int | None = None
        self._logged = time.monotonic()
        self._log_after = _FIRST_LOG_SECONDS
        self._scrolling = False
        self._told: set[str] = set()

    @contextmanager
    def running(self, engine: "Engine") -> Iterator[None]:
        """Sum up at the end, also of a run that stops midway."""
        started = time.monotonic()
        self._tick(engine)
        try:
            yield
        finally:
            self._ticker.cancel()
            self.pause()
            if not self._quiet and (self.counts or engine.usage.calls):
                say(self._summary(engine, time.monotonic() - started))

    def begin(self, label: str) -> None:
        self.pause()
        self._label, self._done = label, 0
        self._total = None

    def pause(self) -> None:
        """Take the bar off the screen, until the next file begins."""
        self._label = ""
        if self._bar:
            self._bar.stop()
            self._bar = None

    def stdout(self, *, streaming: bool) -> BinaryIO:
        """Results that scroll by on the terminal are progress enough, and a bar would tear them."""
        self._scrolling = streaming and sys.stdout.isatty()
        return sys.stdout.buffer

    def notify(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            say(message)

    def heard(self, result: Result, total: int) -> None:
        self.counts[result.status] += 1
        self._reused_calls += result.reused.calls
        if result.candidates and result.status in ("ok", "flagged"):
            self._review["reviewed" if result.reviewed else "unreviewed"] += 1
            self._review["mended"] += result.reviewed and result.origin in _REWRITES
        if result.segment.place and result.status in ("flagged", "failed"):
            self._places.setdefault(result.file, []).append(result.segment.place)
        self._done, self._total = self._done + 1, total
        if self._is_more_telling(result):
            self._to_explain = result
        listed = 0 if self._quiet and result.status != "failed" else _LISTED.get(result.status, 0)
        if self.counts[result.status] <= listed:
            place = f"{result.file}, " if result.file else ""
            why = next((f for f in result.findings if f.severity != "minor"), None)
            cause = f"{why.check}: {why.message}" if why else ""
            say(f"{place}segment {result.id} ({result.lang}) {result.status}. {cause}"[:400])
        if self._done == total:
            self.pause()

    def finished(self, name: str, output: Path | None, report: "Report", detected: bool) -> None:
        self.pause()
        self._marked += report.marked
        if self._quiet:
            return
        if output:
            tally = ", ".join(f"{n:,} {status}" for status, n in report.counts.items())
            say(f"{name} → {output} ({report.source_lang} to {report.lang}: {tally or 'no text'})")
        elif detected:
            say(f"{name}: read as {report.source_lang}; --from sets the language.")

    def unchanged(
        self, name: str, output: Path | None, report: "Report", notices: Sequence[str]
    ) -> None:
        """Report a file that was not read, as nothing has changed since its last run."""
        self.counts += report.counts
        for message in notices:
            self.notify(message)
        self.finished(name, output, report, detected=False)

    def explain(self, exchanges: "list[Exchange] | None") -> None:
        from perpend.cli.explain import explain
        from perpend.cli.prompts import exchanges_about, show_exchanges

        if self._to_explain:
            show_exchanges(exchanges_about(self._to_explain, exchanges or []), replies=True)
            explain(self._to_explain)
        else:
            say("There is no such segment to explain.")

    def estimate(self, engine: "Engine", *, as_json: bool) -> None:
        """Print a dry run's figures."""
        if as_json:
            print(json.dumps({"estimate": asdict(engine.usage) | {"cost": engine.cost}}))
            return
        print(f"Estimate: {_spending(engine.usage, engine.cost)}.")
        if engine.cost is None:
            print("The model's price is not known; --price IN,OUT gives a cost.")
        print("Cached replies are left out. Retries, rewrites and reasoning come on top.")

    def _is_more_telling(self, result: Result) -> bool:
        if self._explain_id is not None:
            return result.id == self._explain_id
        best = self._to_explain
        weigh = [(len(each.candidates), each.risk) for each in (result, best or result)]
        return best is None or weigh[0] > weigh[1]

    def _tick(self, engine: "Engine") -> None:
        """Results come in order and in bursts, so the engine's own count is shown."""
        self._ticker = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick, engine)
        meter, now = engine.meter, time.monotonic()
        # Workers on a cluster count for themselves.
        done, total = (
            (meter.finished, meter.segments) if meter.segments else (self._done, self._total)
        )
        # Before the first tokens, a download may be drawing a bar of its own.
        if self._quiet or not self._label or not (meter.tokens or engine.usage.calls or self._done):
            return
        state = f"{done:,} of {total:,}, " if total else ""
        state += count(meter.tokens or engine.usage.tokens, "token")
        # Near the end, the calls that doubt will ask for outweigh those that are known.
        if (left := meter.seconds_left or 0) >= _LEAST_SECONDS_LEFT:
            state += f", about {_span(left)} left"
        if not sys.stderr.isatty():
            if now - self._logged > self._log_after:  # Soon at first, and then less often.
                self._logged, self._log_after = now, min(2 * self._log_after, _LOG_EVERY_SECONDS)
                say(f"{self._label}: {state}")
        elif not self._scrolling:
            bar = self._bar or self._start_bar()
            bar.update(bar.task_ids[0], completed=done, total=total, state=state)

    def _start_bar(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.TextColumn("{task.fields[state]}"),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._bar.add_task(printable(self._label)[-30:], total=None, state="")
        self._bar.start()
        return self._bar

    def _summary(self, engine: "Engine", seconds: float) -> str:
        tally = ", ".join(f"{n:,} {status}" for status, n in self.counts.items())
        lines = [
            f"{count(self.counts.total(), 'segment')} in {_span(seconds)}: {tally or 'none done'}.",
            _spending(engine.usage, engine.cost)
            + (f"; {count(self._reused_calls, 'call')} reused." if self._reused_calls else "."),
        ]
        if engine.unreported_calls:
            lines.append(
                f"The server reported no usage for {count(engine.unreported_calls, 'call')}, "
                "so their tokens and cost are not known."
            )
        if engine.saving >= _LEAST_SHOWN:
            lines.append(f"That is ${engine.saving:.4f} under the list price.")
        lines += self._about_review()
        if self._marked:
            lines.append(
                f"{count(self._marked, 'new text')} marked for review (fuzzy, in a PO file), which "
                "an app may not show. To ship unreviewed text, use --mark flagged or --mark none."
            )
        if self.counts["failed"]:
            lines.append(
                "Failed segments stay untranslated. Try --retry-failed or another model, or "
                "if a finding is wrong, name its file and add --accept CHECK@ID."
            )
        if self.counts["flagged"]:
            lines.append("Flagged segments need a look: see `perpend review OUTPUT`, or --json.")
        for file, places in self._places.items():
            lines.append(f"Look at {list_places(places)}{f' of {file}' if file else ''}.")
        return "\n".join(lines)

    def _about_review(self) -> Iterator[str]:
        if reviewed := self._review["reviewed"]:
            yield f"{count(reviewed, 'segment')} reviewed, {self._review['mended']:,} mended."
        if unreviewed := self._review["unreviewed"]:
            yield f"{count(unreviewed, 'segment')} not reviewed: only the form was checked."


def _spending(usage: Usage, cost: float | None) -> str:
    if usage.calls and not usage.tokens:
        return count(usage.calls, "call")
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    tokens = f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out"
    return f"{count(usage.calls, 'call')}, {tokens}" + (f", ${cost:.4f}" if cost else "")


def _span(seconds: float) -> str:
    return f"{seconds:.{int(seconds < 10)}f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
