import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perpend.languages import language
from perpend.prompts.replies import read_choice, read_json, unwrap, without_reasoning
from perpend.strategies.dtg import read_reply

FERRY, FAEHRE = "The ferry is late.", "Die Fähre hat Verspätung."
GERMAN = language("de")


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure! Here is the translation:\n\n{FAEHRE}\n\nLet me know if you need anything else!",
        f"Sure, here it is: {FAEHRE}\nNote: I kept the tone neutral.",
        f"Here's the German translation: {FAEHRE} Let me know if you need more.",
        f"Certainly!\n{FAEHRE}\n\n(This is the usual wording.)",
        f'The sentence "{FERRY}" in German is:\n\n**{FAEHRE}**',
        f"Hier ist die Übersetzung:\n{FAEHRE}\n\nIch hoffe, das hilft.",
        f"```\n{FAEHRE}\n```",
        f"Here you go:\n```text\n{FAEHRE}\n```\nHope this helps.",
        f'"{FAEHRE}"',
        f"„{FAEHRE}“",
        f"German: {FAEHRE}",
        f'**Deutsch:** "{FAEHRE}"',
        f"Translation:\r\n{FAEHRE}\r\n",
        f"English: {FERRY}\nGerman: {FAEHRE}",
        f"Certainly! {FAEHRE} Let me know if you need anything else!",
        f"Gerne! Hier ist die Übersetzung:\n{FAEHRE}\nIch hoffe, das hilft!",
        json.dumps({"source": FERRY, "translation": FAEHRE}),
        f"> {FAEHRE}\x00<|im_end|>",
        f"<translation>{FAEHRE}</translation>",
    ],
)
def test_chatter_and_wrapping_go(reply):
    assert unwrap(reply, FERRY, GERMAN) == FAEHRE


@pytest.mark.parametrize(
    ("source", "reply", "to"),
    [
        ("Sure, here it is: the key.", "Klar, hier ist er: der Schlüssel.", "de"),
        ("Klar, hier ist er: der Schlüssel.", "Sure, here it is: the key.", "en"),
        ("Hier ist die Übersetzung: gut.", "Here is the translation: good.", "en"),
        ('"The ferry is late."', "„Die Fähre hat Verspätung.“", "de"),
        ("German: a hard language", "Deutsch: eine schwere Sprache", "de"),
        ("Yes or no", '"Ja" oder "Nein"', "de"),
        ("Fertig. Sag Bescheid.", "Done. Let me know.", "en"),
        ("Steps:\nOpen it.\n\nNote: it sticks.", "Schritte:\nÖffnen.\n\nHinweis: Es klemmt.", "de"),
        ("Translated by Jo Marsh", "Übersetzung: Jo Marsh", "de"),
        (
            "Thanks for the order. Have fun",
            "Danke für die Bestellung. Ich hoffe, du magst es",
            "de",
        ),
        ("Thanks, bye. Hope it helps.", "Danke. Bis bald. Ich hoffe, dass es hilft.", "de"),
        ("Run:\n```\nls\n```", "Ausführen:\n```\nls\n```", "de"),
    ],
)
def test_what_the_source_has_too_stays(source, reply, to):
    assert unwrap(reply, source, language(to)) == reply


def test_a_line_that_the_model_broke_in_two_is_joined():
    reply = "Die Fähre hat Verspätung.\n\nWir warten im Hafen."
    joined = "Die Fähre hat Verspätung. Wir warten im Hafen."
    assert unwrap(reply, "The ferry is late. We wait in the harbour.", GERMAN) == joined


@pytest.mark.parametrize("before", ["<think>Hm.\nSo.</think>\n", "<think></think>", "Hm.</think> "])
def test_reasoning_goes(before):
    assert without_reasoning(before + FAEHRE, FERRY) == FAEHRE


def test_unclosed_reasoning_is_no_answer():
    assert without_reasoning("<think>Let me see", FERRY) is None


def test_a_source_may_speak_of_think_tags():
    source, reply = "<think> opens and </think> closes.", "<think> öffnet und </think> schließt."
    assert without_reasoning(reply, source) == reply
    assert without_reasoning(f"<think>Tags.</think>{reply}", source) == reply


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (
            f" incorrect translation, the refined German translation is: {FAEHRE}",
            "incorrect translation",
        ),
        (f"**Error type:** omission\n\n**Refined translation:** {FAEHRE}", "omission"),
        (f"Error type: empty.\nThe refined German translation is:\n{FAEHRE}", "empty"),
        (f"Error type: omission\n{FAEHRE}", "omission"),
        (
            f"under translation, the refined German translation is: {FAEHRE}\n\nGiven the English sentence: Hi",
            "under translation",
        ),
        (FAEHRE, ""),
    ],
)
def test_dtg_replies(reply, error):
    assert read_reply(reply, "German translation") == (error, FAEHRE)


def test_an_error_type_alone_is_no_translation():
    assert read_reply("incorrect translation", "German translation") == (
        "incorrect translation",
        "",
    )


@pytest.mark.parametrize(
    ("reply", "index"),
    [("B", 1), ("c.", 2), ("(D) Die Fähre", 3), ("The best is **B**.", 1), ("A good one is C", 2),
     ("A is best", 0), ("E", None), ("none", None), ("", None)],
)  # fmt: skip
def test_the_judges_letter(reply, index):
    assert read_choice(reply, 4) == index


@given(st.text() | st.text('"{}[]:`\n<>/think* '), st.text(min_size=1))
def test_any_reply_can_be_read(reply, source):
    assert len(unwrap(reply, source, GERMAN)) <= len(reply)
    assert len(without_reasoning(reply, source) or "") <= len(reply)
    assert read_reply(reply, "summary")[1] in reply
    assert read_choice(reply, 4) in (None, 0, 1, 2, 3)
    assert isinstance(read_json(reply), dict | None)
