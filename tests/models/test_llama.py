import asyncio
import json
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from dataclasses import replace

import gguf as gguf_files
import pytest

from perpend import Engine
from perpend.errors import InputError, SetupError
from perpend.models import llama, presets
from perpend.models.base import Connection, Overflow
from perpend.models.llama_server import LlamaServer
from perpend.models.registry import open_models
from tests.tooling.calls import request
from tests.tooling.gguf import GEMMA_WINDOW, smollm_gguf, tiny_gemma

pytestmark = pytest.mark.anyio

FRANCE = request("What is the capital of France?", max_tokens=10)


def few_shot(example, question, **fields):
    turns = (("user", example * GEMMA_WINDOW), ("assistant", "Noted."), ("user", question))
    messages = tuple({"role": role, "content": content} for role, content in turns)
    return request(messages=messages, **{"max_tokens": 6} | fields)


@pytest.fixture(scope="module")
def gemma_file(tmp_path_factory):
    return tiny_gemma(tmp_path_factory.mktemp("gemma") / "tiny.gguf")


@pytest.fixture
async def gemma(gemma_file, monkeypatch):
    """`default`, with random weights in place of the download."""
    monkeypatch.setattr(llama, "fetch", lambda *names, hint: gemma_file)
    model = presets.default("", Connection(context=1024))
    yield model
    await model.aclose()


@pytest.fixture(scope="module")
async def smollm():
    model = llama.gguf(str(smollm_gguf()), Connection(context=512, concurrency=2))
    yield model
    await model.aclose()


async def test_a_real_model_answers_quietly(smollm, capfd):
    reply = await smollm.complete(FRANCE)
    assert "Paris" in reply.text
    assert reply.truncated
    assert (reply.usage.calls, reply.usage.output_tokens) == (1, 10)
    assert capfd.readouterr() == ("", "")


async def test_a_reply_follows_its_schema(smollm):
    city = {"city": {"enum": ["Paris", "Rome"]}}
    schema = {"type": "object", "properties": city, "required": ["city"]}
    asked = replace(FRANCE, max_tokens=30, schema=schema | {"additionalProperties": False})
    assert json.loads((await smollm.complete(asked)).text)["city"] in {"Paris", "Rome"}


async def test_the_http_backend_works_against_the_same_server(monkeypatch):
    server = LlamaServer(smollm_gguf(), 256, 1)
    connection = Connection(base_url=f"{server.address}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", server.key)
    [model] = open_models("openai:smollm", connection)
    monkeypatch.setenv("OPENAI_API_KEY", "not-the-key")
    [stranger] = open_models("openai:smollm", connection)
    try:
        assert "Paris" in (await model.complete(FRANCE)).text
        assert (await model.complete(FRANCE)).usage.cached_tokens > 0
        with pytest.raises(Overflow):
            await model.complete(request("word " * 400))
        with pytest.raises(SetupError, match="401"):
            await stranger.complete(FRANCE)
    finally:
        for each in (model, stranger, server):
            await each.aclose()


@pytest.mark.parametrize(
    ("options", "calls"),
    [
        ({"strategy": "dtg", "shots": 1}, 1),
        ({"strategy": "maps", "select": "judge"}, 8),
    ],
)
async def test_the_methods_run_on_a_real_model(options, calls, monkeypatch):
    body = llama.Llama.body  # This model rambles, and short replies keep the test quick.
    monkeypatch.setattr(llama.Llama, "body", lambda *given: body(*given) | {"max_tokens": 8})
    async with Engine(f"gguf:{smollm_gguf()}", context_size=2048) as engine:
        result = await engine.translate("Hello.", to="de", source="en", faithful=True, **options)
    assert result.usage.calls + result.reused.calls == calls
    assert all(candidate.text for candidate in result.candidates)


async def test_gemma_gets_its_own_template_with_thinking_off(gemma):
    reply = await gemma.complete(request("Hi", max_tokens=4))
    # One token for each byte and marker; thinking would add a system turn.
    markers = ["<bos>", "<|turn>", "<turn|>", "<|turn>"]
    assert reply.usage.input_tokens == len(markers) + len("user\nHi\nmodel\n")
    assert reply.text.isalpha()


