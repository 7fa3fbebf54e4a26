import argparse
import json
import os
from pathlib import Path

import pytest

from perpend.errors import InputError, SetupError
from perpend.evaluation.metrics import score
from perpend.quality import neural
from perpend.quality.neural import LearnedMetric, MetricInput, comet_qe, metricx
from perpend.system.downloads import NotOnHub

torch = pytest.importorskip("torch")
sentencepiece = pytest.importorskip("sentencepiece")
pytest.importorskip("transformers")

from safetensors.torch import save_file  # noqa: E402

from tests.quality.neural import tiny  # noqa: E402
from tests.quality.neural.tiny import REFERENCES, SOURCES, TRANSLATIONS  # noqa: E402

ROWS = [MetricInput(*row) for row in zip(SOURCES, TRANSLATIONS, REFERENCES, strict=True)]


def predict(argument):
    return comet_qe(str(argument)).predict(SOURCES, TRANSLATIONS)


@pytest.mark.parametrize("kind", ["referenceless_regression_metric", "unified_metric"])
@pytest.mark.parametrize("setting", ["", ":int8"])
def test_a_row_scores_the_same_alone_and_in_a_batch(tmp_path, kind, setting):
    estimator = comet_qe(f"{tiny.comet(tmp_path, kind)}{setting}")
    together = estimator.predict(SOURCES, TRANSLATIONS)
    alone = [estimator.predict([row.source], [row.translation])[0] for row in ROWS]
    assert together == pytest.approx(alone, abs=1e-5)
    assert len({round(value, 4) for value in together}) == len(ROWS)
    assert estimator.predict([], []) == []


@pytest.mark.parametrize(
    ("name", "build"),
    [("comet-qe", tiny.comet), ("bleurt", tiny.bleurt), ("metricx", tiny.metricx)],
)
def test_int8_stays_near_full_precision(tmp_path, name, build):
    build(tmp_path)
    full, small = (LearnedMetric(name, f"{tmp_path}{setting}") for setting in ("", ":INT8"))
    assert small(ROWS) == pytest.approx(full(ROWS), rel=0.1, abs=0.2)
    assert small(ROWS) != full(ROWS)
    assert small.signature == full.signature.replace("fp32", "int8")


def test_a_checkpoint_is_named_by_folder_file_or_repository(tmp_path, monkeypatch):
    tiny.comet(tmp_path)
    asked = []

    def fetch(repo, name, notify):
        asked.append(repo)
        if not (tmp_path / name).exists():
            raise NotOnHub("404")
        return tmp_path / name

    monkeypatch.setattr("perpend.quality.neural.checkpoint.fetch", fetch)
    assert predict(tmp_path) == predict(tmp_path / "checkpoints/model.ckpt")
    assert not asked
    assert predict("") == predict("team/model") == predict(tmp_path)
    assert set(asked) == {"Unbabel/wmt20-comet-qe-da", "team/model"}
    with pytest.raises(SetupError, match=r"has no config\.json"):
        metricx().predict(["a"], ["b"])


def test_the_signature_changes_with_local_files(tmp_path):
    before = comet_qe(str(tiny.comet(tmp_path))).signature
    os.utime(tmp_path / "checkpoints/model.ckpt", (0, 0))
    assert comet_qe(str(tmp_path)).signature != before
    assert comet_qe("int8").signature == "model:Unbabel/wmt20-comet-qe-da|precision:int8"


class Settings(dict):
    """Like Lightning's AttributeDict."""


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return touch, (str(self.path),)


def touch(path):
    Path(path).touch()


def test_a_trainers_objects_load_without_running_code(tmp_path, monkeypatch):
    mark = tmp_path / "ran"
    callbacks = {Touch: Touch(mark), "options": argparse.Namespace(epochs=2)}
    settings = Settings(pretrained_model=str(tmp_path / "old/base"))
    old = tiny.comet(tmp_path / "old", callbacks=callbacks, hyper_parameters=settings)
    assert predict(old) == predict(tiny.comet(tmp_path / "new"))
    assert not mark.exists()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("checkpoints/model.ckpt", "cut short", "could not be loaded for comet-qe"),
        ("hparams.yaml", "[", "could not be loaded for comet-qe"),
        ("hparams.yaml", "class_identifier: xcomet_metric", "xcomet_metric on XLM-RoBERTa"),
    ],
)
def test_a_damaged_or_foreign_checkpoint_is_refused(tmp_path, file, content, message):
    (tiny.comet(tmp_path) / file).write_text(content)
    with pytest.raises(SetupError, match=message):
        predict(tmp_path)


def test_missing_weights_are_never_left_random(tmp_path):
    with pytest.raises(SetupError, match=r"no weights for encoder\.model"):
        predict(tiny.comet(tmp_path, state_dict={}))


