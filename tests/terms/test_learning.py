"""A project's words, learnt from pairs. All of the pairs are model-written."""

import pytest

from perpend.languages import language
from perpend.terms.learning import Evidence, Origin, ProjectWords
from perpend.types import Example, Term

FERRIES = {
    "Settings": "Einstellungen",
    "Departure board": "Anzeigetafel",
    "Notifications:": "Mitteilungen:",
    "Set": "Festlegen",
    "Archive": "Archivieren",
    "Your crossing is booked.": "Deine Überfahrt ist gebucht.",
    "Cancel all crossings of {day}?": "Alle Überfahrten am {day} stornieren?",
    "No crossing was found.": "Keine Überfahrt gefunden.",
    "The crossing time has changed.": "Die Überfahrtszeit hat sich geändert.",
    "The berth is closed today.": "Der Anleger ist heute gesperrt.",
    "Walk to berth {number}.": "Geh zum Anleger {number}.",
    "Show the berth on a map": "Anleger auf einer Karte zeigen",
    "Which berth do you mean?": "Welchen Kai meinst du?",
    "Wait at the berth.": "Warte am Kai.",
    "Pay with Harbour Wallet": "Mit Harbour Wallet zahlen",
    "Harbour Wallet is offline.": "Harbour Wallet ist nicht erreichbar.",
    "Open the departure board now.": "Öffne jetzt die Anzeigetafel.",
}


def learn(pairs, to="de", source="en", by_models=()):
    people = [Evidence(left, right, "app", left) for left, right in pairs.items()]
    models = [Evidence(left, right, by_person=False) for left, right in by_models]
    return ProjectWords(models + people, language(source), language(to))


def found(words, text):
    return [(term.source, term.target) for term in words.terms(text)]


def test_labels_and_words_within_sentences_are_terms_longest_first():
    text = "All of your crossings are on the departure boards."
    assert found(learn(FERRIES), text) == [
        ("departure board", "Anzeigetafel"),
        ("crossing", "Überfahrt"),
    ]


def test_a_term_is_firm_when_people_agree_and_counts_its_compounds():
    (term,) = learn(FERRIES).terms("crossing")
    assert (term.firm, term.uses, term.occurrences, term.rivals) == (True, 4, 4, ())
    assert term.origins[0] == Origin("app", "Your crossing is booked.")


def test_where_people_disagree_the_rivals_are_named():
    (term,) = learn(FERRIES).terms("berth")
    assert (term.target, term.uses, term.firm) == ("Anleger", 3, False)
    assert [(rival.target, rival.uses) for rival in term.rivals] == [("Kai", 2)]


def test_a_repeated_pair_counts_once():
    pairs = [Evidence("Berth", "Kai", id=str(number)) for number in range(5)]
    (term,) = ProjectWords(pairs, language("en"), language("de")).terms("berth")
    assert (term.uses, term.firm) == (1, False)


def test_words_that_share_a_stem_keep_their_own_translations():
    words = learn(FERRIES)
    assert found(words, "Set the settings") == [("Set", "Festlegen"), ("Settings", "Einstellungen")]
    assert found(words, "It was archived.") == [("Archive", "Archivieren")]


def test_a_noun_is_not_firm_where_it_is_a_verb():
    words = learn(
        {"Book": "Buch", "A new book.": "Ein neues Buch.", "Read the book.": "Lies das Buch."}
    )
    assert [words.terms(text)[0].firm for text in ("Your book", "How to book")] == [True, False]


def test_people_win_over_a_model_whose_choices_fill_the_gaps():
    by_models = [("Crossing", "Kreuzung"), ("Cabin", "Kabine"), ("Map", "Plan")]
    terms = learn(FERRIES, by_models=by_models).terms("A map of each cabin for the crossing")
    assert [(t.target, t.by_person, t.firm) for t in terms] == [
        ("Kabine", False, False),
        ("Überfahrt", True, True),
    ]


