"""The learned metrics against their own packages, which need an environment of their own."""

import hashlib
import json
import subprocess
import sys
import sysconfig
import venv
from itertools import product
from pathlib import Path

import pytest
from platformdirs import user_cache_path

from perpend.quality.neural import LearnedMetric, MetricInput
from perpend.system.downloads import fetch

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from tests.quality.neural import tiny  # noqa: E402

pytestmark = pytest.mark.slow

# These depend on torch, so they go in without their dependencies and share the installed one.
ON_TORCH = "unbabel-comet==2.2.7 bleurt-pytorch==0.0.1 pytorch-lightning==2.5.6 "
ON_TORCH += "torchmetrics==0.10.3 entmax==1.3"
OTHERS = "transformers==4.46.3 numpy<2 scipy<1.17 pandas<3 protobuf<5 setuptools<81 "
OTHERS += "sentencepiece==0.2.0 lightning-utilities"

KINDS = {
    "regression": "regression_metric",
    "referenceless": "referenceless_regression_metric",
    "unified": "unified_metric",
}
KIWI = {"input_segments": ["mt", "src"]}
COMET = {
    f"{name}-{mixing}-norm-{norm}": (
        kind,
        {"layer_transformation": mixing, "layer_norm": norm} | (KIWI if name == "unified" else {}),
        name == "regression",
    )
    for (name, kind), mixing, norm in product(
        KINDS.items(), ["softmax", "sparsemax"], [True, False]
    )
} | {
    "kiwi-patch": ("unified_metric", KIWI | {"layer_transformation": "sparsemax_patch"}, False),
    "kiwi-xl": ("unified_metric", KIWI | {"encoder_model": "XLM-RoBERTa-XL"}, False),
    "kiwi-one-layer": ("unified_metric", KIWI | {"sent_layer": 2}, False),
    "unified-with-reference": ("unified_metric", {}, True),
    "sigmoid": (KINDS["referenceless"], {"final_activation": "Sigmoid"}, False),
    "one-layer-max": (KINDS["referenceless"], {"layer": 1, "pool": "max"}, False),
    "first-token": (KINDS["referenceless"], {"pool": "default"}, False),
}
# The last three rows pass the models' limits: on one side, on the other, and on both.
TEXTS = [
    [*own, *(own[1] * times for times in repeats)]
    for own, repeats in (
        (tiny.SOURCES, (1, 60, 60)),
        (tiny.TRANSLATIONS, (60, 1, 60)),
        (tiny.REFERENCES, (1, 99, 99)),
    )
]


def old_python():
    """The interpreter of the environment, which is made once under the user's cache folder."""
    key = hashlib.sha256(f"{ON_TORCH}{OTHERS}{sys.version}{torch.__file__}".encode()).hexdigest()
    folder = user_cache_path("perpend-tests") / f"parity-{key[:12]}"
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    python, shared = Path(paths["scripts"], "python"), Path(paths["purelib"], "torch.pth")
    if not shared.exists():
        venv.create(folder, clear=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*install, *OTHERS.split()], check=True)
        subprocess.run([*install, "--no-deps", *ON_TORCH.split()], check=True)
        shared.write_text(str(Path(torch.__file__).parents[1]))
    return python


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if sys.version_info >= (3, 13):
        pytest.skip("unbabel-comet needs NumPy 1, which has no wheels after Python 3.12")
    root = tmp_path_factory.mktemp("parity")
    tiny.write_pieces(root / "pieces.model")
    tokenizer = fetch("FacebookAI/xlm-roberta-base", "tokenizer.json")
    job = {"texts": TEXTS, "comet": COMET, "sizes": tiny.SIZES, "tokenizer": str(tokenizer)}
    (root / "job.json").write_text(json.dumps(job))
    subprocess.run([old_python(), Path(__file__).with_name("originals.py"), root], check=True)
    return root


@pytest.mark.parametrize("case", [*COMET, "bleurt", "metricx"])
def test_scores_equal_the_original_packages(built, case):
    wanted = json.loads((built / "scores.json").read_text())[case]
    references = COMET[case][2] if case in COMET else case == "bleurt"
    rows = [MetricInput(*row) for row in zip(*TEXTS[: 3 if references else 2], strict=True)]
    found = LearnedMetric("comet" if case in COMET else case, str(built / case))(rows)
    print(f"largest difference: {max(abs(a - b) for a, b in zip(found, wanted, strict=True)):.1e}")
    assert max(wanted) - min(wanted) > 0.01
    assert found == pytest.approx(wanted, abs=1e-4)
