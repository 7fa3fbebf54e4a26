import asyncio
import math
import time
from email.utils import formatdate

import pytest

from perpend.errors import InputError, SetupError, Stopped
from perpend.models import http
from perpend.models.base import CallFailed, Connection, Overflow, Refused, Transient
from perpend.models.chat import EmptyReply, NoRoomToAnswer, Rejected, TimedOut, Unreachable
from perpend.models.registry import open_models
from perpend.types import Usage
from tests.tooling.calls import request
from tests.tooling.server import Answer, Server, error

pytestmark = pytest.mark.anyio
KEY = "sk-made-up-0123456789"
SCHEMA = {"type": "object"}


async def test_an_unknown_server_gets_the_fewest_fields_and_needs_no_key(server, connect):
    server.script = lambda seen: Answer(body={"choices": [{"message": {"content": "Hallo."}}]})
    assert (await connect().complete(request())).text == "Hallo."
    [seen] = server.requests
    assert seen.path == "/v1/chat/completions"
    assert set(seen.body) == {"model", "messages", "temperature", "max_tokens"}
    assert "authorization" not in seen.headers


@pytest.mark.parametrize(
    ("kind", "variable", "path", "fields"),
    [
        ("azure", "AZURE_OPENAI", "/openai/v1", "max_completion_tokens reasoning_effort"),
        ("gemini", "GEMINI", "", "max_tokens reasoning_effort"),
        ("openrouter", "OPENROUTER", "", "max_tokens reasoning"),
    ],
)
async def test_each_provider_gets_its_own_fields_and_key(
    server, connect, monkeypatch, kind, variable, path, fields
):
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    monkeypatch.setenv(f"{variable}_API_KEY", f" {KEY}\n")
    await connect(f"{kind}:m", base_url=server.origin).complete(request(schema=SCHEMA))
    [seen] = server.requests
    assert seen.path == f"{path}/chat/completions"
    assert set(seen.body) - {"model", "messages", "temperature", "response_format"} == set(
        fields.split()
    )
    assert "response_format" in seen.body
    assert seen.headers.get("api-key", seen.headers.get("authorization")).endswith(KEY)


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        (
            {
                "prompt_tokens": 100,
                "completion_tokens": 50,
                "prompt_tokens_details": {"cached_tokens": 80},
                "completion_tokens_details": {"reasoning_tokens": 40},
            },
            Usage(1, 100, 50, 80, 40),
        ),
        (
            {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 515},
            Usage(1, 10, 505, 0, 500),
        ),
        ({"prompt_tokens": "many", "prompt_tokens_details": None}, Usage(1)),
    ],
)
async def test_usage_is_what_was_billed(server, connect, usage, expected):
    server.script = lambda seen: Answer("Hallo.", usage=usage)
    assert (await connect().complete(request())).usage == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Answer(None), EmptyReply),
        (Answer(body={}), EmptyReply),
        (Answer("", finish_reason="length"), NoRoomToAnswer),
        (Answer("Hal", finish_reason="content_filter"), Refused),
        (Answer(body={"choices": [{"message": {"content": None, "refusal": "No."}}]}), Refused),
        (error(400, code="content_filter"), Refused),
        (error(400, code="context_length_exceeded"), Overflow),
        (error(400, type="exceed_context_size_error"), Overflow),
        (error(400, "Bad request"), Rejected),
        (Answer(status=400, body=[{"error": {"code": 400, "message": "Bad"}}]), Rejected),
        (error(429, code="insufficient_quota"), Stopped),
        (error(429, "Quota exceeded for requests per minute"), Transient),
        (error(400, "You have reached your specified API usage limits."), Stopped),
        (error(403, "Key limit exceeded"), Stopped),
        (error(403, metadata={"error_type": "refusal"}), Refused),
        (Answer("Hal", finish_reason="error"), Transient),
        (error(429, "Request too large for m on tokens per min (TPM)"), Overflow),
        (error(200, code=402), Stopped),
        (error(200, code=502), Transient),
        (Answer(status=503, body=b"<h1>Down</h1>"), Transient),
        (Answer(hang_up=True), Transient),
        (Answer(delay=math.inf), TimedOut),
        (error(401), SetupError),
        (error(404), SetupError),
        (Answer(body=b"<html>Welcome</html>"), SetupError),
        (Answer(status=307, headers={"Location": "/elsewhere"}, body=b""), SetupError),
    ],
)
async def test_each_failure_is_of_the_right_kind(server, connect, answer, expected):
    server.script = lambda seen: answer
    with pytest.raises(expected):
        await connect(timeout=0.3 if answer.delay else 30).complete(request())
    assert len(server.requests) == 1


