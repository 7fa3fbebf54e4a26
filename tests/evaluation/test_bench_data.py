import gzip
import json
from pathlib import Path

import pytest
from sacrebleu.dataset import DATASETS, base

from perpend.errors import InputError, SetupError
from perpend.evaluation.datasets import DataSetSpec, load, wmt_spec
from perpend.evaluation.human import mqm, preferences

ROWS = [("Die Fähre, sie kommt.", "The ferry, it comes."), ("Wir müssen los.", "We must go.")]
TABLE = "".join(f'"{source}";"{reference}"\r\n' for source, reference in ROWS)
LINES = "".join(json.dumps({"Source": s, "references": [r]}) + "\n\n" for s, r in ROWS)
WMT = """<dataset><doc id="d" origlang="de">
<src lang="de"><seg id="1">Die Fähre, sie kommt.</seg><seg id="2">Wir müssen los.</seg></src>
<ref lang="en" translator="A"><seg id="1">The ferry, it comes.</seg><seg id="2">We must go.</seg></ref>
<ref lang="en" translator="B"><seg id="1">Here it is.</seg><seg id="2">Off we go.</seg></ref>
</doc></dataset>"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def pairs(place, most=None):
    return [(row.source, *row.references) for row in load(place, most).rows]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("a.JSONL.gz", gzip.compress(LINES.encode("utf-16"), mtime=0)),
        ("a.csv", f"\ufeffMy test set\r\n\r\nSource;Reference 1\r\n{TABLE};\r\n"),
        ("a.tsv", "source\ttarget\n" + "".join(f"{s}\t{r}\n" for s, r in ROWS)),
    ],
    ids=lambda each: str(each)[:10],
)
def test_rows_are_read_however_they_were_saved(name, content):
    assert pairs(DataSetSpec("x", saved(name, content))) == ROWS


def test_plain_lines_keep_their_numbers_and_rows_are_spread_evenly():
    sources = saved("src", "a\n\nc\nd\ne\n\n\n")
    place = DataSetSpec("x", sources, (saved("ref", "A\n\nC\nD\nE"),), source="en", to="de")
    assert [row.id for row in load(place).rows] == [0, 2, 3, 4]
    assert pairs(place, 2) == [("a", "A"), ("d", "D")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"source": "a", "reference": "b"}\n[1]', "line 2: this is not a JSON object"),
        ("a.jsonl", '{"source": 1, "reference": "b"}', "line 1: a row needs"),
        ("a.jsonl", '{"source": "a"}', "row 1 has no reference"),
        ("a.jsonl", "\n", "no rows"),
        ("a.csv", TABLE, "header is missing"),
        ("a.csv", "source,reference\na,b\nYes, sir,Ja\nc,d", "line 3: there are more cells"),
        ("a.txt", "a\n", "--file x.references=PATH"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        load(DataSetSpec("x", saved(name, content)))
    assert name in str(caught.value)


def test_references_of_another_length_are_refused():
    with pytest.raises(InputError, match="ref has 1 rows, and the sources have 2"):
        load(DataSetSpec("x", saved("src", "a\nb\n"), (saved("ref", "A\n"),)))


@pytest.fixture
def wmt22(tmp_path, monkeypatch):
    """sacrebleu's own set, with its folder moved here and with no way to download."""
    known = DATASETS["wmt22"]
    monkeypatch.setattr(known, "_outdir", str(tmp_path / "wmt22"))
    monkeypatch.setattr(known, "_rawdir", str(tmp_path / "wmt22/raw"))
    monkeypatch.setattr(base, "download_file", lambda *arguments, **options: None)
    return Path(known._get_langpair_path("de-en"))


def test_a_wmt_set_loads_by_name_through_sacrebleu(wmt22):
    wmt22.parent.mkdir(parents=True)
    saved(wmt22, WMT)
    assert pairs(wmt_spec("wmt22.de-en", Path("data"))) == ROWS


def test_a_wmt_set_that_cannot_be_had_says_what_to_do(wmt22):
    with pytest.raises(SetupError, match=r"could not fetch wmt22.*--file wmt22\.de-en=PATH"):
        load(wmt_spec("wmt22.de-en", Path("data")))
    with pytest.raises(InputError, match="no de-ja test set"):
        load(wmt_spec("wmt22.de-ja", Path("data")))


def test_mqm_weighs_errors_and_averages_raters():
    errors = """System\tSeg ID\tRater\tCategory\tSeverity
base\t1\tx\tAccuracy/Omission\tMajor
base\t1\tx\tFluency/Punctuation\tMinor
base\t1\ty\tNo-error\tNo-error
base\t2\tx\tNon-translation!\tMajor
maps\t1\tx\taccuracy/omission\tminor
MAPS\t2\tx\t\t
"""
    scores, categories = mqm(saved("mqm.tsv", errors))
    assert [row[:3] for row in scores.rows] == [
        ["base", 2, pytest.approx(13.775)],
        ["maps", 2, 0.5],
    ]
    assert scores.rows[1][3].startswith("-13.28 [")
    assert categories.rows[:2] == [["Non-translation!", 12.5, 0], ["Accuracy/Omission", 1.25, 0.5]]
    with pytest.raises(InputError, match="line 2: 'grave' is not a severity"):
        mqm(saved("mqm.tsv", errors.replace("Major", "Grave")))


def test_mqm_from_the_errors_equals_the_translators_scores(data):
    path = data / "mt/human/ted21-mqm.en-de.jsonl.gz"
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    for system, count, penalty, _ in mqm(path)[0].rows:
        scores = [c["human"] for row in rows for c in row["candidates"] if c["system"] == system]
        assert (count, penalty) == (len(scores), pytest.approx(-sum(scores) / count))


def test_preferences_are_counted_whichever_system_stood_first():
    ratings = "a,b,better\nmaps,base,A\nbase,maps,MAPS\nBase,maps,a\nmaps,base,Tie\n"
    (table,) = preferences(saved("ratings.csv", ratings))
    assert [row[:5] for row in table.rows] == [["maps", "base", 2, 1, 1]]
    with pytest.raises(InputError, match="line 6: 'rerank' is no choice"):
        preferences(saved("ratings.csv", ratings + "maps,base,rerank\n"))
