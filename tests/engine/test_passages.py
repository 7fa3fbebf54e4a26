"""A passage is drafted in one request, and each segment is still checked and kept on its own."""

import json
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.tooling.chat import answer, kind_of, source_of, texts_of
from tests.tooling.server import error

DIRECT = ("--from", "en", "--to", "de", "--strategy", "direct", "--json")
GERMAN = {
    "Where is the boat?": "Wo ist das Boot?",
    "It left the harbour at 9 with all of our luggage on board.": "Es hat den Hafen um 9 mit unserem ganzen Gepäck verlassen.",
    "No!": "Nein!",
    "Then we wait for the next one, which leaves on Monday.": "Dann warten wir auf das nächste, das am Montag ablegt.",
    "Is there a hotel?": "Gibt es ein Hotel?",
    "There are 3.": "Es gibt 3.",
}


def write_cues(texts):
    cues = (f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{t}\n" for n, t in enumerate(texts, 1))
    Path("a.srt").write_text("\n".join(cues))


def write_catalog(texts, name="en.json"):
    Path(name).write_text(json.dumps({f"k{n}": text for n, text in enumerate(texts)}))


def said(seen):
    return "\n".join(turn["content"] for turn in seen.body["messages"])


def spoiling(fault):
    def script(seen):
        if kind_of(seen) != "pack":
            return answer(seen, GERMAN.get)
        pieces = fault([GERMAN[text] for text in texts_of(seen)])
        return json.dumps({n: text for n, text in enumerate(pieces, 1) if text is not None})

    return script


@pytest.mark.parametrize("strategy", ["direct", "auto"])
@pytest.mark.parametrize(
    "fault",
    [
        lambda t: [*t[1:], t[0]],
        lambda t: [t[-1], *t[:-1]],
        lambda t: [t[1]] * len(t),
        lambda t: [t[0], f"{t[1]} {t[2]}", *t[3:]],
        lambda t: [*t[:4], f"{t[3]} {t[4]}", t[5]],
        lambda t: [t[0], t[1][:20], t[1][20:], *t[2:]],
        lambda t: [],
    ],
    ids=["next", "previous", "all the same", "merged", "with its neighbour", "split", "empty"],
)
def test_a_reply_out_of_step_puts_no_text_on_the_wrong_cue(perpend, chat, fault, strategy):
    write_cues(GERMAN)
    chat.script = spoiling(fault)
    rows = perpend("translate", "a.srt", *DIRECT, "--strategy", strategy, *chat.model).rows
    assert [row["text"] for row in rows] == list(GERMAN.values())
    assert sum(row["usage"]["calls"] for row in rows) == len(chat.requests)


def test_a_reply_that_drops_a_label_and_renumbers_the_rest_is_not_trusted(perpend, chat):
    labels = ["Cut", "Copy", "Paste", "Delete", "Rename", "Close", "Print", "Share"]
    write_catalog(labels)

    def script(seen):
        if seen.number:
            return answer(seen)
        return json.dumps(dict(enumerate(map(pseudo_text, labels[:2] + labels[3:]), 1)))

    chat.script = script
    rows = perpend("translate", "en.json", *DIRECT, *chat.flags).rows
    assert [row["text"] for row in rows] == list(map(pseudo_text, labels))


def test_a_passage_that_is_answered_with_nothing_is_asked_in_parts(perpend, chat):
    write_catalog(GERMAN)
    chat.script = lambda seen: "{}" if kind_of(seen) == "pack" else answer(seen, GERMAN.get)
    rows = perpend("translate", "en.json", *DIRECT, *chat.model).rows
    assert [row["text"] for row in rows] == list(GERMAN.values())


@pytest.mark.parametrize(("count", "sizes"), [(101, [68, 33]), (200, [100, 100]), (31, [31])])
def test_a_large_model_gets_long_passages_and_no_line_goes_alone(perpend, chat, count, sizes):
    write_catalog(f"Pier {number}" for number in range(count))
    perpend("translate", "en.json", *DIRECT, *chat.flags)
    assert sorted((len(texts_of(seen)) for seen in chat.requests), reverse=True) == sizes


def test_a_repeated_string_is_translated_once(perpend, chat):
    write_catalog(["Open the door", "Shut it", "Open the door"])
    rows = perpend("translate", "en.json", *DIRECT, "--pack", 1, *chat.flags).rows
    assert (rows[2]["text"], len(chat.requests)) == (pseudo_text("Open the door"), 2)


def test_only_the_wrong_piece_is_asked_again(perpend, chat):
    write_cues(GERMAN)
    chat.script = spoiling(lambda t: [*t[:2], None, *t[3:]])
    rows = perpend("translate", "a.srt", *DIRECT, *chat.model).rows
    assert [row["text"] for row in rows] == list(GERMAN.values())
    assert chat.asked() == [*GERMAN, "No!"]


@pytest.mark.parametrize(
    ("source", "piece"),
    [
        ("One line.\nAnother line.", "Eine Zeile. Noch eine."),
        ('Press "Go" to start.', "Drücke „Los"),
    ],
    ids=["a lost line break", "a quotation mark that ends the string"],
)
def test_a_damaged_piece_is_asked_again(perpend, chat, source, piece):
    write_catalog(["Open the door", source])
    packed = json.dumps({"1": pseudo_text("Open the door"), "2": piece})
    chat.script = lambda seen: packed if kind_of(seen) == "pack" else answer(seen)
    rows = perpend("translate", "en.json", *DIRECT, *chat.flags).rows
    assert rows[1]["text"] == pseudo_text(source)


def test_a_sentence_over_several_cues_is_translated_whole_and_shared_out(perpend, chat):
    write_cues(
        ["If the tide turns", "before noon,", "we sail <b>south</b>.", "(gulls cry)", "Good."]
    )
    whole = "If the tide turns before noon, we sail <g1>south</g1>."
    german = {
        whole: "Wenn die Flut vor dem Mittag kippt, segeln wir <g1>südwärts</g1>.",
        "(gulls cry)": "(Möwen schreien)",
        "Good.": "Gut.",
    }
    chat.script = lambda seen: answer(seen, german.get)
    rows = perpend("translate", "a.srt", *DIRECT, *chat.small, "--reading-speed", 50).rows
    assert (chat.asked(), len(chat.requests)) == (list(german), 1)
    assert " ".join(row["text"] for row in rows[:2]) == "Wenn die Flut vor dem Mittag kippt,"
    assert (rows[2]["text"], rows[2]["status"]) == ("segeln wir <b>südwärts</b>.", "ok")
    assert all(row["candidates"][0]["text"] == row["text"] for row in rows)


@pytest.mark.parametrize(
    ("reply", "first"),
    [
        ("Wenn die Flut ‖ vor dem Mittag kippt, segeln wir.", "Wenn die Flut"),
        ("Wenn die Flut vor dem Mittag kippt, segeln wir.", "Wenn die Flut vor dem Mittag kippt,"),
        ("Wenn ‖ die Flut vor dem Mittag ‖ kippt, segeln wir.", "Wenn die Flut vor dem Mittag kippt,"),
    ],
    ids=["its own cut", "no cut", "too many"],
)  # fmt: skip
def test_a_large_model_places_the_cuts_of_a_sentence(perpend, chat, reply, first):
    write_cues(["If the tide turns before noon,", "we sail."])
    chat.script = lambda seen: reply
    rows = perpend("translate", "a.srt", *DIRECT, *chat.model, "--reading-speed", 50).rows
    assert "Characters for its cues: 45 ‖ 45" in chat.requests[0].prompt
    assert rows[0]["text"] == first
    assert f"{first} {rows[1]['text']}" == reply.replace("‖ ", "")


def test_layers_and_cues_far_apart_are_no_sentence(perpend, chat):
    times = ("00:00:01,000 --> 00:00:04,000",) * 2 + ("00:45:01,000 --> 00:45:04,000",)
    texts = ("seeds for sale", "seeds for sale", "and a rake")
    cues = (
        f"{n}\n{at}\n{text}\n" for n, (at, text) in enumerate(zip(times, texts, strict=True), 1)
    )
    Path("a.srt").write_text("\n".join(cues))
    rows = perpend("translate", "a.srt", *DIRECT, *chat.flags).rows
    assert [row["text"] for row in rows] == list(map(pseudo_text, texts))
    assert chat.asked() == ["seeds for sale", "and a rake"]


def test_each_cue_of_a_sentence_keeps_its_own_markup(perpend, chat):
    write_cues(["We saw <b>the</b> old pier", "and <i>the</i> new light."])
    outcome = perpend("translate", "a.srt", *DIRECT[:-1], *chat.flags)
    assert chat.asked() == ["We saw <g1>the</g1> old pier ‖ and <g3>the</g3> new light."]
    assert "Ŵé šáŵ <b>ţĥé</b> óļď ṕíéŕ\n\n" in outcome.out
    assert "áñď <i>ţĥé</i> ñéŵ ļíĝĥţ.\n" in outcome.out


def test_a_sentence_without_spaces_is_shared_out_too(perpend, chat):
    write_cues(["If the tide turns before noon,", "we sail to the island."])
    chat.script = lambda seen: "如果中午前转潮，我们就驶向那座岛。"
    rows = perpend("translate", "a.srt", *DIRECT[4:], "--to", "zh", *chat.model).rows
    assert [row["text"] for row in rows] == ["如果中午前转潮，", "我们就驶向那座岛。"]


def test_a_refused_sentence_costs_only_the_refused_cue(perpend, chat):
    write_cues(["If the tide turns", "with a forbidden word,", "we sail."])
    chat.script = lambda s: (
        error(400, code="content_filter") if "forbidden" in s.prompt else answer(s)
    )
    rows = perpend("translate", "a.srt", *DIRECT, *chat.flags).rows
    assert [row["status"] for row in rows] == ["ok", "failed", "ok"]


def test_a_paragraph_refused_for_its_neighbour_is_asked_for_alone(perpend, chat):
    Path("a.txt").write_text("The tide turns.\n\nHere is a forbidden word.\n\nWe sail at noon.")
    chat.script = lambda s: (
        error(400, code="content_filter") if "forbidden" in s.prompt else answer(s)
    )
    rows = perpend("translate", "a.txt", "--pack", 1, *DIRECT, *chat.flags).rows
    assert [row["status"] for row in rows] == ["ok", "failed", "ok"]


def test_a_heading_near_the_end_of_a_passage_starts_the_next(perpend, chat):
    texts = [f"On day {day} " + "the crew mended nets and " * 12 + "slept." for day in range(6)]
    Path("a.md").write_text("\n\n".join([*texts[:3], "# Winter", *texts[3:]]))
    perpend("translate", "a.md", *DIRECT, *chat.small, *chat.flags[4:])
    passages = sorted(texts_of(seen) for seen in chat.requests if kind_of(seen) == "pack")
    assert passages == [texts[:3], ["Winter", *texts[3:]]]


def test_a_changed_cue_redoes_its_sentence_and_sees_the_translation_so_far(perpend, chat):
    cues = ["The gulls are back.", "If the tide turns", "before noon, we sail.", "Good.", "Go."]
    write_cues(cues)
    command = ("translate", "a.srt", "-o", "de.srt", *DIRECT, "--no-cache", *chat.flags)
    perpend(*command)
    write_cues([*cues[:2], "before dusk, we sail.", "Fine.", cues[4]])
    chat.requests.clear()
    rows = perpend(*command).rows
    assert chat.asked() == ["If the tide turns ‖ before dusk, we sail.", "Fine."]
    assert [row["status"] for row in rows] == ["kept", "ok", "ok", "ok", "kept"]
    assert pseudo_text(cues[0]) in said(chat.requests[0])


def test_a_lone_new_paragraph_follows_the_translation_so_far_in_plain_text(perpend, chat):
    command = ("translate", "a.txt", "-o", "b.txt", *DIRECT, *chat.flags)
    for text in ("The ferry is late.", "The ferry is late.\n\nIt is old."):
        Path("a.txt").write_text(text)
        perpend(*command)
    assert [kind_of(seen) for seen in chat.requests] == ["draft", "draft"]
    assert chat.requests[1].body["messages"][-2]["content"] == pseudo_text("The ferry is late.")


def test_a_failed_segment_of_a_passage_costs_nothing_on_a_rerun(perpend, chat):
    texts = ["The ferry is late again today.", "We wait for it in the café.", "Nobody minds much."]
    Path("a.txt").write_text("\n\n".join(texts))
    chat.script = lambda seen: answer(seen, lambda t: t if "café" in t else pseudo_text(t))
    command = ("translate", "a.txt", "-o", "b.txt", "--to", "de", *chat.flags)
    assert perpend(*command).status == 1
    chat.requests.clear()
    assert (perpend(*command).status, chat.requests) == (1, [])


def test_neighbours_are_whole_sentences(perpend, chat):
    long = " ".join(f"The crew mended net number {n} on the pier." for n in range(20))
    Path("a.txt").write_text(f"{long}\n\nThen they ate.")
    perpend("translate", "a.txt", "--pack", 1, *DIRECT, *chat.flags)
    (prompt,) = (seen.prompt for seen in chat.requests if texts_of(seen) == ["Then they ate."])
    assert ": The crew mended net number 13 on the pier. The" in prompt


def test_the_prompt_says_what_the_text_is(perpend, chat):
    Path("a.csv").write_text("id,title\n1,A red kettle\n2,A blue cup\n")
    perpend("translate", "a.csv", *DIRECT, *chat.flags)
    assert "table" in said(chat.requests[0])
    assert " 1,2: Column: title\n" in chat.requests[0].prompt


def test_a_key_is_shown_as_far_as_it_says_more_than_its_text(perpend, chat):
    Path("en.json").write_text('{"menu": {"openFile": "Open file", "bookVerb": "Book"}}')
    perpend("translate", "en.json", *DIRECT, *chat.flags)
    assert all(note in chat.requests[0].prompt for note in (" 1: menu\n", " 2: menu.bookVerb\n"))


def test_the_forms_of_a_plural_share_a_request(perpend, chat):
    entries = [f'msgid "Label {n}"\nmsgstr ""\n' for n in range(3)]
    entries.append('msgid "%d oar"\nmsgid_plural "%d oars"\nmsgstr[0] ""\nmsgstr[1] ""\n')
    Path("a.po").write_text("\n".join(entries))
    perpend("translate", "a.po", *DIRECT[4:], "--to", "pl", "--pack", 4, *chat.flags)
    assert sorted(sum("oar" in t for t in texts_of(seen)) for seen in chat.requests) == [0, 3]


@pytest.mark.parametrize(
    ("theirs", "flags", "pronoun"),
    [("", (), "du"), ("Bitte warten Sie.", (), "Sie"), ("Bitte warten Sie.", ("--formality", "informal"), "du")],
    ids=["by kind", "by the file", "by the user"],
)  # fmt: skip
def test_the_form_of_address_is_settled_once_and_checked(perpend, chat, theirs, flags, pronoun):
    german = {"Do you want tea?": "Willst du Tee?", "Is your cup full?": "Ist Ihre Tasse voll?"}
    write_catalog(["Please wait.", *german] if theirs else german)
    write_catalog([theirs] if theirs else [], "de.json")
    chat.script = lambda seen: answer(seen, german.get)
    rows = perpend("translate", "en.json", "-o", "de.json", *DIRECT, *flags, *chat.model).rows
    assert all(f'"{pronoun}"' in seen.prompt for seen in chat.requests)
    flagged = [row["text"] for row in rows if any(f["check"] == "address" for f in row["findings"])]
    assert flagged == [list(german.values())[pronoun == "du"]]


@pytest.mark.parametrize("obeys", [True, False])
def test_auto_puts_a_draft_into_the_files_form_of_address(perpend, chat, obeys):
    german = {"Do you want tea?": "Willst du Tee?", "Is your {cup} full?": "Ist Ihre {cup} voll?"}
    write_catalog(german)

    def script(seen):
        if kind_of(seen) != "readdress":
            return answer(seen, lambda text: german[text.replace("<x1/>", "{cup}")])
        return source_of(seen).replace("Ihre", "deine" if obeys else "Ihre")

    chat.script = script
    _, row = perpend("translate", "en.json", *DIRECT[:4], "--json", *chat.small).rows
    wanted = ("Ist deine {cup} voll?", "ok") if obeys else ("Ist Ihre {cup} voll?", "flagged")
    assert (row["text"], row["status"]) == wanted


@pytest.mark.parametrize("sign", ["", ">"])
def test_a_doubled_bracket_is_dropped_unless_the_source_has_one(perpend, chat, sign):
    chat.script = lambda seen: "Nimm die <g1>Fähre</g1>> jetzt."
    text = f"Take the <b>ferry</b>{sign} now."
    (row,) = perpend("translate", "--text", text, *DIRECT, *chat.model).rows
    assert row["text"] == f"Nimm die <b>Fähre</b>{sign} jetzt."


def test_peoples_translations_are_shown_as_examples(perpend, chat):
    write_catalog(["Delete this shape", "Delete this frame", "Zoom"])
    write_catalog(["Diese Form entfernen"], "de.json")
    perpend("translate", "en.json", "-o", "de.json", *DIRECT, *chat.flags)
    assert '"Delete this shape" = "Diese Form entfernen"' in chat.requests[0].prompt


def test_maps_mines_a_passage_in_one_call(perpend, chat):
    write_catalog(["We saw Orvane Tull.", "We met Sella Marr."])
    rows = perpend("translate", "en.json", *DIRECT, "--strategy", "maps", *chat.flags).rows
    assert sorted(map(kind_of, chat.requests)) == ["json", *["pack"] * 4]
    assert [row["knowledge"]["keywords"][0]["source"] for row in rows] == [
        "Orvane Tull",
        "Sella Marr",
    ]
    assert all(len(row["candidates"]) == 4 for row in rows)


def test_function_words_are_no_keywords(perpend, chat):
    mined = "we=uns, have=haben, ferry=Fähre"
    chat.script = lambda seen: mined if kind_of(seen) == "keywords" else answer(seen)
    flags = (*DIRECT, "--strategy", "maps", *chat.flags)
    (row,) = perpend("translate", "--text", "Now we have a ferry.", *flags).rows
    assert [term["source"] for term in row["knowledge"]["keywords"]] == ["ferry"]


def test_a_server_that_forbids_log_probabilities_is_asked_without(perpend, chat):
    forbidden = error(403, "You may not request logprobs from this model")
    chat.script = lambda seen: forbidden if "logprobs" in seen.body else answer(seen)
    write_catalog(GERMAN)
    assert perpend("translate", "en.json", *DIRECT, *chat.flags).status == 0
    assert len(chat.requests) == 2
