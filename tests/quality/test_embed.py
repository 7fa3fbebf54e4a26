import subprocess
import sys

import numpy as np
import pytest

from perpend.errors import InputError
from perpend.languages import language
from perpend.masks import protect
from perpend.quality.base import Pool
from perpend.quality.embed import embed
from perpend.quality.encoder import REPO, Encoder
from perpend.quality.selector import Selector

SOURCE = "Die Fähre hat heute Verspätung, weil ein schwerer Sturm tobt und der Hafen gesperrt ist."
SOUND = [
    "The ferry is late today because a heavy storm is raging and the harbour is closed.",
    "With a severe storm blowing and the port shut, today's ferry has been delayed.",
    "渡轮今天晚点了，因为暴风雨肆虐，港口已经关闭。",
]
INVENTED = "The hotel offers free parking and a large breakfast buffet to all of its guests."


def risks(sources, translations):
    estimator = embed()
    return [estimator.risk(score) for score in estimator.predict(sources, translations)]


@pytest.mark.parametrize(
    "translation",
    [INVENTED, "The ferry is late.", "The ferry is late" + " because of the storm" * 5, SOURCE, ""],
    ids=["invented", "omission", "loop", "copy", "empty"],
)
def test_a_translation_that_left_its_source_raises_the_alarm(translation):
    assert 0.5 < risks([SOURCE], [translation])[0] <= 1


def test_sound_drafts_score_alike_but_keep_their_own_risks():
    estimator = embed()
    scores = estimator.predict([SOURCE] * 3, SOUND)
    assert scores == pytest.approx([0] * 3, abs=1e-6)
    assert len({round(estimator.risk(score), 3) for score in scores}) == 3


@pytest.mark.parametrize(
    "pair", [("Wi-Fi", "Wi-Fi"), ("Open file", "打开文件"), ("", ""), ("New York City",) * 2]
)
def test_names_and_short_labels_are_no_alarm(pair):
    assert risks(pair[:1], pair[1:])[0] < 0.2


@pytest.mark.anyio
async def test_the_alarm_overrules_a_consensus_of_hallucinations():
    drafts = tuple(map(protect, [INVENTED, INVENTED, SOUND[0]]))
    pool = Pool(protect(SOURCE), drafts, language("de"), language("en"))
    assert (await Selector("consensus").pick(pool, None)).index == 0
    assert (await Selector("consensus+embed").pick(pool, None)).index == 2


def test_a_row_scores_the_same_in_any_batch():
    alone = risks([SOURCE], SOUND[:1])
    assert risks(["Ja.", SOURCE, SOURCE * 3], ["Yes.", SOUND[0], INVENTED])[1:2] == pytest.approx(
        alone, abs=0.005
    )


def test_the_end_of_a_long_text_counts():
    source, start = f"{SOURCE} " * 50, f"{SOUND[0]} " * 35
    whole, strayed = risks([source] * 2, [start + f"{SOUND[0]} " * 15, start + f"{INVENTED} " * 15])
    assert strayed > whole
    (encoded,) = Encoder()([start])
    assert len(encoded.tokens) == len(encoded.ids) > 512


def test_it_runs_where_torch_is_missing():
    script = (
        "import sys; sys.modules.update(torch=None, transformers=None)\n"
        "from perpend.quality.embed import embed\n"
        "assert embed().predict(['Guten Morgen.'], ['Good morning.'])[0] > -0.01"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_unknown_setting_is_refused():
    with pytest.raises(InputError, match="no setting 'large'"):
        embed("large")


@pytest.mark.slow
def test_a_fresh_conversion_matches_transformers(tmp_path):
    transformers = pytest.importorskip("transformers")
    script = (
        "import sys; sys.modules.update(torch=None, transformers=None)\n"
        "import numpy, pathlib\n"
        "from perpend.quality import encoder\n"
        "folder = pathlib.Path(sys.argv[1])\n"
        "encoder.convert_once = lambda name, build: build(folder) or folder\n"
        "numpy.save(folder / 'vector', encoder.Encoder()(sys.argv[2:])[0].sentence)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path, SOURCE, "Ja."], check=True)
    inputs = transformers.AutoTokenizer.from_pretrained(REPO)(SOURCE, return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(REPO)(**inputs).last_hidden_state
    expected = states[0].mean(dim=0).detach().numpy()
    assert np.load(tmp_path / "vector.npy") @ expected / np.linalg.norm(expected) > 0.995


@pytest.mark.slow
def test_the_risk_finds_held_out_hallucinations(data):
    pytest.importorskip("sklearn")
    from benchmarks import hallucinations as bench

    sources, translations, hallucinated, _ = bench.read(bench.HELD_OUT, data)
    values = bench.risks(sources, translations)["checks + embed"]
    assert bench.roc_auc_score(hallucinated, values) >= 0.90
