"""--batch, against a scripted provider that bills by the published rules."""

import asyncio
import json
import re
import time
from pathlib import Path

import pytest

from perpend.calls import batches, scheduler
from perpend.calls.budget import Budget
from perpend.calls.cache import Cache, cache_path
from perpend.calls.gateway import Gateway
from perpend.models.base import Connection
from perpend.models.pseudo import pseudo_text
from perpend.models.registry import open_models
from tests.tooling import calls
from tests.tooling.batching import PRICE, BatchServer
from tests.tooling.command import start


def catalog(count):
    return {f"k{n}": f"The ferry number {n} leaves from the northern pier." for n in range(count)}


@pytest.fixture(params=["openai", "anthropic"])
def provider(request, perpend, monkeypatch):
    monkeypatch.setattr(batches, "QUIET_SECONDS", 0.4)
    monkeypatch.setattr(batches, "POLL_SECONDS", (0.01, 0.05))
    monkeypatch.setattr(scheduler, "FIRST_DELAY", 0.01)
    Path("en.json").write_text(json.dumps(catalog(150)))
    with BatchServer() as server:
        server.command = ("translate", "en.json", "--from", "en", "--to", "de", "-o", "de.json")
        server.command += (*server.flags, "--model", f"{request.param}:test")
        server.command += ("--pack", "25", "--price", ",".join(map(str, PRICE)))
        yield server


def assert_done_and_paid_once(provider, count=150):
    wanted = {key: pseudo_text(text) for key, text in catalog(count).items()}
    assert json.loads(Path("de.json").read_text()) == wanted
    assert len(set(provider.answered)) == len(provider.answered)


def dollars(text):
    return float(re.search(r"\$([\d.]+\d)", text)[1])


@pytest.mark.parametrize("count", [400, pytest.param(5000, marks=pytest.mark.slow)])
def test_it_costs_half_and_the_estimate_is_near(perpend, provider, count):
    Path("en.json").write_text(json.dumps(catalog(count)))
    assert perpend(*provider.command, "--no-cache", "-o", "plain.json").status == 0
    plain, provider.bill, provider.answered = provider.bill, 0, []
    estimate = dollars(perpend(*provider.command, "--batch", "--dry-run").out)
    outcome = perpend(*provider.command, "--batch")
    assert_done_and_paid_once(provider, count)
    print(f"{provider.bill / plain:.3f} of the plain bill; estimate {estimate / provider.bill:.2f}")
    # The first call of each kind goes out at once, and weighs more in a small job.
    assert provider.bill <= (0.55 if count > 1000 else 0.65) * plain
    assert estimate == pytest.approx(provider.bill, rel=0.25)
    assert dollars(outcome.err) == pytest.approx(provider.bill, abs=0.0001)
    assert "under the list price" in outcome.err


@pytest.mark.parametrize("flags", [pytest.param(["--batch"], marks=pytest.mark.slow), []])
def test_a_killed_run_collects_its_batch(perpend, provider, flags):
    provider.state = "in_progress"
    with start(*provider.command, "--batch") as process:
        while not provider.batches and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    provider.state = "ended"
    assert "submitted earlier" in perpend(*provider.command, *flags).err
    assert_done_and_paid_once(provider)


def test_a_batch_whose_id_was_lost_is_found_again(perpend, provider):
    provider.loses_the_id = True
    assert perpend(*provider.command, "--batch").status == 0
    assert_done_and_paid_once(provider)


def test_only_what_expired_or_failed_is_submitted_again(perpend, provider):
    provider.outcome = lambda number, at: {(0, 0): "expired", (0, 1): "errored"}.get((number, at))
    assert perpend(*provider.command, "--batch", "--effort", "low").status == 0
    assert sum(len(each["lines"]) for each in [*provider.batches.values()][1:]) == 2
    assert_done_and_paid_once(provider)


def test_a_cancelled_batch_stops_the_run_and_keeps_its_replies(perpend, provider):
    provider.state, provider.outcome = "cancelled", lambda *at: "expired" if at == (0, 0) else None
    outcome = perpend(*provider.command, "--batch")
    assert (outcome.status, "was cancelled" in outcome.err) == (3, True)
    provider.state = "ended"
    assert perpend(*provider.command, "--batch").status == 0
    assert_done_and_paid_once(provider)


def test_it_keeps_to_the_budget(perpend, provider):
    assert perpend(*provider.command, "--batch", "--budget", "0.012usd").status == 3
    assert 0.006 < provider.bill <= 0.012
    assert perpend(*provider.command, "--batch").status == 0
    assert_done_and_paid_once(provider)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--model", "pseudo"), "takes no batches"),
        (("--model", "openai:m", "--no-cache"), "in the cache"),
    ],
)
def test_what_cannot_go_in_batches_is_refused(perpend, flags, message):
    outcome = perpend("translate", "--text", "Hello", "--to", "de", "--batch", *flags)
    assert (outcome.status, message in outcome.err) == (2, True)


@pytest.mark.parametrize("provider", ["openai"], indirect=True)
def test_more_than_the_queue_takes_goes_in_turns(perpend, provider):
    provider.queue_limit = 2
    assert perpend(*provider.command, "--batch").status == 0
    assert_done_and_paid_once(provider)
    assert sum(len(each["lines"]) for each in provider.batches.values()) > provider.queue_limit


@pytest.mark.parametrize("provider", ["openai"], indirect=True)
def test_a_queue_that_takes_nothing_stops_the_run(perpend, provider):
    Path("en.json").write_text(json.dumps(catalog(70)))
    provider.queue_limit = 0
    outcome = perpend(*provider.command, "--batch")
    assert (outcome.status, "Enqueued token limit" in outcome.err) == (3, True)


@pytest.mark.anyio
async def test_each_field_is_tried_at_once_before_a_batch_has_it(monkeypatch):
    monkeypatch.setattr(batches, "QUIET_SECONDS", 0.05)
    with BatchServer() as server:
        server.refuses = "logprobs"
        models = open_models("openai:test", Connection(server.url))
        gateway = Gateway(models, Cache(cache_path()), Budget(), batch=True)
        await gateway.ask(calls.request())
        asked = (gateway.ask(calls.request(f"Line {n}.", rivals=2)) for n in range(9))
        assert len(await asyncio.gather(*asked)) == 9
        await gateway.aclose()
    assert [len(each["lines"]) for each in server.batches.values()] == [9]
    assert sum(seen.path.endswith("completions") for seen in server.requests) == 2