async def test_each_prefix_is_computed_once_for_all_slots(gemma):
    asked = [few_shot(shot, f"{n} " * GEMMA_WINDOW) for n in range(10) for shot in ("ab ", "cd ")]
    replies = await asyncio.gather(*map(gemma.complete, asked))
    cold = [reply for reply in replies if reply.usage.cached_tokens < 3 * GEMMA_WINDOW]
    assert len(cold) == 2


async def test_a_restored_prefix_gives_the_same_reply_as_a_computed_one(gemma):
    asked = few_shot("ab ", "Why?")
    computed = await gemma.complete(asked)
    await gemma.aclose()
    replies = await asyncio.gather(*(gemma.complete(asked) for _ in range(3)))
    assert [reply.text for reply in replies] == [computed.text] * 3
    assert sum(reply.usage.cached_tokens > 0 for reply in replies) == 2


async def test_a_prefix_after_a_restored_one_gives_the_same_odds_as_in_a_fresh_slot(gemma_file):
    def asked(ending):
        turns = (("user", "abcdefgh" * 80), ("assistant", ending * 5), ("user", "Why?"))
        return request(messages=tuple({"role": r, "content": c} for r, c in turns), max_tokens=6)

    async def last_of(*endings):
        model = llama.gguf(str(gemma_file), Connection(context=1024, concurrency=1))
        replies = [await model.complete(asked(ending)) for ending in endings]
        await model.aclose()
        return [logprob for _, logprob in replies[-1].tokens]

    assert await last_of("xyz", "pqr", "xyz", "klm") == pytest.approx(
        await last_of("klm"), abs=0.02
    )


async def test_translategemma_gets_its_language_codes(tmp_path):
    # Model-written, after the fields that the real template reads.
    template = (
        "{% for turn in messages %}{% set content = turn['content'][0] %}"
        "{% if false %}[source_lang_code][target_lang_code]{% endif %}"
        "{{ content['source_lang_code'] }}>{{ content['target_lang_code'] }}:{{ content['text'] }}"
        "{% endfor %}"
    )
    model = llama.gguf(str(tiny_gemma(tmp_path / "translategemma.gguf", template)), Connection())
    server = (await model._slots.get()).server
    assert (await server.post("/apply-template", model.body(request("Hi"))))["prompt"] == "en>de:Hi"
    assert (await model.complete(request("Hi", max_tokens=3))).text
    await model.aclose()


async def test_more_prefixes_than_are_kept_still_get_answers(gemma):
    asked = [few_shot(f"{n} ", "Why?") for n in range(20)] * 2
    assert all(reply.text for reply in await asyncio.gather(*map(gemma.complete, asked)))


async def test_samples_differ_and_repeat(gemma):
    samples = [request(temperature=2.0, sample=n, max_tokens=12) for n in (1, 2, 1)]
    first, second, again = [(await gemma.complete(sample)).text for sample in samples]
    assert first == again != second


@pytest.mark.parametrize("length", [2000, 990], ids=["prompt", "reply"])
async def test_what_does_not_fit_the_context_overflows(gemma, length):
    with pytest.raises(Overflow):
        await gemma.complete(request("x" * length, max_tokens=100))


async def test_cancelled_calls_give_their_slots_back(gemma):
    await gemma.complete(request(max_tokens=1))
    calls = [
        asyncio.create_task(gemma.complete(request(f"{n}", max_tokens=200))) for n in range(20)
    ]
    await asyncio.sleep(0.05)
    for call in calls:
        call.cancel()
    await asyncio.gather(*calls, return_exceptions=True)
    assert (await asyncio.wait_for(gemma.complete(request(max_tokens=1)), 60)).text


