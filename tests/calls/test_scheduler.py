import asyncio
import math
from itertools import pairwise

import pytest

from perpend.calls import scheduler
from perpend.calls.budget import Budget
from perpend.calls.scheduler import Call, Scheduler
from perpend.errors import SetupError, Stopped
from perpend.models.base import CallFailed, Connection, Reply, Transient
from perpend.models.chat import EmptyReply, Rejected
from perpend.models.providers import openai
from perpend.types import Usage
from tests.tooling.calls import Scripted, request
from tests.tooling.server import Answer, Server, error

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def short_delays(monkeypatch):
    monkeypatch.setattr(scheduler, "FIRST_DELAY", 0.001)
    monkeypatch.setattr(scheduler, "LONGEST_DELAY", 0.005)


async def run(model, count, **settings):
    each = Scheduler(model, Budget(), **settings)
    calls = (each.run(Call(request(str(n)))) for n in range(count))
    results = await asyncio.gather(*calls, return_exceptions=True)
    await model.aclose()
    return results


def kinds(results):
    return [type(result) for result in results]


async def test_calls_go_out_in_order_of_arrival():
    model = Scripted()
    await run(model, 50, concurrency=3)
    assert model.asked == [str(n) for n in range(50)]


async def test_rpm_spaces_the_calls():
    times = []
    now = asyncio.get_running_loop().time
    await run(Scripted(lambda text: times.append(now()) or text), 5, rpm=3000)
    assert times[-1] - times[0] >= 0.06
    assert all(later > earlier for earlier, later in pairwise(times))


async def test_all_workers_wait_out_a_rate_limit_and_a_quota_stops_them():
    def script(seen):
        if seen.number == 0:
            return error(429, headers={"Retry-After": "0.6"})
        if seen.number >= 12:
            return error(429, code="insufficient_quota")
        return Answer("Gut.", delay=0.3 if seen.number < 4 else 0)

    with Server(script) as server:
        results = await run(openai("m", Connection(server.url)), 40, concurrency=4)
    assert all(seen.at - server.requests[0].at >= 0.59 for seen in server.requests[4:])
    assert (kinds(results).count(Reply), kinds(results).count(Stopped)) == (11, 29)
    assert len(server.requests) <= 16


async def test_a_burst_of_rate_limits_halves_the_concurrency_only_once():
    out, crowds, limited = set(), [], set()

    async def limit_each_once(text):
        out.add(text)
        crowds.append(len(out))
        for _ in range(20):
            await asyncio.sleep(0)
        out.remove(text)
        if text in limited:
            return text
        limited.add(text)
        return Transient("Slow down.", rate_limited=True)

    assert kinds(await run(Scripted(limit_each_once), 8, concurrency=8)) == [Reply] * 8
    assert crowds[:12] == [*range(1, 9), *range(1, 5)]


async def test_concurrency_adapts_to_what_the_server_takes():
    out = set()

    async def three_at_a_time(text):
        if len(out) >= 3:
            return Transient("Slow down.", rate_limited=True)
        out.add(text)
        await asyncio.sleep(0.001)
        out.remove(text)
        return text

    model = Scripted(three_at_a_time)
    assert kinds(await run(model, 200, concurrency=32)) == [Reply] * 200
    assert len(model.asked) < 290


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize("bad", [0, 9])
@pytest.mark.parametrize("failure", [Transient("HTTP 500."), EmptyReply("Empty."), Rejected("No.")])
async def test_one_request_that_keeps_failing_fails_alone(concurrency, bad, failure):
    model = Scripted(lambda text: failure if text == str(bad) else text)
    results = await run(model, 10, concurrency=concurrency)
    assert isinstance(results.pop(bad), CallFailed)
    assert kinds(results) == [Reply] * 9
    assert model.asked.count(str(bad)) <= 6


@pytest.mark.parametrize("limited", [False, True])
async def test_an_outage_stops_the_run_without_trying_every_request(limited):
    down = Transient("Down.", rate_limited=limited)
    model = Scripted(lambda text: text if text in set("01234") else down)
    assert kinds(await run(model, 1000, concurrency=4)) == [Reply] * 5 + [Stopped] * 995
    assert len(model.asked) < 70


async def test_an_empty_reply_then_a_hang_ends_in_a_clear_message():
    with Server(lambda seen: Answer(None, delay=math.inf if seen.number else 0)) as server:
        [result] = await run(openai("m", Connection(server.url, timeout=0.2)), 1)
    assert isinstance(result, Stopped)
    assert "timed out after 0.2 seconds" in str(result)
    assert len(server.requests) == 4


async def test_a_missing_server_is_reported_after_two_attempts():
    with Server() as gone:
        pass
    results = await run(openai("m", Connection(gone.url)), 100)
    assert kinds(results) == [Stopped] * 100
    assert "--base-url" in results[-1].hint


async def test_a_server_that_rejects_everything_is_a_setup_error():
    assert set(kinds(await run(Scripted(lambda text: Rejected("No.")), 50))) == {SetupError}


async def test_a_very_long_retry_after_stops_the_run():
    [result] = await run(Scripted(lambda text: Transient("Later.", retry_after=3600)), 1)
    assert isinstance(result, Stopped)
    assert "3,600 seconds" in str(result)


async def test_a_reply_carries_what_its_failed_attempts_cost():
    answers = iter([EmptyReply("Empty.", usage=Usage(1, 5, 1)), Reply("Gut.", Usage(1, 5, 2))])
    assert await run(Scripted(lambda text: next(answers)), 1) == [Reply("Gut.", Usage(2, 10, 3))]


async def test_a_call_after_a_stop_starts_afresh():
    answers = iter([Stopped("Quota."), "Gut."])
    each = Scheduler(Scripted(lambda text: next(answers)), Budget())
    with pytest.raises(Stopped):
        await each.run(Call(request()))
    assert (await each.run(Call(request()))).text == "Gut."
