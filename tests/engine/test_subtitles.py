"""Cues fit their time and lines, and a film's people are known."""

from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.tooling.chat import answer, kind_of

LONG = "Die Fähre wird leider mit einiger Verspätung bei uns eintreffen."
SHORT = "Die Fähre kommt spät."


def write_cues(name, *texts, seconds=2):
    def time(at):
        return f"00:{at // 60:02}:{at % 60:02},000"

    cues = (
        f"{at + 1}\n{time(9 * at)} --> {time(9 * at + seconds)}\n{text}\n"
        for at, text in enumerate(texts)
    )
    Path(name).write_text("\n".join(cues), "utf-8")


def checks(row):
    return [finding["check"] for finding in row["findings"] if finding["severity"] != "minor"]


@pytest.mark.parametrize(
    ("source", "text", "flags", "found"),
    [
        (
            "The ferry is running late.",
            "Die Fähre hat heute etwas Verspätung.",
            (),
            ["reading-speed"],
        ),
        (
            "The ferry is running late.",
            "Die Fähre hat heute etwas Verspätung.",
            ("--reading-speed", 20),
            [],
        ),
        (
            "The ferry is running somewhat late today.",
            "Die Fähre hat heute etwas Verspätung.",
            (),
            [],
        ),
        ("The ferry is running late.", SHORT, ("--line-length", 20), ["line-length"]),
        ("The ferry is running late.", "Die Fähre\nkommt\nspät.", (), ["line-length"]),
        ("- Late?\n- Yes.\n- No.", "- Spät?\n- Ja.\n- Nein.", (), []),
        (
            "The ferry is running late.",
            "フェリーは遅れています。",
            ("--to", "ja"),
            ["reading-speed"],
        ),
        ("The ferry is late.", "船が遅い。", ("--to", "ja"), []),
    ],
)
def test_check_knows_the_limits(perpend, source, text, flags, found):
    write_cues("en.srt", source)
    write_cues("de.srt", text)
    done = perpend("check", "en.srt", "de.srt", "--from", "en", "--to", "de", *flags, "--json")
    assert (done.status, checks(done.rows[0])) == (0, found)


@pytest.mark.parametrize(
    ("shorter", "verdict", "flags", "text", "found"),
    [
        (SHORT, "Yes", (), SHORT, []),
        (SHORT, "No", (), LONG, ["reading-speed"]),
        (LONG + " Ja.", "Yes", (), LONG, ["reading-speed"]),
        ("Die Fähre 47 kommt spät.", "Yes", (), LONG, ["reading-speed"]),
        (SHORT, "Yes", ("--effort", "low"), LONG, ["reading-speed"]),
    ],
)
def test_a_cue_is_condensed_if_its_meaning_stays(
    perpend, chat, shorter, verdict, flags, text, found
):
    write_cues("en.srt", "Sadly the ferry will come in late.")
    chat.script = lambda seen: {"condense": shorter, "meaning": verdict}.get(kind_of(seen), LONG)
    done = perpend(
        "translate", "en.srt", "--to", "de", "-o", "de.srt", "--json", *flags, *chat.model
    )
    assert (done.rows[0]["text"], checks(done.rows[0])) == (text, found)
    assert "Use at most 34 characters." in chat.requests[0].prompt
    assert done.rows[0]["usage"]["calls"] == len(chat.requests)
    assert "00:00:00,000 --> 00:00:02,000" in Path("de.srt").read_text("utf-8")
    assert checks(perpend("check", "en.srt", "de.srt", "--to", "de", "--json").rows[0]) == found


def test_a_sentence_over_two_cues_is_condensed_whole(perpend, chat):
    write_cues("en.srt", "Sadly the ferry", "will come in late.", seconds=1)
    chat.script = lambda seen: {"condense": SHORT, "meaning": "Yes"}.get(kind_of(seen), LONG)
    rows = perpend("translate", "en.srt", "--to", "de", "--json", *chat.model).rows
    assert [(r["text"], r["status"]) for r in rows] == [("Die Fähre", "ok"), ("kommt spät.", "ok")]


def test_a_persons_line_break_outlasts_a_rewriting_of_the_file(perpend):
    command = ("translate", "en.srt", "--to", "de", "-o", "de.srt", "--model", "pseudo")
    write_cues("en.srt", "The ferry is late.", "We wait.")
    perpend(*command)
    output = Path("de.srt")
    output.write_text(
        output.read_text().replace(pseudo_text("The ferry is late."), "Die\nFähre ist spät.")
    )
    write_cues("en.srt", "The ferry is late.", "We wait here.")
    assert perpend(*command).status == 0
    assert "Die\nFähre ist spät." in output.read_text()
    assert pseudo_text("here") in output.read_text()


def film(chat, gender="female"):
    names = '{"topics": "Boats", "keywords": "Robin=Robin, Kim=Kim, Hale=Hale"}'
    chat.script = lambda seen: (
        {"document": names, "cast": gender}.get(kind_of(seen)) or answer(seen)
    )
    filler = [f"We mend net {number}." for number in range(40)]
    first = ("This is my sister Robin.", "Kim is here.", "Dr. Hale, are you well?")
    write_cues(
        "en.srt",
        *first,
        *filler,
        "Robin is tired.",
        "Kim is tired.",
        "Can you sign, Dr. Hale?",
        seconds=5,
    )
    return "translate", "en.srt", "--to", "de", "-o", "de.srt", "--pack", 30, *chat.flags


def test_the_cast_reaches_a_later_passage_and_no_name_is_guessed_from(perpend, chat):
    perpend(*film(chat), *chat.small)
    (question,) = chat.asked("cast")
    assert "my sister X" in question
    assert "Robin" not in question
    last = next(seen.prompt for seen in chat.requests if '"Robin is tired."' in seen.prompt)
    assert "Robin is a woman" in last
    assert "Kim is a " not in last
    assert 'saying "du"' in last
    assert 'Say "Sie".' in last


def test_a_gender_that_the_text_does_not_show_is_dropped(perpend, chat):
    perpend(*film(chat, "male"))
    assert not any("Robin is a " in seen.prompt for seen in chat.requests)


def test_a_corrected_cast_redoes_only_its_cues(perpend, chat):
    command = (*film(chat), "--save-terms", "cast.csv", "--glossary", "cast.csv", "--json")
    perpend(*command)
    cast = Path("cast.csv")
    assert "Robin,Robin,female" in cast.read_text("utf-8-sig")
    assert {row["status"] for row in perpend(*command).rows} == {"kept"}
    cast.write_text(cast.read_text("utf-8-sig").replace("Kim,Kim,", "Kim,Kim,male"))
    redone = [row["source"] for row in perpend(*command).rows if row["status"] != "kept"]
    assert redone == ["Kim is here.", "Kim is tired."]
    assert "Kim is a man" in chat.requests[-1].prompt
