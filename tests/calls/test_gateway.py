import asyncio
from contextlib import closing

import pytest

from perpend.calls import gateway as gateway_module
from perpend.calls.budget import Budget, BudgetSpent
from perpend.calls.cache import Cache
from perpend.calls.gateway import Gateway
from perpend.errors import InputError, SetupError, Stopped
from perpend.models.base import CallFailed, Refused, Reply
from perpend.types import Usage
from tests.tooling.calls import Scripted, request

pytestmark = pytest.mark.anyio


@pytest.fixture
def notices():
    return []


@pytest.fixture
def through(tmp_path, notices):
    with closing(Cache(tmp_path / "cache")) as cache:
        yield lambda *models, **settings: Gateway(
            models, cache, Budget(), notify=notices.append, **settings
        )


async def slow(text):
    await asyncio.sleep(0.02)
    return text


async def until_asked(model):
    while not model.asked:
        await asyncio.sleep(0)


async def test_a_rerun_pays_nothing(through):
    model = Scripted(lambda text: Reply("Hallo.", Usage(1, 9, 3, 2, 1), True, -0.5))
    assert through(model).peek(request()) is None
    first = await through(model).ask(request())
    second = await through(model).ask(request())
    assert first == Reply("Hallo.", Usage(1, 9, 3, 2, 1), True, -0.5, "test:a", cached=False)
    assert second == Reply("Hallo.", Usage(1, 9, 3, 2, 1), True, -0.5, "test:a", cached=True)
    assert through(model).peek(request()) == second
    assert len(model.asked) == 1


async def test_whatever_shapes_a_reply_is_in_its_key(through):
    changes = [{}, {"sample": 1}, {"temperature": 0.3}, {"max_tokens": 9}, {"schema": {"a": 1}}]
    for name in ("test:a", "test:b"):
        for fields in changes:
            assert not (await through(Scripted(name=name)).ask(request(**fields))).cached


async def test_a_refusal_is_cached_until_asked_afresh(through):
    answers = iter([Refused("Filtered."), "Hallo."])
    gateway = through(Scripted(lambda text: next(answers)))
    for _ in range(2):
        with pytest.raises(Refused, match="Filtered"):
            await gateway.ask(request())
    assert (await gateway.ask(request(), fresh=True)).text == "Hallo."
    assert (await gateway.ask(request())).cached


@pytest.mark.parametrize(("recorded", "calls"), [(False, 1), (True, 5)])
async def test_identical_requests_in_flight_are_sent_once(recorded, calls):
    model = Scripted(slow, recorded=recorded)
    gateway = Gateway([model], None, Budget())
    replies = await asyncio.gather(*(gateway.ask(request()) for _ in range(5)))
    assert len(model.asked) == sum(not reply.cached for reply in replies) == calls


async def test_one_waiter_may_leave(through):
    model = Scripted(slow)
    gateway = through(model)
    first, second = (asyncio.create_task(gateway.ask(request())) for _ in range(2))
    await until_asked(model)
    first.cancel()
    assert (await second).text == "Hello."


async def test_closing_saves_calls_that_are_out_and_sends_no_more(through):
    model = Scripted(slow)
    gateway = through(model, concurrency=2)
    asking = asyncio.gather(*(gateway.ask(request(str(n))) for n in range(10)))
    await until_asked(model)
    asking.cancel()
    await asyncio.gather(asking, return_exceptions=True)
    await gateway.aclose()
    assert model.asked == ["0", "1"] and model.closed
    assert [bool(gateway.peek(request(str(n)))) for n in range(3)] == [True, True, False]


async def test_closing_does_not_wait_for_a_hang(through, monkeypatch):
    monkeypatch.setattr(gateway_module, "GRACE_SECONDS", 0.01)
    model = Scripted(lambda text: asyncio.Event().wait())
    gateway = through(model)
    asking = asyncio.create_task(gateway.ask(request()))
    await until_asked(model)
    await gateway.aclose()
    with pytest.raises(asyncio.CancelledError):
        await asking


@pytest.mark.parametrize("failure", [SetupError("No key."), Stopped("No credit.")])
async def test_a_stopped_model_is_left_for_the_next_with_one_notice(through, notices, failure):
    first, second = Scripted(lambda text: failure), Scripted(name="test:b")
    gateway = through(first, second, concurrency=1)
    replies = await asyncio.gather(*(gateway.ask(request(str(n))) for n in range(5)))
    assert {reply.model for reply in replies} == {"test:b"}
    assert (gateway.model, len(first.asked)) == (second, 1)
    assert notices == [f"Falling back from test:a to test:b from now on. {failure}"]


async def test_no_spare_takes_over_when_the_budget_is_spent():
    spare = Scripted(name="test:b")
    gateway = Gateway([Scripted(lambda text: BudgetSpent("No room.")), spare], None, Budget())
    with pytest.raises(BudgetSpent):
        await gateway.ask(request())
    assert spare.asked == []


async def test_a_piece_of_a_passage_does_not_pass_for_a_reply_of_its_own(through):
    gateway = through(Scripted())
    gateway.keep_piece(request(), Reply("Hallo."))
    assert (await gateway.ask(request())).text == "HELLO."
    assert gateway.recall_piece(request()).text == "Hallo."


async def test_a_failed_request_falls_back_alone_and_is_not_paid_for_again(through):
    first = Scripted(lambda text: CallFailed("No.") if text == "bad" else text)
    second = Scripted(name="test:b")
    for _ in range(2):
        gateway = through(first, second)
        assert (await gateway.ask(request("bad"))).model == "test:b"
        assert (await gateway.ask(request("good"))).model == "test:a"
    assert (first.asked, second.asked) == (["bad", "good"], ["bad"])


async def test_a_model_is_not_asked_what_it_cannot_do(through):
    def admit(source, target, task):
        if task != "translate":
            raise SetupError("It only translates.")

    first = Scripted(follows=lambda purpose: purpose == "draft", admit=admit)
    gateway = through(first, Scripted(name="test:b"))
    assert (await gateway.ask(request("a", "dtg"))).model == "test:b"
    assert (await gateway.ask(request("b", task="simplify"))).model == "test:b"
    assert (await gateway.ask(request("c"))).model == "test:a"
    with pytest.raises(SetupError, match="only translates"):
        await through(first).ask(request(task="simplify"))


async def test_a_stop_is_not_hidden_by_a_spare_that_cannot_help(through):
    spare = Scripted(name="test:b", follows=lambda purpose: False)
    with pytest.raises(Stopped):
        await through(Scripted(lambda text: Stopped("No credit.")), spare).ask(request())


@pytest.mark.parametrize("settings", [{"concurrency": 0}, {"rpm": -1}, {"rpm": float("nan")}])
def test_impossible_limits_are_refused(through, settings):
    with pytest.raises(InputError, match="above 0"):
        through(Scripted(), **settings)
