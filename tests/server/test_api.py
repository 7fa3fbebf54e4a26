"""Our own API for text, and what it refuses."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import Response

from perpend import InputError
from perpend.models.pseudo import pseudo_text
from perpend.server.config import Config
from perpend.server.guard import Guard
from perpend.settings import Setup
from tests.server.support import serving
from tests.tooling.chat import answer, source_of
from tests.tooling.server import Answer, error

FERRY = "The ferry is late."
ASK = {"texts": [FERRY], "to": "de"}


def test_texts_come_back_in_order_with_their_candidates(client, model):
    texts = ["We wait, {name}.", "", FERRY]
    terms = [{"source": "ferry", "target": "Fähre"}]
    asked = {"texts": texts, "strategy": "maps", "context": "A timetable", "glossary": terms}
    reply = client.post("/api/translate", json=ASK | asked).json()
    assert reply["source"] == "en"
    assert [each["text"] for each in reply["results"]] == [
        "Ŵé ŵáíţ, {name}.",
        "",
        pseudo_text(FERRY),
    ]
    assert len(reply["results"][0]["candidates"]) == 4
    assert any("A timetable" in s.prompt and "- ferry = Fähre" in s.prompt for s in model.requests)


def test_a_failed_segment_has_no_text(client, model):
    model.script = source_of
    text = "The ferry is late again this morning."
    (result,) = client.post("/api/translate", json=ASK | {"texts": [text]}).json()["results"]
    assert (result["status"], result["text"]) == ("failed", "")


def test_rewriting_ignores_the_operators_way_to_translate(model):
    with serving(model.settings | {"strategy": "maps"}) as client:
        reply = client.post("/api/rewrite", json={"texts": [FERRY], "task": "simplify"})
    assert reply.json()["results"][0]["text"] == pseudo_text(FERRY)


def test_checking_calls_no_model(client, model):
    asked = {"sources": ["Hello, {name}!"], "texts": ["Hallo!"], "to": "de"}
    (verdict,) = client.post("/api/check", json=asked).json()["results"]
    assert verdict["findings"][0]["check"] == "placeholders"
    assert not model.requests


@pytest.mark.parametrize(
    "field",
    [
        {"glossary": "terms.csv"},
        {"memory": "tm.tmx"},
        {"examples": "shots.tsv"},
        {"task": "mine.toml"},
        {"select": "comet-qe:weights"},
        {"base_url": "elsewhere"},
        {"model": "gguf:weights.gguf"},
        {"model": "pseudo"},
        {"strategy": "unknown"},
        {"strategy": "mine.py:terse"},
    ],
)
def test_a_request_names_no_path_and_no_other_model(client, model, field):
    replies = [
        client.post("/api/translate", json=ASK | field),
        client.post("/api/rewrite", json={"texts": [FERRY], "task": "simplify"} | field),
        client.post("/api/jobs", params={"name": "a.txt", "to": "de"} | field, content=FERRY),
    ]
    assert [reply.status_code for reply in replies] == [400] * 3
    assert not model.requests


def test_an_allowed_model_can_be_named(model):
    with serving(model.settings, allow_models=("pseudo",)) as client:
        assert client.get("/api/info").json()["models"] == ["openai:test", "pseudo"]
        reply = client.post("/api/translate", json=ASK | {"model": "pseudo"})
    assert reply.json()["results"][0]["model"] == "pseudo"


def test_the_base_url_stays_with_its_provider():
    config = Config(setup=Setup(model="openai:a", base_url="here"))
    assert config.setup_of("openai:b").base_url == "here"
    assert config.setup_of("anthropic:c").base_url is None


def test_the_operators_glossary_serves_only_its_own_pair(model, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("en,de\nferry,Fähre\n")
    with serving(model.settings | {"glossary": str(terms)}) as client:
        for to in ("de", "fr"):
            assert client.post("/api/translate", json=ASK | {"to": to}).status_code == 200
    assert ["Fähre" in seen.prompt for seen in model.requests] == [True, False]


@pytest.mark.parametrize("setting", ["glossary", "memory"])
def test_an_operators_file_that_names_no_language_serves_one(model, tmp_path, setting):
    (terms := tmp_path / "terms.csv").write_text("ferry,Fähre\n")
    with serving(model.settings | {setting: str(terms)}) as client:
        replies = [
            client.post("/api/translate", json=ASK | {"to": to}) for to in ("de", "fr", "de")
        ]
        assert [each.is_success for each in replies] == [True, False, True]
        assert "in use for German" in replies[1].text
        assert "en,de" in replies[1].text
        assert str(tmp_path) not in replies[1].text
        terms.write_text("en,de\nferry,Fähre\n")
        assert client.post("/api/translate", json=ASK | {"to": "fr"}).is_success
    assert "Fähre" not in model.requests[-1].prompt


def test_the_operators_mistake_stops_the_start():
    with (
        pytest.raises(InputError, match="strategies"),
        serving({"model": "pseudo", "strategy": "x"}),
    ):
        pass


def test_a_pair_that_the_model_lacks_is_the_clients_mistake():
    with serving({"model": "starter"}) as client:
        reply = client.post("/api/translate", json=ASK | {"to": "ja"})
        targets = [each["tag"] for each in client.get("/api/info").json()["targets"]]
    assert (reply.status_code, targets) == (400, ["fr", "de", "ro"])


@pytest.mark.parametrize(
    ("failure", "status"), [(error(401), 502), (error(429, code="insufficient_quota"), 503)]
)
def test_the_server_outlives_a_model_that_stops(client, model, failure, status):
    model.script = lambda seen: failure
    assert client.post("/api/translate", json=ASK).status_code == status
    model.script = answer
    assert client.post("/api/translate", json=ASK).status_code == 200


@pytest.mark.parametrize("names", [{"host": "0.0.0.0"}, {"allow_hosts": ("proxy.example",)}])
def test_any_other_address_needs_a_key(names):
    with pytest.raises(InputError, match="API key"):
        Config(**names)


def test_a_key_guards_all_but_the_page_and_the_health_route():
    with serving(api_key="sesame") as client:
        assert client.get("/health").status_code == client.get("/").status_code == 200
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert client.get("/api/jobs", headers=headers).status_code == 401
            assert client.post("/api/translate", json=ASK, headers=headers).status_code == 401
            for path in ("/translate", "/detect", "/v2/translate", "/v3/glossaries"):
                assert client.post(path, headers=headers).status_code == 403
        assert client.get("/api/jobs", headers={"Authorization": "Bearer sesame"}).json() == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example:80"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_pages_are_turned_away(client, model, headers):
    form = {"q": FERRY, "target": "de"}
    assert client.post("/translate", data=form, headers=headers).status_code == 403
    assert client.get("/api/jobs", headers=headers).status_code == 403
    assert not model.requests


@pytest.mark.anyio
@pytest.mark.parametrize(("host", "status"), [("192.0.2.7:8642", 200), ("other.example", 403)])
async def test_an_exposed_server_goes_by_addresses_but_not_by_other_names(host, status):
    guard = Guard(Response(), Config(host="0.0.0.0", api_key="k"))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(guard)) as in_process:
        assert (await in_process.get(f"http://{host}/health")).status_code == status


def test_the_own_page_and_a_named_proxy_are_let_in():
    with serving(api_key="k", allow_hosts=("proxy.example",)) as client:
        for headers in ({"Origin": client.url}, {"Host": "proxy.example"}):
            reply = client.get("/health", headers=headers)
            assert reply.status_code == 200
            assert "default-src 'none'" in reply.headers["content-security-policy"]
            assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("path", ["/api/translate", "/translate", "/v2/translate", "/api/jobs"])
def test_a_large_body_gets_413_whether_or_not_its_length_is_given(path):
    query = {"name": "a.txt", "to": "de"}
    with serving(max_upload=1) as client:
        for body in (b"x" * (2**20 + 1), iter([b"x" * 2**19] * 3)):
            assert client.post(path, params=query, content=body).status_code == 413


def test_too_many_texts_get_413(client):
    assert client.post("/api/translate", json=ASK | {"texts": ["a"] * 1001}).status_code == 413


def test_the_rate_limit_says_when_to_come_back():
    with serving(rate_limit=2) as client:
        replies = [client.post("/api/translate", json=ASK) for _ in range(3)]
        assert client.get("/health").status_code == 200
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert 1 <= int(replies[2].headers["retry-after"]) <= 30


def test_a_full_queue_answers_at_once(model):
    arrived, release = threading.Event(), threading.Event()
    model.script = lambda seen: (arrived.set(), release.wait(60), answer(seen))[-1]
    with serving(model.settings, max_queue=1) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/api/translate", json=ASK)
        arrived.wait(60)
        second = client.post("/api/translate", json=ASK | {"to": "fr"})
        release.set()
        assert (first.result().status_code, second.status_code) == (200, 429)


@pytest.mark.parametrize("pause", [0, 1.5], ids=["while it runs", "after it has ended"])
def test_a_retry_is_not_paid_for_again_even_without_the_cache(model, pause):
    with serving(model.settings | {"cache": False}) as client:
        client.post("/api/translate", json=ASK | {"to": "fr"})
        model.script = lambda seen: Answer(answer(seen), delay=0.8)
        with pytest.raises(httpx.ReadTimeout):
            client.post("/api/translate", json=ASK, timeout=0.3)
        time.sleep(pause)
        assert client.post("/api/translate", json=ASK).json()["results"][0]["status"] == "ok"
    assert len(model.requests) == 2


def test_concurrent_requests_each_get_their_own_reply(client):
    texts = [f"Ferry {number} is late." for number in range(40)]
    with ThreadPoolExecutor(40) as pool:
        replies = pool.map(
            lambda t: client.post("/api/translate", json=ASK | {"texts": [t]}), texts
        )
    assert [reply.json()["results"][0]["text"] for reply in replies] == list(
        map(pseudo_text, texts)
    )
