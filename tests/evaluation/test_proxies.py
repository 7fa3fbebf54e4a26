import gzip
import json

import pytest

from perpend.evaluation.datasets import DataRow
from perpend.evaluation.proxies import PROXIES, entities

ROW = DataRow(
    0,
    "Angela Merkel kaufte gestern in Hamburg einen roten Regenschirm.",
    ("Angela Merkel bought a red umbrella in Hamburg yesterday.",),
    contrast="Angela Merkel bought a red rain screen in Hamburg yesterday.",
)
WHOLE, SHORT = ROW.references[0], "Angela Merkel bought an umbrella."
INVENTED = "The committee will vote on fishing quotas next spring."


def counts(name, *texts):
    return PROXIES[name].count([(ROW, text) for text in texts])


def test_the_right_sense_is_the_nearer_translation():
    found = counts("right-sense", SHORT, "She bought a rain screen.", "")
    assert found == [(1, 1), (0, 1), (0, 1)]


def test_alignment_finds_source_words_that_were_left_out():
    whole, short, empty = counts("under-translation", WHOLE, SHORT, "")
    assert whole == (0, 9)
    assert 3 <= short[0] <= 5 < empty[0]


def test_an_invented_text_is_found_by_segment_and_by_word():
    assert counts("hallucinated-segments", WHOLE, INVENTED) == [(0, 1), (1, 1)]
    whole, padded = counts("hallucinated-words", WHOLE, f"{WHOLE} {INVENTED}")
    assert whole == (0, 9)
    assert 7 <= padded[0] <= 10


@pytest.mark.slow
def test_the_tagger_finds_names_that_were_lost():
    pytest.importorskip("transformers")
    assert entities(WHOLE) == ("Angela Merkel", "Hamburg")
    assert counts("entity-errors", WHOLE.lower(), SHORT) == [(0, 2), (1, 2)]
    assert entities(f"{'It rained all day. ' * 200}{WHOLE}")[-1] == "Hamburg"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("under-translation", {"omission"}),
        ("hallucinated-words", {"strong-unsupport", "full-unsupport", "repetitions"}),
    ],
)
def test_alignment_agrees_with_translators(data, name, labels):
    auc = pytest.importorskip("sklearn.metrics").roc_auc_score
    lines = gzip.decompress((data / "mt/human/hallucinations.de-en.jsonl.gz").read_bytes())
    rows = [(row, row["candidates"][0]) for row in map(json.loads, lines.splitlines())]
    sound = [(row, one) for row, one in rows if not one["labels"]][::10]
    rows = sound + [(row, one) for row, one in rows if labels & set(one["labels"])]
    outputs = [(DataRow(0, row["source"], (row["reference"],)), one["text"]) for row, one in rows]
    rates = [cases / (total or 1) for cases, total in PROXIES[name].count(outputs)]
    found = auc([bool(one["labels"]) for _, one in rows], rates)
    print(f"{name}: AUC {found:.2f} on {len(rows)} rows")
    assert found > 0.75