@pytest.mark.parametrize(
    ("to", "translations", "wanted"),
    [
        ("fr", ["Le mot de passe est faux.", "Changer de mot de passe", "Ce mot de passe a expiré.", "Le quai de Calais"], "mot de passe"),
        ("ja", ["暗証番号が違います。", "暗証番号を変更", "この暗証番号は期限切れです。", "カレーの桟橋"], "暗証番号"),
        ("zh", ["密码错误。", "更改密码", "此密码已过期。", "加来码头"], "密码"),
        ("ko", ["비밀번호가 틀렸습니다.", "비밀번호 변경", "이 비밀번호는 만료되었습니다.", "칼레 부두"], "비밀번호"),
        ("ru", ["Неверный пароль.", "Смена пароля", "Этот пароль устарел.", "Причал в Кале"], "пароль"),
    ],
)  # fmt: skip
def test_terms_are_found_in_any_script_and_in_both_directions(to, translations, wanted):
    sources = [
        "The password is wrong.",
        "Change password",
        "This password expired.",
        "Calais berth",
    ]
    forth = learn(dict(zip(sources, translations, strict=True)), to)
    assert found(forth, "Forgot your password?") == [("password", wanted)]
    if to in ("ja", "zh", "ru"):
        back = learn(dict(zip(translations, sources, strict=True)), "en", source=to)
        assert found(back, wanted) == [(wanted, "password")]


@pytest.mark.parametrize(
    ("to", "target", "translation", "used"),
    [
        ("de", "Überfahrt", "Zwei Nachtüberfahrten", True),
        ("de", "Buch", "Deine Bücher", True),
        ("de", "Löschen", "Es wurde gelöscht.", True),
        ("de", "Hinzufügen", "Füge eine Kabine hinzu.", True),
        ("de", "Anmelden", "Du bist angemeldet.", True),
        ("de", "Anmelden", "Du bist abgemeldet.", False),
        ("de", "Aktivieren", "Jetzt deaktivieren", False),
        ("de", "Folge", "Erfolgreich gebucht", False),
        ("de", "Anzeigetafel", "Die Abfahrtstafel", False),
        ("fr", "page d'état", "Vos pages d’état", True),
        ("pl", "odcinek", "Brak odcinków", True),
        ("ja", "削除する", "ファイルを削除しました", True),
        ("zh", "密码", "更改口令", False),
    ],
)
def test_a_translation_may_inflect_or_compound_a_term(to, target, translation, used):
    assert learn({}, to).uses(Term("x", target), translation) is used


@pytest.mark.parametrize(
    "text",
    [
        'Open "Settings", then “Departure board”.',
        "Open **Settings** and <b>Departure Board</b>.",
        "Go to Settings > Departure board to see it.",
        "Look under Settings for the Departure board.",
    ],
)
def test_quoted_labels_come_as_the_catalog_has_them(text):
    assert learn(FERRIES).labels(text) == [
        Term("Settings", "Einstellungen"),
        Term("Departure board", "Anzeigetafel"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Settings are saved with the departure board.",
        "Change Your Settings",
        'These "settings" are odd.',
        "Copy it to the Archive Server first.",
        "Go to Menu > Set a time > Done.",
    ],
)
def test_other_mentions_quote_no_label(text):
    assert learn(FERRIES).labels(text) == []


def test_a_label_loses_the_colon_of_its_place():
    assert learn(FERRIES).labels("See 'Notifications'.") == [Term("Notifications", "Mitteilungen")]


def test_examples_cover_the_passage_with_the_same_source_first():
    words = learn(FERRIES, by_models=[("Cabin", "Kabine")])
    passage = ["A cabin for each crossing", "Wait at the berth.", "Another berth"]
    same, other = words.examples(passage, 5)
    assert same == Example("Wait at the berth.", "Warte am Kai.")
    assert "crossing" in other.source
    assert words.examples(passage, 1) == [same]


def test_what_people_leave_in_the_source_language_stays():
    skipped = "Your crossing is late again today."
    words = learn(FERRIES | {skipped: skipped})
    assert words.stays("Harbour Wallet")
    assert not any(map(words.stays, ("crossing", "late", "unheard", "")))
    assert words.staying_words("Top up Harbour Wallet for the crossing") == {"harbour", "wallet"}


def test_with_no_evidence_nothing_is_learnt():
    words = learn({"": "", "{0}": "{0}", "Berth": " "})
    text = 'Open "Berth" > Settings'
    assert (
        words.terms(text),
        words.labels(text),
        words.examples([text, ""], 3),
        words.all_terms(),
    ) == ([], [], [], [])
