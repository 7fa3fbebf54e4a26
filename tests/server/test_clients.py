"""The DeepL and LibreTranslate APIs, through those services' own clients."""

from urllib.error import HTTPError

import pytest

from perpend.models.pseudo import pseudo_text
from tests.server.support import serving
from tests.tooling.chat import answer, knowledge_of, source_of
from tests.tooling.server import Answer

deepl = pytest.importorskip("deepl")
libretranslatepy = pytest.importorskip("libretranslatepy")

KEY = "sesame"
FERRY = "The ferry is late again this morning."
FRENCH = "Le bateau est encore en retard ce matin, et nous attendons tous sur le quai."


@pytest.fixture
def client(model):
    with serving(model.settings, api_key=KEY) as client:
        yield client


@pytest.fixture
def translator(client):
    return deepl.DeepLClient(KEY, server_url=client.url)


@pytest.fixture
def libre(client):
    return libretranslatepy.LibreTranslateAPI(client.url, KEY)


def test_deepl_translates_detects_and_counts(translator):
    texts = [f"{FERRY} So we wait on the quay.\n\nIt rains.", FRENCH]
    results = translator.translate_text(texts, target_lang="PT-BR")
    assert [each.text for each in results] == list(map(pseudo_text, texts))
    assert [each.detected_source_lang for each in results] == ["EN", "FR"]
    billed = sum(each.billed_characters for each in results)
    assert translator.get_usage().character.count == billed == sum(map(len, texts))


def test_deepl_context_formality_and_instructions_reach_the_model(translator, model):
    result = translator.translate_text(
        "Book",
        target_lang="DE",
        context="A button",
        formality="less",
        custom_instructions=["Terse"],
    )
    assert result.text == pseudo_text("Book")
    assert all(part in model.requests[0].prompt for part in ("A button", "informal", "Terse"))


@pytest.mark.parametrize(
    ("options", "text", "wanted"),
    [
        ({}, 'Tea &amp; <x id="0">%s</x> cake', 'Ţéá &amp; <x id="0">%s</x> çáķé'),
        ({}, "<a><b>Tea</b>\n<b>Go <i>on</i></b></a>", "<a><b>Ţéá</b>\n<b>Ĝó <i>óñ</i></b></a>"),
        ({}, "<x>Tea</x>", "<x>Tea</x>"),
        ({}, '<?xml version="1.0"?><a>Tea</a>', '<?xml version="1.0"?><a>Ţéá</a>'),
        ({"splitting_tags": "br"}, "Tea<br/>Cake", "Ţéá<br/>Çáķé"),
        (
            {"tag_handling": "html"},
            "<p>Tea <x>for</x> <code>two</code> &lt; cake<p>Go",
            "<p>Ţéá <x>for</x> <code>two</code> &lt; çáķé<p>Ĝó",
        ),
    ],
)
def test_deepl_tag_handling_keeps_the_markup(translator, options, text, wanted):
    options = {"tag_handling": "xml", "ignore_tags": ["x"]} | options
    assert translator.translate_text(text, target_lang="DE", **options).text == wanted


def test_deepl_refuses_broken_xml_and_a_wrong_key(translator, client):
    with pytest.raises(deepl.DeepLException, match="well-formed"):
        translator.translate_text("<a>Tea", target_lang="DE", tag_handling="xml")
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=client.url).get_usage()


def test_deepl_lists_languages(translator):
    assert {"EN", "ZH"} <= {each.code for each in translator.get_source_languages()}
    targets = {each.code: each for each in translator.get_target_languages()}
    assert {"EN-GB", "PT-BR", "ZH-HANT"} <= targets.keys()
    assert "EN" not in targets
    assert targets["DE"].supports_formality
    assert translator.get_glossary_languages()


def test_deepl_glossaries_are_used_and_outlast_a_restart(model):
    with serving(model.settings) as client:
        translator = deepl.DeepLClient(KEY, server_url=client.url)
        glossary = translator.create_glossary("Boats", "EN", "DE", {"ferry": "Fähre"})
        other = translator.create_glossary_from_csv("More", "EN", "DE", '"a, b",c\nd,e,en,fr')
    with serving(model.settings) as client:
        translator = deepl.DeepLClient(KEY, server_url=client.url)
        translator.translate_text(FERRY, source_lang="EN", target_lang="DE", glossary=glossary)
        assert "ferry = Fähre" in model.requests[0].prompt
        assert translator.get_glossary_entries(other) == {"a, b": "c"}
        translator.delete_glossary(other)
        assert [each.name for each in translator.list_glossaries()] == ["Boats"]
        for id in (other.glossary_id, "..json"):
            with pytest.raises(deepl.GlossaryNotFoundException):
                translator.get_glossary(id)


