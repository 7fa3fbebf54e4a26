import json
import re
from itertools import product

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer
from rouge_score.rouge_scorer import RougeScorer

from perpend.errors import InputError
from perpend.evaluation.metrics import score
from perpend.evaluation.metrics.porter import stem
from perpend.system.storage import read_text, split_lines

OUTPUTS = ["The ferry is late today.", "We sail at noon.", "Yes."]
REFERENCES = [
    ["The ferry is running late today.", "Today the ferry is late."],
    ["We set sail at noon."],
    ["Yes.", "Indeed.", "Yes, it is."],
]
SOURCES = ["The ferry has been delayed today.", "We shall depart at noon.", "Yes, quite so."]
CLASSIC = ["bleu", "bleu-3", "chrf", "ter", "rouge-1", "rouge-2", "rouge-l", "sari"]


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "tasks/metric-checks/expected.json").read_text())


def case_rows(data, case):
    rows = [json.loads(line) for line in split_lines(read_text(data / "tasks" / case["data"]))]
    sources = [row["source"] for row in rows]
    file = case["output"] and data / "tasks/metric-checks" / case["output"]
    outputs = split_lines(read_text(file)) if file else sources
    return outputs, [row["references"] for row in rows], sources


@pytest.mark.parametrize("number", range(8))
def test_sari_and_bleu_match_easse_and_sacrebleu(data, expected, number):
    case = expected["sari"]["cases"][number]
    outputs, references, sources = case_rows(data, case)
    for metric in ("sari", "bleu"):
        found = score(outputs, references, metric, sources=sources)
        assert found.score == pytest.approx(case[metric], abs=1e-9)


def test_sari_of_single_sentences_matches_easse(expected):
    for case in expected["sari"]["one_sentence_cases"]:
        found = score([case["output"]], [case["references"]], "sari", sources=[case["source"]])
        assert [found.score, *found.segments] == pytest.approx([case["sari"]] * 2, abs=1e-9)


@pytest.mark.parametrize("metric", ["rouge1", "rouge2", "rougeL"])
@pytest.mark.parametrize(("references", "count"), [("first", 1), ("mean", 3)])
def test_rouge_matches_rouge_score(data, expected, metric, references, count):
    cases = expected["rouge"]["cases"]
    case = next(c for c in cases if c["use_stemmer"] and c["references"] == references)
    outputs, rows, _ = case_rows(data, expected["rouge"])
    found = score(outputs, [row[:count] for row in rows], metric)
    assert found.score == pytest.approx(case[metric], abs=1e-9)


TEXTS = st.lists(
    st.sampled_from(
        ["the", "The", "ferry", "ferries", "was", "late", "İs", "é", "a", "4", "x_y", ",", ""]
    ),
).map(" ".join)


@pytest.mark.parametrize("kind", ["rouge1", "rouge2", "rougeL"])
@given(output=TEXTS, reference=TEXTS)
def test_rouge_of_any_row_equals_rouge_score(kind, output, reference):
    reference += "."
    expected = RougeScorer([kind], use_stemmer=True).score(reference, output)[kind].fmeasure
    assert score([output], [[reference]], kind, lang="en").score == 100 * expected


def unlike_nltk(words):
    theirs = PorterStemmer().stem
    return [word for word in words if len(word) > 3 and stem(word) != theirs(word)]


def test_each_suffix_is_stemmed_as_nltk_does():
    bases = "a d t y by ag sk hop box say fizz fall agr tann syzyy 19 geo relat control new proc exc succ how inn out cann l"
    suffixes = (
        "s sses ies ied eed ed ing ying y e ll at bl iz ational tional enci anci izer abli bli alli "
        "ationalli entli eli ousli ization ation ator alism iveness fulness ousness aliti iviti biliti "
        "fulli lessli logi icate ative alize iciti ical ful ness al ance ence er ic able ible ant ement "
        "ment ent sion tion ion ou ism ate iti ous ive ize"
    )
    parts = product(bases.split(), ["", *suffixes.split()], ["", "s", "ed", "ing", "ly", "e"])
    assert unlike_nltk(map("".join, parts)) == []


def test_real_words_are_stemmed_as_nltk_does(data):
    texts = (path.read_text("utf-8").lower() for path in (data / "tasks").rglob("*.jsonl"))
    words = {word for text in texts for word in re.findall("[a-z0-9]+", text)}
    assert len(words) > 10_000
    assert unlike_nltk(words) == []