async def test_an_oversized_response_is_refused(server, connect, monkeypatch):
    monkeypatch.setattr(http, "MAX_RESPONSE_BYTES", 1000)
    server.script = lambda seen: "a" * 2000
    with pytest.raises(CallFailed, match="larger"):
        await connect().complete(request())


async def test_a_closed_port_is_unreachable(connect):
    with Server() as gone:
        pass
    with pytest.raises(Unreachable, match=gone.url):
        await connect(base_url=gone.url).complete(request())


def test_retry_after_is_read_in_each_form():
    assert http.retry_after({"retry-after": "2"}) == 2
    assert http.retry_after({"retry-after": "2", "retry-after-ms": "1500"}) == 1.5
    assert 20 < http.retry_after({"retry-after": formatdate(time.time() + 30, usegmt=True)}) <= 30
    assert http.retry_after({"retry-after": "nan"}) is http.retry_after({}) is None


async def test_refused_fields_are_renamed_or_dropped_and_remembered(server, connect):
    def strict(seen):
        if "max_tokens" in seen.body:
            return error(400, "Use 'max_completion_tokens' instead.", param="max_tokens")
        if "temperature" in seen.body:
            return error(400, "`temperature` is deprecated for this model.")
        if "response_format" in seen.body:
            return Answer(status=422, body={"detail": [{"loc": ["body", "response_format"]}]})
        if seen.body["messages"][0]["role"] == "system":
            return error(400, "System role not supported")
        return "Hallo."

    server.script = strict
    model = connect()
    messages = ({"role": "system", "content": "Rules."}, {"role": "user", "content": "Hello."})
    for _ in range(2):
        assert (await model.complete(request(messages=messages, schema=SCHEMA))).text == "Hallo."
    assert len(server.requests) == 6
    assert server.requests[-1].body == {
        "model": "m",
        "messages": [{"role": "user", "content": "Rules.\n\nHello."}],
        "max_completion_tokens": 50,
    }


@pytest.mark.parametrize(("text", "reasoning"), [(None, 50), ("Hal", 49), ("<think>Well", 0)])
async def test_the_cap_is_raised_when_reasoning_ate_it(server, connect, text, reasoning):
    usage = {"completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": reasoning}}
    eaten = Answer(text, finish_reason="length", usage=usage)
    server.script = lambda seen: eaten if seen.body["max_tokens"] < 1000 else "Hallo."
    model = connect()
    with pytest.raises(NoRoomToAnswer) as caught:
        await model.complete(request())
    assert caught.value.usage.output_tokens == 50
    assert (await model.complete(request())).text == "Hallo."
    assert server.requests[-1].body["reasoning_effort"] == "none"


async def test_a_raised_cap_gives_way_to_a_small_context(server, connect):
    def small(seen):
        cap = seen.body.get("max_tokens")
        if cap == 50:
            return Answer(None, finish_reason="length")
        return error(400, "The maximum context length is 2048") if cap else "Hallo."

    server.script = small
    model = connect()
    with pytest.raises(NoRoomToAnswer):
        await model.complete(request())
    assert (await model.complete(request())).text == "Hallo."


async def test_a_plain_truncation_is_a_reply(server, connect):
    server.script = lambda seen: Answer("Hal", finish_reason="length")
    assert (await connect().complete(request())).truncated