def test_deepl_multilingual_glossaries(translator, model):
    entries = deepl.api_data.MultilingualGlossaryDictionaryEntries
    made = translator.create_multilingual_glossary("Boats", [entries("EN", "DE", {"quay": "Kai"})])
    translator.update_multilingual_glossary_dictionary(made, entries("EN", "DE", {"ferry": "Boot"}))
    translator.replace_multilingual_glossary_dictionary(made, entries("EN", "FR", {"ferry": "bac"}))
    (read,) = translator.get_multilingual_glossary_entries(made, "EN", "DE").dictionaries
    assert read.entries == "quay\tKai\nferry\tBoot"
    translator.delete_multilingual_glossary_dictionary(made, source_lang="EN", target_lang="DE")
    (listed,) = translator.list_multilingual_glossaries()
    translator.translate_text(FERRY, source_lang="EN", target_lang="FR", glossary=listed)
    assert "ferry = bac" in model.requests[0].prompt


def test_deepl_takes_forms_with_repeated_fields(client):
    form = {"text": ["Tea", "Cake"], "target_lang": "de", "auth_key": KEY}
    reply = client.post("/v2/translate", data=form).json()
    assert [each["text"] for each in reply["translations"]] == ["Ţéá", "Çáķé"]


def test_the_deepl_clients_retry_is_paid_for_once(translator, model, monkeypatch):
    translator.translate_text("Tea", target_lang="DE")
    monkeypatch.setattr(deepl.http_client, "min_connection_timeout", 0.2)
    model.script = lambda seen: Answer(answer(seen), delay=2)
    assert translator.translate_text(FERRY, target_lang="DE").text == pseudo_text(FERRY)
    assert model.asked() == ["Tea", FERRY]


def test_a_spent_budget_is_deepls_quota(model):
    with serving(model.settings | {"budget": "1 tokens"}) as client:
        translator = deepl.DeepLClient(KEY, server_url=client.url)
        with pytest.raises(deepl.QuotaExceededException):
            translator.translate_text(FERRY, target_lang="DE")


def test_a_failed_segment_is_an_error_in_both(translator, libre, model):
    model.script = source_of
    with pytest.raises(deepl.DeepLException, match="Text 1 could not be translated"):
        translator.translate_text(FERRY, target_lang="DE")
    with pytest.raises(HTTPError, match="422"):
        libre.translate(FERRY, "en", "de")


def test_libretranslate_translates_detects_and_lists(libre, model):
    assert libre.translate(FERRY, "EN", "zt") == pseudo_text(FERRY)
    assert "Traditional Chinese" in model.requests[0].prompt
    (detected,) = libre.detect(FRENCH)
    assert (detected["language"], detected["confidence"] > 90) == ("fr", True)
    assert "de" in next(each for each in libre.languages() if each["code"] == "en")["targets"]


def test_libretranslate_lists_come_back_as_lists_with_alternatives(model):
    other = "Die Fähre ist heute Morgen wieder spät."
    model.script = lambda seen: other if "topics" in knowledge_of(seen) else answer(seen)
    with serving(model.settings | {"strategy": "maps"}) as client:
        asked = {"q": [FERRY, ""], "source": "auto", "target": "de", "alternatives": 3}
        reply = client.post("/translate", json=asked).json()
    assert reply["translatedText"] == [pseudo_text(FERRY), ""]
    assert reply["alternatives"] == [[other], []]
    assert reply["detectedLanguage"][0]["language"] == "en"


def test_libretranslate_takes_html_in_a_multipart_form(client):
    form = {
        "q": "<b>Tea</b> time",
        "source": "en",
        "target": "de",
        "format": "HTML",
        "api_key": KEY,
    }
    reply = client.post("/translate", files={name: (None, value) for name, value in form.items()})
    assert reply.json() == {"translatedText": "<b>Ţéá</b> ţíḿé"}


@pytest.mark.parametrize(
    "asked", [{"target": "de"}, {"q": 1, "target": "de"}, {"q": "Tea", "target": "xx"}]
)
def test_libretranslate_errors_have_its_shape(client, asked):
    reply = client.post("/translate", json=asked | {"api_key": KEY})
    assert (reply.status_code, list(reply.json())) == (400, ["error"])
