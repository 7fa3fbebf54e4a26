import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perpend import Engine
from perpend.errors import InputError, SetupError
from perpend.languages import language
from perpend.masks import TOKEN, protect
from perpend.models import families, seq2seq
from perpend.models.base import Connection, Request
from perpend.models.decoder import Job, _batches
from perpend.models.families import Frame
from perpend.models.seq2seq import TRANSLATOR, ct2, t5_folder
from perpend.models.standins import Disguise, term_matches
from perpend.prompts.mined import read_knowledge
from perpend.system.downloads import NotOnHub, fetch
from perpend.types import Example, Knowledge, Segment, Term

pytestmark = pytest.mark.anyio

FERRY = "The ferry to the island is late because of the storm."


def request(text=FERRY, purpose="draft", to="de", **fields):
    masked = protect(text)
    segment = Segment(masked.text, masked.masks)
    return Request(purpose, segment, language("en"), language(to), (), 100, **fields)


@pytest.fixture(scope="module")
async def starter():
    model = seq2seq.starter("", Connection())
    yield model
    await model.aclose()


async def written(model, *arguments, **fields):
    return (await model.complete(request(*arguments, **fields))).text


@pytest.mark.parametrize(("to", "word"), [("de", "Haus"), ("fr-CA", "maison"), ("ro", "Casa")])
async def test_it_translates_its_three_pairs(starter, to, word):
    reply = await starter.complete(request("The house is small.", to=to))
    assert word in reply.text
    assert -2 < reply.logprob < 0
    assert reply.usage.input_tokens > reply.usage.output_tokens > 0
    assert not reply.truncated


@pytest.mark.parametrize(
    ("source", "target", "task"),
    [("en", "ja", "translate"), ("de", "en", "translate"), ("de", "de", "simplify")],
)
def test_other_languages_are_refused_with_a_hint(starter, source, target, task):
    with pytest.raises(SetupError, match="--model default"):
        starter.admit(language(source), language(target), task)


def test_it_follows_drafts_and_plain_mining_only(starter):
    assert all(map(starter.follows, ["draft", "draft:all", "mine:topics"]))
    others = ["dtg", "judge", "again", "repair", "pack", "mine:json", "mine:document"]
    assert not any(map(starter.follows, others))


async def test_mined_knowledge_reads_like_a_chat_models(starter):
    mined = Knowledge()
    for aspect in ("keywords", "topics", "demonstration"):
        mined |= read_knowledge(aspect, await written(starter, FERRY, f"mine:{aspect}"), FERRY)
    assert Term("island", "Insel") in mined.keywords
    assert mined.topics
    assert "Fähre" in mined.demonstration.target


async def test_knowledge_steers_the_draft_and_stays_out_of_it(starter):
    knowledge = Knowledge(
        (Term("car", "Wagen"),), ("Traffic",), Example("The car is blue.", "Der Wagen ist blau.")
    )
    assert "Wagen" not in await written(starter, "The car is red.")
    guided = await written(starter, "The car is red.", "draft:all", knowledge=knowledge)
    assert guided == "Der Wagen ist rot."


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("Save the file in your workspace.", Term("workspace", "Werkbank")),
        ("Your changes are lost.", Term("changes", "Änderungssätze")),
        ("Open the Garden to begin.", Term("Garden", "Garden")),
        ("Light two lanterns.", Term("lantern", "Łuczywo")),
    ],
)
async def test_the_users_terms_are_followed(starter, text, term):
    assert term.target in await written(starter, text, terms=(term,))


@pytest.mark.parametrize(
    "text",
    [
        "{{guest}} booked %1$d rooms for {day}.",
        "<b>Turn the</b> <i>lamp off</i>.",
        "Read our <a>privacy policy</a> at https://example.org/a_b.",
        "<b>It is late. We go home.</b>",
        "First line<br/>second line",
    ],
)
async def test_masks_come_back(starter, text):
    source, translated = protect(text).text, await written(starter, text)
    assert translated != source
    assert TOKEN.findall(translated) == TOKEN.findall(source)


async def test_characters_outside_the_vocabulary_come_back(starter):
    kept = ["Dvořák", "Łukasz", "привет мир", "C:\\Users\\me", "¥700", "🎉"]
    text = await written(starter, "{} told {} to say {}. Open {} and pay {} {}".format(*kept))
    assert [word for word in kept if word not in text] == []


@pytest.mark.parametrize(
    ("text", "to", "word"),
    [("Doctors work in Austria.", "de", "Österreich"), ("Christmas is near.", "fr", "Noël")],
)
async def test_letters_that_the_model_cannot_write_are_spelled(starter, text, to, word):
    assert word in await written(starter, text, to=to)


