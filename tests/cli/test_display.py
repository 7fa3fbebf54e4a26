"""Progress, as a log shows it."""

import asyncio
from types import SimpleNamespace

import pytest

import perpend
from perpend.calls.meter import Meter
from perpend.cli import display
from tests.tooling.calls import request
from tests.tooling.chat import answer
from tests.tooling.server import Answer


def test_the_time_left_is_known_before_any_segment_is_finished(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("perpend.calls.meter.time", clock)
    meter = Meter(segments=40, started=20)
    with meter.call(request("abcd" * 500)) as hear:  # About 1,000 tokens in and out.
        hear(100)
        assert meter.seconds_left is None
        clock.monotonic = lambda: 10
        hear(200)
        assert (meter.finished, meter.seconds_left) == (0, pytest.approx(180, rel=0.01))


@pytest.mark.anyio
@pytest.mark.parametrize(("seconds", "said"), [(None, False), (7, False), (180, True)])
async def test_no_time_left_is_promised_under_a_minute(capsys, monkeypatch, seconds, said):
    monkeypatch.setattr(display, "_FIRST_LOG_SECONDS", 0)
    monkeypatch.setattr(Meter, "seconds_left", seconds)
    shown = display.Display(quiet=False, explain_id=None)
    async with perpend.Engine(model="pseudo", cache=False) as engine:
        await engine.translate_all(["The ferry is late."], to="de")
        shown.begin("a.txt")
        with shown.running(engine):
            line = capsys.readouterr().err
    assert ("1 of 1" in line, "left" in line) == (True, said)


@pytest.mark.anyio
async def test_segments_count_as_they_finish_in_any_order(chat, capsys, monkeypatch):
    monkeypatch.setattr(display, "_FIRST_LOG_SECONDS", 0)
    chat.script = lambda seen: Answer(answer(seen), delay=60 * ("first" in seen.prompt))
    shown, settings = display.Display(quiet=False, explain_id=None), dict(chat.settings)
    skipped = settings.pop("skip_checks")
    async with perpend.Engine(**settings, cache=False) as engine:
        texts = ["The first is slow.", "The second is not.", "Nor is the third."]
        options = {"to": "de", "pack": 1, "strategy": "direct", "skip_checks": skipped}
        work = asyncio.create_task(engine.translate_all(texts, **options))
        async with asyncio.timeout(30):
            while engine.meter.finished < 2:
                await asyncio.sleep(0.01)
        shown.begin("a.txt")
        with shown.running(engine):
            assert "a.txt: 2 of 3, " in capsys.readouterr().err
        work.cancel()
