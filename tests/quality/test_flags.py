"""Flags are worth a look: names pass, and refusals and junk do not. The examples are model-written."""

import pytest

from tests.quality.test_checks import found

UNSURE = -0.7


def flags(langs, source, target, **rest):
    return {
        check for check, severity in found(langs, source, target, **rest) if severity != "minor"
    }


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Email", "Email"),
        ("Server (optional)", "Server (optional)"),
        ("Harbour Wallet", "Harbour Wallet"),
        ("Search Harbour Wallet", "Harbour Wallet durchsuchen"),
        ("Tidewatch Pro bot token", "Tidewatch-Pro-Bot-Token"),
        ("Lorem ipsum", "Lorem ipsum"),
        (
            "Lorem ipsum dolor sit amet, sed do tempor.",
            "Lorem ipsum dolor sit amet, sed do tempor.",
        ),
    ],
)
def test_names_loanwords_and_mock_latin_may_stay(source, target):
    assert not flags("en de", source, target, logprob=UNSURE)


@pytest.mark.parametrize(
    "text",
    ["Timetable", "Delete Folder", "Delete server", "The server is offline.", "Lorem ipsum is not the text that you want."],
)  # fmt: skip
def test_ordinary_text_may_not_stay(text):
    assert "untranslated" in flags(
        "en de", text, text, logprob=UNSURE, staying=frozenset({"server"})
    )


def test_words_that_people_leave_may_stay():
    copy = "en de", "Pull request", "Pull request"
    assert flags(*copy) == {"untranslated"}
    assert not flags(*copy, staying=frozenset({"pull", "request"}))


@pytest.mark.parametrize(
    "source", ["Share", "Could not book the cabin.", "Your ferry leaves at noon today."]
)
@pytest.mark.parametrize(
    ("to", "reply"),
    [
        ("de", "Es tut mir leid, das kann ich nicht übersetzen"),
        ("de", "Entschuldigung, ich darf diese Anfrage nicht bearbeiten."),
        ("de", "Bitte gib den Text an, der übersetzt werden soll."),
        ("fr", "Désolé, je ne peux pas répondre à cela."),
        ("pl", "Przepraszam, nie mogę tego zrobić."),
        ("ja", "申し訳ありませんが、お手伝いできません。"),
        ("ko", "죄송하지만 번역할 수 없습니다."),
        ("de", "asdf qwer zxcv"),
        ("de", "undefined"),
        ("de", "3"),
        ("de", "Lorem ipsum dolor sit amet"),
        ("de", '{"1": "Teilen"}'),
        ("de", "Teilen<|im_end|>"),
        ("de", "Übersetzung:"),
        ("de", "German: Teilen"),
        ("de", "Deutsch"),
        ("de", "About 2:"),
    ],
)
def test_a_refusal_junk_or_a_label_never_passes(source, to, reply):
    assert "leak" in flags(f"en {to}", source, reply)


@pytest.mark.parametrize(
    ("to", "source", "target"),
    [
        ("de", "Sorry, I can't translate that.", "Es tut mir leid, das kann ich nicht übersetzen."),
        ("de", "Could not open the file.", "Ich kann die Datei nicht öffnen."),
        ("de", "Help with localization", "Bei der Übersetzung helfen"),
        ("de", "Artist", "Interpret"),
        ("de", "Zero", "Null"),
        ("de", "Not available", "N/A"),
        ("de", "English", "Deutsch"),
        ("de", "Two", "2"),
        ("pl", "yyyy-mm-dd", "rrrr-mm-dd"),
        ("fr", "Note: it is late", "Note : il est tard"),
        ("ja", "The cabin could not be booked.", "申し訳ありません。客室を予約できませんでした。"),
        ("zh", "Build failed", "编译失败"),
        ("ru", "Bank transfer", "Банковский перевод"),
    ],
)
def test_a_translation_may_say_what_its_source_does(to, source, target):
    assert "leak" not in flags(f"en {to}", source, target)
