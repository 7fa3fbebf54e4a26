import pytest

from perpend.errors import InputError
from perpend.languages import language
from perpend.masks import Masked
from perpend.settings.resolving import guess_language


@pytest.mark.parametrize(
    ("name", "tag"),
    [("DE", "de"), (" german ", "de"), ("Deutsch", "de"), ("deu", "de"), ("pt_br", "pt-BR"),
     ("pt-rBR", "pt-BR"), ("Brazilian Portuguese", "pt-BR"), ("Chinese (Traditional)", "zh-Hant"),
     ("ZH-HANS-cn", "zh-Hans-CN"), ("es-419", "es-419"), ("iw", "he")],
)  # fmt: skip
def test_tags_and_names_in_any_letter_case(name, tag):
    assert language(name).tag == tag


def test_an_unknown_language_gets_a_guess():
    with pytest.raises(InputError, match="Did you mean German"):
        language("Germna")


def test_facts_follow_from_the_tag():
    assert (language("zh-TW").script, language("zh").script) == ("Hant", "Hans")
    assert language("ar").rtl
    assert language("pl").plurals == ("one", "few", "many", "other")


@pytest.mark.parametrize(
    ("text", "to", "found"),
    [("Open file", "de", "en"), ("Hello", "fr", "en"), ("更新软件。", "en", "zh"),
     ("Die Fähre hat heute leider Verspätung.", "en", "de"),
     ("Le chat dort sur la table de la cuisine.", "de", "fr"), ("1840", "de", "en")],
)  # fmt: skip
def test_the_source_language_is_guessed(text, to, found):
    assert guess_language([Masked(text)], language(to)).code == found