async def test_the_port_needs_the_key_and_closing_leaves_nothing(gemma_file):
    server = LlamaServer(gemma_file, 256, 1)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert server.address.startswith("http://127.0.0.1:")
    for route in ("/v1/chat/completions", "/completion", "/slots/0?action=save"):
        with pytest.raises(urllib.error.HTTPError, match="401") as refusal:
            opener.open(server.address + route, b"{}")
        refusal.value.close()
    await server.aclose()
    assert not server.folder.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_a_long_reply(tmp_path, monkeypatch):
    script = f"""
import asyncio
from perpend.models.base import Connection
from perpend.models.llama import gguf
from tests.tooling.calls import request

async def main():
    model = gguf({str(smollm_gguf())!r}, Connection(concurrency=1))
    body = model.body
    model.body = lambda asked: body(asked) | {{"ignore_eos": True}}
    try:
        await model.complete(request(max_tokens=1))
        asyncio.get_running_loop().call_later(0.3, lambda: print("busy", flush=True))
        await asyncio.gather(*(model.complete(request(max_tokens=4000)) for _ in range(9)))
    finally:
        await model.aclose()

try:
    asyncio.run(main())
except KeyboardInterrupt:
    raise SystemExit(130)
"""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            assert process.stdout.readline() == "busy\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"version https://git-lfs.github.com/spec/v1", "not a GGUF"),
        (lambda data: b"", "not a GGUF"),
        (lambda data: data[:100], "could not load"),
        (lambda data: data[: len(data) // 2], "could not load"),
    ],
)
async def test_a_damaged_file_is_a_setup_error(gemma_file, tmp_path, damage, message):
    path = tmp_path / "model.gguf"
    path.write_bytes(damage(gemma_file.read_bytes()))
    with pytest.raises(SetupError, match=message):
        await llama.gguf(str(path), Connection()).complete(request())


async def test_a_gguf_that_cannot_chat_is_refused(tmp_path):
    writer = gguf_files.GGUFWriter(tmp_path / "t5.gguf", "t5")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    with pytest.raises(SetupError, match="ct2:"):
        await llama.gguf(str(tmp_path / "t5.gguf"), Connection()).complete(request())


@pytest.mark.parametrize("argument", ["", "missing.gguf", "/no/such/file.gguf", "owner/repo"])
def test_a_name_that_is_no_file_is_refused_at_once(argument):
    with pytest.raises(InputError, match="gguf:PATH"):
        llama.gguf(argument, Connection())


async def test_every_shard_is_fetched(gemma_file, monkeypatch):
    fetched = []
    monkeypatch.setattr(
        llama, "fetch", lambda *names, hint: fetched.append(names[:2]) or gemma_file
    )
    model = llama.gguf("owner/repo/Q4/m-00001-of-00002.gguf", Connection(context=256))
    await model.complete(request(max_tokens=1))
    await model.aclose()
    assert fetched == [("owner/repo", f"Q4/m-0000{n}-of-00002.gguf") for n in (1, 2)]


def test_other_weights_under_the_same_name_have_other_cache_keys(tmp_path):
    keys = []
    for content in (b"GGUF one", b"GGUF another"):
        (tmp_path / "m.gguf").write_bytes(content)
        keys.append(llama.gguf(str(tmp_path / "m.gguf"), Connection()).fingerprint(request()))
    assert keys[0] != keys[1]


async def test_a_reply_has_its_tokens_odds_and_progress_is_heard(smollm):
    heard = []
    reply = await smollm.complete(replace(FRANCE, progress=heard.append))
    assert reply.tokens[-1][0] == len(reply.text.encode())
    assert -5 < reply.logprob < 0
    assert heard == sorted(heard) and len(set(heard)) > 5


async def test_a_preset_warns_of_a_language_outside_its_list():
    said = []
    async with Engine("smollm3", notify=said.append, dry_run=True) as engine:
        await engine.translate("Hello.", source="en", to="de")
        assert not said
        await engine.translate("Hello.", source="en", to="ja")
    assert said[0].endswith("Expect poor Japanese.")


def test_a_default_that_cannot_be_fetched_names_the_other_presets(perpend, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("perpend.system.downloads.find_in_cache", lambda *names: None)
    outcome = perpend("translate", "--text", "Hello.", "--to", "de")
    assert outcome.status == 2
    assert "--model smollm3" in outcome.err and "--model starter" in outcome.err