@given(st.lists(st.sampled_from(["XA", "(1)", "[1]", "word", "{n}", "<b>a</b>", "田", "Zoë", "é"])))
def test_a_copied_disguise_restores_the_sentence(words):
    masked = protect(" ".join(words))
    tags = {mask.token for mask in masked.masks if mask.kind == "tag"}
    shown = Disguise(masked.text, lambda text: not {"<", "田", "ë"} & set(text), tags)
    assert "<" not in shown.text
    assert shown.restore(shown.text).text == masked.text


def test_a_lost_mask_stays_out_and_lost_text_goes_last():
    shown = Disguise("Give <x1/> to 田中 now.", str.isascii)
    restored = shown.restore("Gib jetzt.")
    assert (restored.text, restored.lost_words) == ("Gib jetzt. 田中", 2)


@pytest.mark.parametrize(
    ("term", "text", "count"),
    [("Ash", "Ash washed the ashtray.", 1), ("g1", "<g1>a</g1>", 0), ("渡轮", "这艘渡轮晚了", 1)],
)
def test_terms_match_whole_words_outside_masks(term, text, count):
    assert len(list(term_matches(Term(term, "x"), text))) == count


async def test_a_summary_may_leave_out_what_the_model_cannot_spell(starter):
    text = f"{FERRY} The harbour is closed until Monday. A sign there reads 田中. Nobody was hurt."
    summary = await written(starter, text, to="en", task="summarize", instruction="Summarize:")
    assert 0 < len(summary) < len(text)
    assert not summary.endswith("田中")


async def test_long_text_is_translated_to_its_end(starter):
    days = [f"On day {n} the ship sails." for n in range(100, 170)]
    text = await written(starter, " ".join(days[:35]) + "\n\n" + " ".join(days[35:]))
    assert [n for n in range(100, 170) if str(n) not in text] == []
    assert text.count("\n\n") == 1


async def test_a_sentence_too_long_for_the_model_is_cut_at_its_commas(starter):
    run_on = ", ".join(f"the boat number {n} left the harbour" for n in range(100, 160))
    text = await written(starter, run_on)
    assert "100" in text
    assert "159" in text


async def test_a_reply_does_not_depend_on_its_batch(starter):
    texts = ["Good morning.", FERRY, "The house is small.", "We go home after the long day."]
    together = await asyncio.gather(*(written(starter, text) for text in texts))
    assert together == [await written(starter, text) for text in texts]


def test_a_long_job_never_pads_a_batch_of_short_ones():
    short = {Job((str(n),) * 5, (), most=24) for n in range(100)}
    batches = list(_batches(short | {Job(("a",) * 140, (), most=8)}, workers=1, tokens=1024))
    assert sorted(map(len, batches)) == [1, 100]


async def test_samples_differ_and_repeat(starter):
    first, second, again = [await written(starter, temperature=1.5, sample=n) for n in (1, 2, 1)]
    assert first == again != second


async def test_it_rewrites(starter):
    instruction = "Write one short sentence that uses all of the following words."
    text = await written(
        starter, "dog, ball, park", to="en", task="commongen", instruction=instruction
    )
    assert "dog" in text.lower()
    assert len(text.split()) > 3


def test_the_cache_key_follows_what_shapes_the_reply(starter):
    def key(asked):
        return json.dumps(starter.fingerprint(asked))

    assert key(request()) == key(replace(request(), messages=({"role": "user", "content": "x"},)))
    samples = [request(temperature=0.3, sample=n) for n in (1, 2)]
    others = [request("Hi."), request(to="fr"), request(knowledge=Knowledge(topics=("sea",)))]
    assert len(set(map(key, [request(), *samples, *others]))) == 6


async def test_maps_runs_through_the_engine():
    async with Engine("starter") as engine:
        result = await engine.translate(FERRY, to="de", source="en", strategy="maps")
    assert "Fähre" in result.text
    assert len(result.candidates) == 4