def test_a_missing_path_is_refused_at_once(tmp_path):
    with pytest.raises(SetupError, match="neither a path here nor a repository"):
        comet_qe(str(tmp_path / "missing"))


def test_a_reference_model_cannot_estimate_quality(tmp_path):
    with pytest.raises(InputError, match="needs references"):
        predict(tiny.comet(tmp_path, "regression_metric"))


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(neural, "find_spec", lambda name: name != "torch")
    with pytest.raises(SetupError, match=r"lacks torch.*\[neural\]"):
        metricx()


@pytest.mark.parametrize(("name", "build"), [("comet-qe", tiny.comet), ("bleurt", tiny.bleurt)])
def test_a_cut_is_announced(tmp_path, caplog, name, build):
    build(tmp_path)
    LearnedMetric(name, str(tmp_path))([ROWS[0], MetricInput("Gut.", "late " * 99, "Good.")])
    assert "1 of 2 inputs exceed" in caplog.text


def test_comet_is_the_mean_over_references_times_100(tmp_path):
    metric = LearnedMetric("comet", str(tiny.comet(tmp_path, "regression_metric")))
    a, b, c = metric([ROWS[0], ROWS[0]._replace(reference="Yes"), ROWS[1]])
    references = [[REFERENCES[0], "Yes"], [REFERENCES[1]]]
    found = score(TRANSLATIONS[:2], references, f"COMET-22:{tmp_path}", sources=SOURCES[:2])
    assert found.segments == pytest.approx([50 * (a + b), 100 * c], abs=1e-3)
    assert found.score == pytest.approx(sum(found.segments) / 2)
    assert found.signature == f"{metric.signature}|nrefs:var|scale:100"


def test_bleurt_reads_the_reference_and_then_the_translation(tmp_path):
    model = tiny.bleurt(tmp_path)
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "spm.model"))
    first = [pieces["[CLS]"], *pieces.encode(REFERENCES[0]), pieces["[SEP]"]]
    second = [*pieces.encode(TRANSLATIONS[0]), pieces["[SEP]"]]
    types = torch.tensor([[0] * len(first) + [1] * len(second)])
    wanted = model(torch.tensor([first + second]), token_type_ids=types).logits.item()
    found = score(TRANSLATIONS, [[text] for text in REFERENCES], f"bleurt:{tmp_path}")
    assert found.segments[0] == pytest.approx(100 * wanted, abs=1e-2)


def test_metricx_follows_its_published_rule(tmp_path):
    model = tiny.metricx(tmp_path)
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "spiece.model"))

    def logit(text):
        ids = torch.tensor([pieces.encode(text)])
        return model(ids, decoder_input_ids=torch.tensor([[0]])).logits[0, 0, 250089].item()

    alone = [logit(f"source: {s} candidate: {t}") for s, t, _ in ROWS]
    helped = [logit(f"source: {s} candidate: {t} reference: {r}") for s, t, r in ROWS]
    assert all(0 < value < 25 for value in alone + helped)
    estimates = metricx(str(tmp_path)).predict(SOURCES, TRANSLATIONS)
    assert estimates == pytest.approx([-value for value in alone], abs=1e-4)
    for references, wanted in (([], alone), ([[text] for text in REFERENCES], helped)):
        found = score(TRANSLATIONS, references, f"metricx:{tmp_path}", sources=SOURCES)
        assert found.segments == pytest.approx(wanted, abs=1e-4)
        assert not found.higher_is_better


@pytest.mark.parametrize(("gain", "value", "risk"), [(-1, 0, 0), (100, -25, 1)])
def test_metricx_is_clamped(tmp_path, gain, value, risk):
    tiny.metricx(tmp_path, gain)
    estimator = metricx(str(tmp_path))
    assert estimator.predict(SOURCES[:1], TRANSLATIONS[:1]) == [value]
    assert estimator.risk(value) == risk


def test_weights_may_come_in_shards_of_safetensors(tmp_path):
    weights = tiny.metricx(tmp_path).state_dict()
    whole = LearnedMetric("metricx", str(tmp_path))(ROWS)
    (tmp_path / "pytorch_model.bin").unlink()
    shards = {name: f"{len(name) % 2}.safetensors" for name in weights if "embed_tok" not in name}
    for shard in set(shards.values()):
        save_file(
            {name: weights[name] for name in shards if shards[name] == shard}, tmp_path / shard
        )
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    assert LearnedMetric("metricx", str(tmp_path))(ROWS) == whole


def test_risk_falls_as_comet_rises():
    assert [comet_qe().risk(value) for value in (-2, 0, 2)] == [1, 0.5, 0]
    assert comet_qe("Unbabel/wmt22-cometkiwi-da").risk(0.75) == 0.25