@pytest.mark.parametrize(
    ("name", "metric"),
    [("bleu", sacrebleu.BLEU()), ("chrf", sacrebleu.CHRF()), ("ter", sacrebleu.TER())],
)
def test_rows_may_differ_in_their_number_of_references(name, metric):
    streams = [[row[i] if i < len(row) else None for row in REFERENCES] for i in range(3)]
    found = score(OUTPUTS, REFERENCES, name)
    assert found.score == metric.corpus_score(OUTPUTS, streams).score
    assert found.signature == str(metric.get_signature())
    assert found.higher_is_better == (name != "ter")
    of_row = getattr(sacrebleu, f"sentence_{name}")
    assert found.segments == [of_row(*row).score for row in zip(OUTPUTS, REFERENCES, strict=True)]


@pytest.mark.parametrize("output", ["", "Yes."])
def test_ter_against_a_reference_without_words_matches_sacrebleu(output):
    assert score([output], [[" "]], "ter").score == sacrebleu.corpus_ter([output], [[""]]).score


@pytest.mark.parametrize("metric", CLASSIC)
def test_a_blank_reference_is_a_missing_one(metric):
    padded = [[*row, " ", ""][:3] for row in REFERENCES]
    assert score(OUTPUTS, padded, metric, sources=SOURCES) == score(
        OUTPUTS, REFERENCES, metric, sources=SOURCES
    )


@pytest.mark.parametrize("metric", CLASSIC)
def test_two_scores_give_an_interval_and_a_p_value(metric):
    good = score(OUTPUTS * 9, REFERENCES * 9, metric, sources=SOURCES * 9)
    bad = score(["", "No way.", "We"] * 9, REFERENCES * 9, metric, sources=SOURCES * 9)
    interval = good.interval(bad)
    assert interval.difference == pytest.approx(good.score - bad.score)
    assert interval.significant
    assert (interval.low > 0) == good.higher_is_better
    assert good.p_value(bad) < 0.05


def test_bleu_3_stops_at_trigrams():
    three, four = (score(OUTPUTS, REFERENCES, name) for name in ("BLEU3", "bleu-4"))
    assert three.score > four.score == score(OUTPUTS, REFERENCES, "bleu").score
    assert three.signature == f"order:3|{four.signature}"


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("lang", "output", "reference", "tokenizers"),
    [
        ("zh-TW", "渡輪今天晚點了。", "渡輪今天晚點很久。", ("zh",)),
        ("ja", "フェリーは今日遅れています。", "フェリーは今日遅れています", ("char", "ja-mecab")),
        ("ko", "오늘 여객선이 많이 늦습니다.", "오늘 여객선이 많이 늦어요.", ("char", "ko-mecab")),
        ("th", "วันนี้เรือมาสาย", "วันนี้เรือมาช้า", ("char",)),
        ("ru", "Паром сегодня сильно опаздывает.", "Паром сегодня сильно отстаёт.", ("13a",)),
        ("hi", "आज नौका देर से है", "आज नौका देर से आएगी", ("13a",)),
    ],
)
def test_any_script_is_tokenized(lang, output, reference, tokenizers, named):
    bleu, rouge = (
        score([output], [[reference]], metric, lang=lang if named else None)
        for metric in ("bleu", "rouge-2")
    )
    assert bleu.signature.split("tok:")[1].startswith(tokenizers)
    assert 30 < bleu.score < 100
    assert 50 < rouge.score <= 100
    assert "tok:unicode" in rouge.signature


def test_rouge_keeps_accented_words_whole():
    assert score(["schön"], [["schün"]], "rouge-1", lang="de").score == 0


def test_rouge_never_scores_other_scripts_as_empty():
    assert score(["Паром опаздывает"], [["Паром опаздывает"]], "rouge-1", lang="en").score == 100


def test_ter_counts_chinese_by_character():
    assert score(["渡轮晚点"], [["渡轮准点"]], "ter", lang="zh").score == 25


@pytest.mark.parametrize("spelling", ["rougeL", "ROUGE-L", "rouge_l", " Rouge L"])
def test_names_may_be_spelt_freely(spelling):
    assert score(OUTPUTS, REFERENCES, spelling) == score(OUTPUTS, REFERENCES, "rouge-l")


@pytest.mark.parametrize(
    ("outputs", "references", "metric", "message"),
    [
        (OUTPUTS, REFERENCES, "meteor", "Choose from: bleu"),
        (OUTPUTS, REFERENCES, "bleu:int8", "not a metric"),
        (OUTPUTS, REFERENCES, "sari", "--source"),
        (OUTPUTS, [], "chrf", "--ref"),
        (OUTPUTS, REFERENCES[:2], "chrf", "3 outputs but 2 rows"),
        (OUTPUTS, OUTPUTS, "chrf", "Row 1 has no list"),
        (OUTPUTS, [["a"], [], ["b"]], "chrf", "Row 2 has no list"),
        ([], [], "chrf", "nothing to score"),
    ],
)
def test_bad_input_names_its_cause(outputs, references, metric, message):
    with pytest.raises(InputError, match=message):
        score(outputs, references, metric)
