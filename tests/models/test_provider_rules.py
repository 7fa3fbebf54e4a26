"""Where a provider has rules of its own. The bodies are model-written, after the makers' SDKs."""

import ssl

import pytest
import trustme
import truststore

from perpend.errors import SetupError
from perpend.models import providers
from perpend.models.base import Connection, Refused, Transient
from perpend.models.chat import NoRoomToAnswer
from perpend.models.registry import open_models
from perpend.types import Usage
from tests.models.test_providers import KEY, SCHEMA
from tests.tooling.calls import request
from tests.tooling.server import Answer, Server, error

pytestmark = pytest.mark.anyio


def with_shots(rules="Translate.", **fields):
    turns = (("system", rules), ("user", "Hi"), ("assistant", "Hallo"), ("user", "Bye"))
    return request(messages=tuple({"role": r, "content": c} for r, c in turns), **fields)


def claude(reason="end_turn", **usage):
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Hallo."}]
    return Answer(body={"content": blocks, "stop_reason": reason, "usage": usage})


async def test_claude_gets_a_schema_and_a_mark_for_its_cache(server, connect, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    counts = {"cache_creation_input_tokens": 20, "cache_read_input_tokens": 100}
    server.script = lambda seen: claude(input_tokens=3, output_tokens=5, **counts)
    model = connect("anthropic:m", base_url=server.origin)
    reply = await model.complete(with_shots(schema=SCHEMA))
    assert (reply.text, reply.usage) == ("Hallo.", Usage(1, 123, 5, 100))
    [seen] = server.requests
    assert (seen.path, seen.headers["x-api-key"], seen.body["system"]) == (
        "/v1/messages",
        KEY,
        "Translate.",
    )
    assert seen.headers["anthropic-version"]
    assert seen.body["output_config"] == {"format": {"type": "json_schema", "schema": SCHEMA}}
    assert seen.body["messages"][1]["content"][0]["cache_control"] == {"type": "ephemeral"}
    assert model.fingerprint(request())[0] == f"{server.url}/chat/completions"
    server.script = lambda seen: claude("refusal")
    with pytest.raises(Refused):
        await model.complete(request())


async def test_a_claude_that_must_think_thinks_little_and_gets_room(server, connect):
    def script(seen):
        for field in {"thinking", "temperature"} & seen.body.keys():
            return error(400, f"{field}: this model does not support it")
        cap = seen.body["max_tokens"]
        return claude("max_tokens" if cap < 1000 else "end_turn", output_tokens=cap)

    server.script, model = script, connect("anthropic:m")
    with pytest.raises(NoRoomToAnswer):
        await model.complete(request(max_tokens=100))
    assert not (await model.complete(request(max_tokens=100))).truncated
    assert server.requests[-1].body["output_config"] == {"effort": "low"}


async def test_a_claude_that_cannot_disable_thinking_keeps_it_between_tools(server, connect):
    refusal = error(400, "thinking.type: disabled is not supported by this model")
    server.script = lambda seen: refusal if "disabled" in str(seen.body) else claude()
    assert (await connect("anthropic:m").complete(request())).text == "Hallo."
    assert server.requests[-1].body["thinking"] == {"type": "between_tools"}
    assert "output_config" not in server.requests[-1].body


async def test_a_reply_that_broke_its_schema_is_discarded_and_counted(server, connect):
    def script(seen):
        held = "output_config" in seen.body
        return claude("schema_enforcement_failed" if held else "end_turn", output_tokens=7)

    server.script, model = script, connect("anthropic:m")
    with pytest.raises(Transient) as raised:
        await model.complete(request(schema=SCHEMA))
    assert raised.value.usage.output_tokens == 7
    assert (await model.complete(request(schema=SCHEMA))).text == "Hallo."


async def test_the_cache_mark_stands_before_turns_that_differ(server, connect):
    server.script, model = lambda seen: claude(), connect("anthropic:m")
    rules, question, _, last = with_shots().messages
    for example in ("Hallo", "Servus", "Servus"):
        turns = (rules, question, {"role": "assistant", "content": example}, last)
        await model.complete(request(messages=turns))
    marked = [[type(t["content"]) is list for t in s.body["messages"]] for s in server.requests]
    assert marked[1:] == [[True, False, False]] * 2


async def test_reasoning_steps_up_to_the_least_that_is_taken(server, connect):
    refusal = error(400, "Unsupported value", param="reasoning_effort")
    server.script = lambda seen: "Hallo." if seen.body["reasoning_effort"] == "low" else refusal
    model = connect("azure:m")
    for _ in range(2):
        await model.complete(request())
    assert [seen.body["reasoning_effort"] for seen in server.requests] == [
        "none",
        "minimal",
        "low",
        "low",
    ]


def test_a_reached_output_limit_fails_only_its_segment(perpend, chat):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    chat.script = lambda seen: (
        error(400, said) if "is late" in seen.prompt else "Der Steg ist offen."
    )
    flags = ("--format", "lines", "--to", "de", "--from", "en", "--pack", 1, "--json")
    outcome = perpend(
        "translate", "-", *flags, *chat.flags, stdin=b"It is late.\nThe pier is open."
    )
    assert (outcome.status, [row["status"] for row in outcome.rows]) == (1, ["failed", "ok"])
    assert all("max_tokens" in seen.body for seen in chat.requests)


async def test_gemini_3_keeps_its_own_temperature(server, connect):
    for name in ("gemini-3-flash", "gemini-2.5-flash"):
        await connect(f"gemini:{name}").complete(request())
    assert ["temperature" in seen.body for seen in server.requests] == [False, True]


async def test_an_accounts_guardrail_is_no_refusal(server, connect):
    said = "No endpoints available matching your guardrail restrictions and data policy"
    server.script = lambda seen: error(404, said, code=404)
    with pytest.raises(SetupError, match="guardrail") as raised:
        await connect("openrouter:a/m").complete(request())
    assert "privacy" in raised.value.hint


async def test_a_long_shared_start_is_marked_until_the_mark_is_refused(server, connect):
    def script(seen):
        marked = isinstance(seen.body["messages"][-2]["content"], list)
        return error(400, "Unknown parameter: prompt_cache_breakpoint") if marked else "Hallo."

    server.script, model = script, connect("azure:m")
    for rules in ("Be brief.", "Be brief. " * providers._CACHED_FROM):
        await model.complete(with_shots(rules))
    assert ["prompt_cache_key" in seen.body for seen in server.requests] == [False, True, True]


async def test_https_asks_the_systems_trust_store(monkeypatch):
    authority, made = trustme.CA(), truststore.SSLContext
    serving = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    secure = Server()
    secure.socket = serving.wrap_socket(secure.socket, server_side=True)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)

    async def ask():
        [model] = open_models("openai:m", Connection(secure.url.replace("http", "https")))
        try:
            return (await model.complete(request())).text
        finally:
            await model.aclose()

    def with_the_authority(protocol):
        authority.configure_trust(context := made(protocol)._ctx)
        return context

    with secure:
        with pytest.raises(SetupError, match="No secure connection"):
            await ask()
        monkeypatch.setattr(truststore, "SSLContext", with_the_authority)
        assert await ask() == "Hallo."