async def test_secrets_stay_out_of_errors_and_fingerprints(server, connect, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    server.script = lambda seen: error(
        401, f"Wrong: {seen.headers['api-key']} hunter22 {seen.path}"
    )
    url = server.url.replace("//", "//me:hunter22@") + "?token=t0ps3cret"
    model = connect("azure:m", base_url=url)
    with pytest.raises(SetupError, match="AZURE_OPENAI_API_KEY") as caught:
        await model.complete(request())
    told = f"{caught.value} {model.fingerprint(request())}"
    assert server.url in told
    assert not any(secret in told for secret in (KEY, "hunter22", "t0ps3cret"))
    assert server.requests[0].headers["authorization"].startswith("Basic ")
    assert server.requests[0].path.endswith("/chat/completions?token=t0ps3cret")


@pytest.fixture
def offline(monkeypatch):
    async def refuse(self, body):
        pytest.fail("a request was sent")

    monkeypatch.setattr(http.Endpoint, "post", refuse)


async def test_a_key_is_not_offered_to_another_providers_host(connect, monkeypatch, offline):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(SetupError, match="OPENROUTER_API_KEY"):
        await connect(base_url="https://openrouter.ai/api/v1").complete(request())


async def test_the_base_url_belongs_to_the_first_provider_of_a_chain(server, connect, offline):
    second = connect("openai:m,anthropic:n")
    assert server.origin not in str(second.fingerprint(request()))
    with pytest.raises(SetupError, match="ANTHROPIC_API_KEY"):
        await second.complete(request())
    [judge] = open_models("anthropic:n", Connection(server.url), after="openai:m")
    assert judge.fingerprint(request()) == second.fingerprint(request())


async def test_the_key_does_not_reach_a_proxy(server, connect, monkeypatch):
    heard = []

    async def refuse(reader, writer):
        heard.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
        writer.close()

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    async with await asyncio.start_server(refuse, "127.0.0.1") as proxy:
        address = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        monkeypatch.setattr(http, "_proxy", lambda url: address)
        with pytest.raises(Unreachable, match="proxy refused"):
            await connect(base_url=server.url.replace("http:", "https:")).complete(request())
    assert heard[0].startswith("CONNECT")
    assert KEY not in heard[0]


async def test_a_redirect_is_not_followed(server, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Server() as other:
        server.script = lambda seen: Answer(status=307, headers={"Location": other.url}, body={})
        with pytest.raises(SetupError, match="307"):
            await connect().complete(request())
    assert (server.requests[0].headers["authorization"], other.requests) == (f"Bearer {KEY}", [])


def test_the_proxy_comes_from_the_environment(monkeypatch):
    for name in ("HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", "proxy.example:3128")
    monkeypatch.setenv("no_proxy", "inside.example")
    assert http._proxy(http.parse_url("https://outside.example")) == "http://proxy.example:3128"
    assert http._proxy(http.parse_url("https://inside.example")) is None
    assert http._proxy(http.parse_url("https://localhost:8000")) is None


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://a", "http://", "http://a:b", "http://["])
def test_a_bad_base_url_is_an_input_error(url):
    with pytest.raises(InputError, match="base URL"):
        open_models("openai:m", Connection(base_url=url))


async def test_ollama_sets_its_context_and_forbids_truncation(server, connect):
    done = {"message": {"content": "Hallo."}, "prompt_eval_count": 7, "eval_count": 3}
    server.script = lambda seen: Answer(body=done)
    reply = await connect("ollama:gemma3:4b", context=2048).complete(request(schema=SCHEMA))
    assert (reply.text, reply.usage) == ("Hallo.", Usage(1, 7, 3))
    [seen] = server.requests
    assert (seen.path, seen.body["model"], seen.body["format"]) == (
        "/api/chat",
        "gemma3:4b",
        SCHEMA,
    )
    assert seen.body["options"]["num_ctx"] == 2048
    assert seen.body["truncate"] is seen.body["shift"] is seen.body["think"] is False


async def test_ollama_is_never_sent_what_may_not_fit(server, connect):
    with pytest.raises(Overflow):
        await connect("ollama:m", context=2048).complete(request("word " * 6000))
    assert not server.requests


async def test_ollama_says_how_to_fetch_a_missing_model(server, connect, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.origin.removeprefix("http://"))
    server.script = lambda seen: Answer(status=404, body={"error": "model 'm' not found"})
    with pytest.raises(SetupError, match="ollama pull m"):
        await connect("ollama:m", base_url=None).complete(request())


async def test_ollama_sends_a_key_if_there_is_one(server, connect, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", KEY)
    server.script = lambda seen: Answer(status=401, body={"error": f"unauthorized: {KEY}"})
    with pytest.raises(SetupError, match="OLLAMA_API_KEY") as caught:
        await connect("ollama:m").complete(request())
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in str(caught.value)


def gemini_error(status, message, **more):
    return Answer(status=status, body=[{"error": {"code": status, "message": message, **more}}])


async def test_a_gemini_model_that_must_reason_is_allowed_to(server, connect):
    vague = gemini_error(400, "Request contains an invalid argument.")
    server.script = lambda seen: vague if "reasoning_effort" in seen.body else "Hallo."
    assert (await connect("gemini:m").complete(request())).text == "Hallo."


async def test_gemini_calls_a_wrong_key_a_bad_request(server, connect):
    server.script = lambda seen: gemini_error(400, "API key not valid.")
    with pytest.raises(SetupError, match="GEMINI_API_KEY"):
        await connect("gemini:m").complete(request())


async def test_gemini_gives_its_wait_in_the_body(server, connect):
    server.script = lambda seen: gemini_error(429, "Slow down", details=[{"retryDelay": "37s"}])
    with pytest.raises(Transient) as caught:
        await connect("gemini:m").complete(request())
    assert caught.value.retry_after == 37


async def test_openrouter_passes_on_which_field_its_provider_refused(server, connect):
    passed_on = error(400, "Provider returned error", metadata={"raw": "No temperature, please"})
    server.script = lambda seen: passed_on if "temperature" in seen.body else "Hallo."
    assert (await connect("openrouter:a/m").complete(request())).text == "Hallo."