def test_conversion_needs_no_torch_and_gives_the_same_model(tmp_path):
    script = f"""
import sys
sys.modules["torch"] = sys.modules["transformers"] = None
from pathlib import Path
from perpend.system.downloads import fetch
from perpend.models.t5 import convert
convert(lambda name: fetch({TRANSLATOR!r}, name), Path({str(tmp_path)!r}))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    kept = t5_folder(TRANSLATOR) / "model.bin"
    assert (tmp_path / "model.bin").read_bytes() == kept.read_bytes()


async def test_ct2_runs_a_folder():
    model = ct2(str(t5_folder(TRANSLATOR)), Connection())
    assert "Haus" in await written(model, "The house is small.")
    assert not model.follows("mine:keywords")
    with pytest.raises(SetupError, match="only translates"):
        model.admit(language("en"), language("en"), "simplify")
    await model.aclose()


async def test_ct2_checks_the_pair_before_it_fetches_the_weights(monkeypatch):
    folder, fetched = t5_folder(TRANSLATOR), []

    def from_folder(repo, name, notify, hint):
        fetched.append(name)
        if not (folder / name).exists():
            raise NotOnHub(name)
        return folder / name

    monkeypatch.setattr(seq2seq, "fetch", from_folder)
    model = ct2("owner/name", Connection())
    with pytest.raises(SetupError, match="English to Japanese"):
        model.admit(language("en"), language("ja"), "translate")
    assert "model.bin" not in fetched
    assert "Haus" in await written(model, "The house is small.")
    await model.aclose()


async def test_a_folder_with_only_a_tokenizer_json_runs(tmp_path):
    for path in t5_folder(TRANSLATOR).iterdir():
        if path.name != "spiece.model":
            (tmp_path / path.name).symlink_to(path)
    (tmp_path / "tokenizer.json").write_bytes(fetch(TRANSLATOR, "tokenizer.json").read_bytes())
    model = ct2(str(tmp_path), Connection())
    assert await written(model, "The house is small.") == "Das Haus ist klein."
    await model.aclose()


def test_marians_own_code_for_brazil_is_known(tmp_path):
    family = families.recognize(model_folder(tmp_path, ">>por<< >>pob<<", "source.spm"))
    tokens = [family(language("en"), language(tag)).before for tag in ("pt", "pt-BR")]
    assert tokens == [(">>por<<",), (">>pob<<",)]


def model_folder(folder, vocabulary, tokenizer="sentencepiece.model", **settings):
    (folder / "model.bin").write_bytes(b"not weights")
    (folder / tokenizer).write_bytes(fetch(TRANSLATOR, "spiece.model").read_bytes())
    (folder / "shared_vocabulary.json").write_text(json.dumps(["▁a", *vocabulary.split()]))
    for name, values in settings.items():
        (folder / f"{name}.json").write_text(json.dumps(values))
    return folder


NLLB = "eng_Latn deu_Latn zho_Hans zho_Hant arb_Arab nob_Latn kor_Hang tgl_Latn pbt_Arab quy_Latn"


@pytest.mark.parametrize(
    ("vocabulary", "target", "frame"),
    [
        (NLLB, "de-CH", Frame(before=("eng_Latn",), prefix=("deu_Latn",))),
        (NLLB, "zh-TW", Frame(before=("eng_Latn",), prefix=("zho_Hant",))),
        (NLLB, "ar", Frame(before=("eng_Latn",), prefix=("arb_Arab",))),
        (NLLB, "no", Frame(before=("eng_Latn",), prefix=("nob_Latn",))),
        *(
            (NLLB, tag, Frame(before=("eng_Latn",), prefix=(token,)))
            for tag, token in zip(("ko", "tl", "ps", "qu"), NLLB.split()[-4:], strict=True)
        ),
        (NLLB, "ja", None),
        ("__en__ __de__", "de", Frame(before=("__en__",), prefix=("__de__",))),
        ("<2fr_CA> <2fr>", "fr", Frame("<2fr> ")),
        ("<2fr> <2fr_CA>", "fr-CA", Frame("<2fr_CA> ")),
    ],
)
def test_each_family_is_told_the_languages_its_own_way(tmp_path, vocabulary, target, frame):
    family = families.recognize(model_folder(tmp_path, vocabulary))
    assert family(language("en"), language(target)) == frame


def test_marian_keeps_to_its_pair_or_names_its_target(tmp_path):
    en, de, fr = map(language, ("en", "de", "fr"))
    pair = {"source_lang": "en", "target_lang": "de"}
    family = families.recognize(model_folder(tmp_path, "", "source.spm", tokenizer_config=pair))
    assert (family(en, de), family(en, fr), family(fr, de)) == (Frame(), None, None)
    model_folder(tmp_path, ">>fra<<", "source.spm", config={"add_source_eos": True})
    assert families.recognize(tmp_path)(en, fr) == Frame(before=(">>fra<<",), after=())


@pytest.mark.parametrize(
    ("vocabulary", "tokenizer", "message"),
    [
        ("", "sentencepiece.model", "known family"),
        (NLLB, "vocab.txt", "--copy_files"),
        (NLLB, "sentencepiece.model", "could not be loaded"),
    ],
)
async def test_a_folder_that_cannot_run_is_refused(tmp_path, vocabulary, tokenizer, message):
    model = ct2(str(model_folder(tmp_path, vocabulary, tokenizer)), Connection())
    with pytest.raises(SetupError, match=message):
        await model.complete(request())


@pytest.mark.parametrize("argument", ["", "nowhere", "./no/such", "a--b/c"])
def test_a_name_that_is_no_model_is_refused_at_once(argument):
    with pytest.raises(InputError, match="ct2:FOLDER"):
        ct2(argument, Connection())
