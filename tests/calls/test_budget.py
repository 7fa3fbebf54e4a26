import asyncio

import pytest

from perpend.calls import scheduler
from perpend.calls.budget import Budget
from perpend.calls.gateway import Gateway
from perpend.errors import InputError, SetupError, Stopped
from perpend.models.base import Connection, Reply
from perpend.models.chat import NoRoomToAnswer, TimedOut
from perpend.models.registry import open_models
from perpend.types import Usage
from tests.tooling.calls import Scripted, request
from tests.tooling.server import Answer, Server

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("text", "limit", "unit"),
    [
        ("$2", 2, "usd"),
        ("2.50 USD", 2.5, "usd"),
        ("500k", 500_000, "tokens"),
        ("1.5M tokens", 1_500_000, "tokens"),
        ("200,000 tokens", 200_000, "tokens"),
    ],
)
def test_a_cap_has_a_unit(text, limit, unit):
    budget = Budget.parse(text, None)
    assert (budget.limit, budget.unit) == (limit, unit)


@pytest.mark.parametrize("text", ["2", "", "-1usd", "2,5usd", "€2", "nanusd"])
def test_an_unclear_cap_is_refused(text):
    with pytest.raises(InputError, match="500k"):
        Budget.parse(text, None)


@pytest.mark.parametrize("text", ["1", "a,b", "-1,2", "nan,1", "1,2,3,4"])
def test_an_unclear_price_is_refused(text):
    with pytest.raises(InputError, match="IN,OUT"):
        Budget.parse(None, text)


def test_prices_come_from_the_user_then_the_library():
    usage = Usage(1, 1_000_000, 1_000_000, cached_tokens=500_000, reasoning_tokens=900_000)
    assert Budget.parse(None, "2,10,1").cost_of("openai:gpt-4o", usage) == 11.5
    assert Budget().cost_of("openai:gpt-4o", usage) > 0
    assert Budget().cost_of("gemini:gemini-2.5-flash", usage) > 0
    assert Budget().cost_of("openai:home-made", usage) is None
    assert Budget.parse(None, "2,10").cost_of("ollama:gpt-oss", usage) == 0


def test_a_money_cap_needs_a_price_before_any_call():
    with pytest.raises(SetupError, match="--price"):
        Gateway([Scripted(name="openai:home-made")], None, Budget.parse("$1", None))


async def spend(budget, *models):
    gateway = Gateway(models, None, budget, concurrency=32)
    asked = (gateway.ask(request(f"Line {n}")) for n in range(100))
    return await asyncio.gather(*asked, return_exceptions=True)


@pytest.mark.parametrize("cap", ["50k", "$0.05"])
async def test_heavy_reasoning_stops_the_run_at_the_cap(cap):
    budget, spare = Budget.parse(cap, "1,1"), Scripted(name="test:spare")
    billed = Usage(1, 100, 4900, reasoning_tokens=4890)
    replies = await spend(budget, Scripted(lambda text: Reply("Zeile", billed)), spare)
    assert 45_000 <= budget.spent.tokens <= 50_000
    assert budget.cost == pytest.approx(budget.spent.tokens / 1e6)
    assert sum(isinstance(reply, Reply) for reply in replies) == budget.spent.calls
    assert isinstance(replies[-1], Stopped)
    assert not spare.asked


async def test_failed_attempts_count():
    budget = Budget.parse("10k", None)
    await spend(budget, Scripted(lambda text: NoRoomToAnswer("Empty.", usage=Usage(1, 0, 3000))))
    assert budget.spent == Usage(3, 0, 9000)


async def test_a_server_that_reports_no_usage_is_still_capped():
    model = Scripted()
    await spend(Budget.parse("500 tokens", None), model)
    assert 5 <= len(model.asked) <= 10


async def test_calls_overlap_while_the_cap_is_far():
    out, counts = set(), []

    async def slow(text):
        out.add(text)
        counts.append(len(out))
        await asyncio.sleep(0.001)
        out.remove(text)
        return Reply(text, Usage(1, 10, 10))

    await spend(Budget.parse("1M", None), Scripted(slow))
    assert (counts[1], max(counts)) == (1, 32)


async def test_calls_that_time_out_count_at_their_worst_case(monkeypatch):
    monkeypatch.setattr(scheduler, "FIRST_DELAY", 0)
    billed = Reply("Zeile", Usage(1, 1, 1))
    model = Scripted(lambda text: billed if text[-1] in "0." else TimedOut("Too slow."))
    budget = Budget.parse("500 tokens", None)
    replies = await spend(budget, model)
    assert 5 <= budget.unreported <= 10
    assert "worst case" in str(replies[-1])


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
async def test_the_surcharge_for_cache_writes_counts(kind):
    details = {"prompt_tokens": 1000, "prompt_tokens_details": {"cache_write_tokens": 1000}}
    claude = {"content": [{"text": "Zeile"}], "usage": {"cache_creation_input_tokens": 1000}}
    answer = Answer("Zeile", usage=details) if kind == "openai" else Answer(body=claude)
    budget = Budget.parse("$10", "1000,0")
    with Server(lambda seen: answer) as server:
        [model] = open_models(f"{kind}:m", Connection(server.url))
        await spend(budget, model)
        await model.aclose()
    assert (len(server.requests), budget.cost) == (8, pytest.approx(10))
