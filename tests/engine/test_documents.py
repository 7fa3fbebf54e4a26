"""What a whole document, a glossary and a memory add to each prompt."""

from pathlib import Path

from perpend.models.pseudo import pseudo_text
from perpend.terms.memory import Memory
from tests.tooling.chat import kind_of, source_of


def write_story(paragraphs):
    texts = [f"On day {day:05} the crew mended the nets." for day in range(paragraphs)]
    texts[0], texts[39] = "Orvane Tull came aboard.", "At last Orvane Tull spoke."
    Path("a.txt").write_text("\n\n".join(texts))


def prompts_about(chat, words):
    drafts = (seen for seen in chat.requests if kind_of(seen) in ("draft", "pack"))
    found = [seen.prompt for seen in drafts if words in source_of(seen)]
    assert found
    return found


def test_a_name_gets_one_rendering_kept_in_an_editable_glossary(perpend, chat):
    write_story(90)
    command = ("translate", "a.txt", "-o", "zh.txt", "--to", "zh", "--pack", 30, *chat.flags)
    assert perpend(*command, "--save-terms", "terms.csv").status == 0
    settled = f"Orvane Tull={pseudo_text('Orvane Tull')}"
    assert len(chat.asked("document")) == 1
    assert all(settled in prompt for prompt in prompts_about(chat, "Orvane"))
    assert not any(settled in prompt for prompt in prompts_about(chat, "day 00089"))
    assert all("Travel" in s.body["messages"][0]["content"] for s in chat.requests[1:])

    terms = Path("terms.csv")
    terms.write_text(terms.read_text().replace(pseudo_text("Orvane Tull"), "奥万"))
    chat.requests.clear()
    perpend(*command, "--glossary", terms, "--save-terms", terms)
    assert set(chat.asked()) == {
        "Orvane Tull came aboard.",
        "At last Orvane Tull spoke.",
    }
    assert all(
        "- Orvane Tull = 奥万" in p and settled not in p for p in prompts_about(chat, "Orvane")
    )
    assert terms.read_text().count("Orvane Tull") == 1


def test_prompts_stay_the_same_size_in_a_longer_document(perpend, chat):
    sizes = []
    for paragraphs in (200, 1000):
        write_story(paragraphs)
        chat.requests.clear()
        perpend(
            "translate",
            "a.txt",
            "--to",
            "de",
            "--no-cache",
            "--strategy",
            "direct",
            "--document-terms",
            *chat.flags,
        )
        sizes.append(max(map(len, prompts_about(chat, ""))))
    assert sizes[1] < 1.1 * sizes[0]


def test_only_the_terms_present_reach_the_prompt_and_are_verified(perpend, chat):
    Path("terms.csv").write_text("en;de\nAsh;Ash\ntray;Tablett\nferry;Fähre\n")
    chat.script = lambda seen: "Asche wusch den Aschenbecher."
    flags = ("--to", "de", "--strategy", "direct", "--glossary", "terms.csv", "--json", *chat.model)
    (row,) = perpend("translate", "--text", "Ash washed the ashtray.", *flags).rows
    listed = [line for line in chat.requests[0].prompt.split("\n") if line.startswith("- ")]
    assert [line.split()[1] for line in listed] == ["Ash"]
    assert (row["status"], [f["check"] for f in row["findings"]]) == ("flagged", ["glossary"])


def test_the_memory_is_reused_or_shown(perpend, chat):
    Path("tm.tsv").write_text("The ferry leaves at noon.\tDie Fähre fährt mittags.\n")
    flags = ("--from", "en", "--to", "de", "--memory", "tm.tsv", "--json", *chat.flags)
    (row,) = perpend("translate", "--text", "The ferry leaves at noon.", *flags).rows
    assert (row["text"], row["origin"], chat.requests) == ("Die Fähre fährt mittags.", "memory", [])

    near = ("translate", "--text", "The ferry leaves at dawn.", *flags)
    (row,) = perpend(*near, "--strategy", "maps").rows
    assert row["knowledge"]["demonstration"]["target"] == "Die Fähre fährt mittags."
    assert not chat.asked("demonstration")
    perpend(*near, "--strategy", "dtg")
    assert chat.requests[-1].body["messages"][-2]["content"].endswith("Die Fähre fährt mittags.")


def test_a_model_that_translates_the_neighbour_is_asked_without_it(perpend, chat):
    texts = ["The ferry is late.", "We wait in a café.", "Nobody minds much."]
    Path("a.txt").write_text("\n\n".join(texts))
    chat.script = lambda seen: pseudo_text(next(text for text in texts if text in seen.prompt))
    command = ("translate", "a.txt", "--to", "de", "--strategy", "direct", "--json", *chat.flags)
    assert [row["text"] for row in perpend(*command).rows] == list(map(pseudo_text, texts))
    chat.script = lambda seen: "Die Fähre ist spät."
    assert [row["status"] for row in perpend(*command, "--no-cache").rows] == [
        "ok",
        "flagged",
        "flagged",
    ]


def test_a_memory_is_read_once_for_a_run(perpend, chat, monkeypatch):
    Path("tm.tsv").write_text("The ferry leaves at noon.\tDie Fähre fährt mittags.\n")
    for name in "abc":
        Path(f"{name}.txt").write_text("The ferry leaves at noon.")
    readings, load = [], Memory.load
    monkeypatch.setattr(Memory, "load", lambda *given: readings.append(1) or load(*given))
    flags = ("--from", "en", "--to", "de", "--memory", "tm.tsv", "--json", *chat.flags)
    rows = perpend("translate", "a.txt", "b.txt", "c.txt", *flags).rows
    assert ([row["origin"] for row in rows], readings) == (["memory"] * 3, [1])
