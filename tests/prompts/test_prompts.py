import pytest

import perpend
from perpend.errors import InputError
from perpend.languages import language
from perpend.prompts.shots import built_in_shots
from perpend.prompts.task import load_task, task_names
from perpend.settings.resolving import load_examples
from perpend.types import Example, Term

LANGUAGES = "en de fr zh zh-TW ja ru uk cs hr is ha es pt it ko ar"
TEXT = "The ferry is late."


def transcript(chat):
    exchanges = {
        f"temperature {seen.body['temperature']}\n"
        + "\n".join(f"[{turn['role']}] {turn['content']}" for turn in seen.body["messages"])
        for seen in chat.requests
    }
    return "\n\n-----\n".join(sorted(exchanges))


@pytest.mark.parametrize(
    "settings",
    [
        {"strategy": "direct"},
        {"strategy": "direct", "shots": 1},
        {"strategy": "rerank", "select": "judge", "faithful": True},
        {"strategy": "maps-plus", "faithful": True},
        {"strategy": "maps-json"},
        {"strategy": "again"},
        {"strategy": "refine", "shots": 1},
        {"strategy": "dtg", "shots": 0},
        *(
            {"strategy": "dtg", "shots": 1, "detection": d}
            for d in ("listed", "none", "wrong", "fixed")
        ),
        *({"strategy": "dtg", "shots": 1, "candidate": c} for c in ("random", "fixed", "foreign")),
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_translation_prompts(chat, snapshot, settings):
    perpend.translate(TEXT, "de", source="en", **chat.settings, **settings)
    assert transcript(chat) == snapshot


@pytest.mark.parametrize("task", sorted(set(task_names()) - {"translate"}))
def test_rewriting_prompts(chat, snapshot, task):
    settings = {"style": "formal" if task == "restyle" else None, "source": "en", "faithful": True}
    for strategy in ("direct", "dtg"):
        perpend.rewrite(TEXT, task, strategy=strategy, shots=1, **chat.settings, **settings)
    assert transcript(chat) == snapshot


def test_a_prompt_with_all_that_a_user_can_add(chat, snapshot):
    glossary = [Term("ferry", "Fähre", "a boat"), Term("Skua", "Skua"), Term("absent", "fehlt")]
    perpend.translate(
        "The <b>ferry</b> Skua waits for {name}. {{ 7 * 7 }}",
        "de",
        source="en",
        strategy="direct",
        glossary=glossary,
        formality="informal",
        instructions="Keep it short. {% raw %}",
        **chat.settings,
    )
    assert transcript(chat) == snapshot


@pytest.mark.parametrize("tag", LANGUAGES.split())
def test_the_examples_are_parallel(tag):
    other = language("de" if tag == "en" else "en")
    shots = built_in_shots(language(tag), other)
    assert [shot.source.script for shot in shots] == [language(tag).script] * 5
    assert {shot.source.code for shot in shots} == {language(tag).code}
    for shot in shots:
        assert len(shot.knowledge.keywords) >= 2
        for term in shot.knowledge.keywords:
            assert term.source in shot.example.source
            assert term.target in shot.example.target


@pytest.mark.parametrize(
    ("source", "target"), [("en", "fi"), ("sw", "de"), ("sw", "fi"), ("en", "en-GB")]
)
def test_a_pair_without_examples_borrows_varied_ones(source, target):
    shots = built_in_shots(language(source), language(target))
    assert all(shot.source != shot.target for shot in shots)
    assert len({(shot.source, shot.target) for shot in shots}) > 2


def test_a_task_of_the_users_own(chat, tmp_path):
    path = tmp_path / "headline.toml"
    path.write_text(
        'instruction = "Write a {source} headline."\noutput = "headline"\n'
        'examples = [{source = "It rained all day.", target = "Rain!"}]',
        "utf-16",
    )
    assert perpend.rewrite(TEXT, path, source="en", **chat.settings).status == "ok"
    assert "the refined headline is: Rain!" in chat.requests[0].body["messages"][2]["content"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("instruction = ", "not TOML"), ('output = "x"', "no instruction"), ("colour = 1", "colour"),
     ('instruction = "x"\nchecks = "loop"', "a list"), ('instruction = "x"\nexamples = [1]', "example")],
)  # fmt: skip
def test_a_faulty_task_file_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(InputError, match=f"t.toml.*{cause}"):
        load_task(tmp_path / "t.toml")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "\ufeffSource\tTarget\r\n\r\nHi\tHallo\r\n"),
        ("a.tsv", "de\ten\nHallo\tHi\n"),
        ("a.csv", "My examples\n\nsource;target\nHi;Hallo\n"),
        (
            "a.JSONL",
            '{"source": "Hi", "references": ["Hallo"]}\n{"source": "x", "target": "y", "style": "z"}',
        ),
    ],
)
def test_the_users_examples(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert load_examples(tmp_path / name, language("en")) == [Example("Hi", "Hallo")]
