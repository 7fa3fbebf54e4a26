"""Every shipped experiment runs, on made-up rows by default and on the real sets in a slow test."""

import json
import tomllib
from pathlib import Path

import pytest

from perpend.evaluation import published
from perpend.evaluation.datasets import load
from perpend.evaluation.experiment import Overrides, load_experiment, shipped_experiments
from tests.tooling.chat import answer

RECORDED = [name for name in shipped_experiments() if name.startswith("recorded")]
LIVE = [name for name in shipped_experiments() if name not in RECORDED]
# These stand in for COMET and BLEURT, whose weights no test downloads.
LIGHT = ("--select", "judge,oracle")


def report(outcome):
    assert outcome.status == 0, outcome.out + outcome.err
    return json.loads(Path("bench-report/report.json").read_bytes())["experiments"][0]


def made_up(experiment, specs):
    """Flags that fill these sets' slots, and those of people's judgments."""
    texts = [f"The ferry number {number} is late." for number in range(50)]
    rows = [{"source": text, "reference": text.upper(), "contrast": "No."} for text in texts]
    Path("examples.jsonl").write_text(
        "".join(json.dumps({"source": t, "target": t}) + "\n" for t in texts)
    )
    Path("other.txt").write_text("\n".join(texts))
    Path("mqm.csv").write_text(
        "system,id,category,severity\nmaps,1,Style,minor\nbase,1,Style,major\n"
    )
    Path("ratings.csv").write_text("a,b,better\nmaps,base,maps\n")
    slots = [f"{kind}={kind}.csv" for kind in experiment.judgments]
    for spec in specs:
        style = {"style": "formal"} if spec.task == "restyle" else {}
        Path(spec.name + ".jsonl").write_text("".join(json.dumps(r | style) + "\n" for r in rows))
        parts = {"": f"{spec.name}.jsonl", ".examples": "examples.jsonl", ".other": "other.txt"}
        slots += [f"{spec.name}{part}={file}" for part, file in parts.items()]
    return [flag for slot in slots for flag in ("--file", slot)]


def test_the_list_names_them_all(perpend):
    outcome = perpend("bench", "--list")
    titles = dict(line.split(maxsplit=1) for line in outcome.out.splitlines())
    assert outcome.status == 0
    assert sorted(titles) == sorted(shipped_experiments())
    assert len(set(titles.values())) == len(titles)


@pytest.mark.parametrize("name", LIVE)
def test_each_runs_whole_on_a_scripted_model(bench, perpend, chat, name):
    experiment = load_experiment(shipped_experiments()[name], Overrides())
    specs = [*experiment.data[:1], *experiment.data[1:][-1:]]
    flags = (*made_up(experiment, specs), *LIGHT, "--metric", "chrf", "--rows", "2", *chat.model)
    found = report(perpend("bench", name, *flags, "--on", ",".join(p.name for p in specs)))
    assert [each["data"] for each in found["comparisons"]] == [spec.name for spec in specs]
    for comparison in found["comparisons"]:
        assert comparison["systems"]
        assert all("only translates" in why for why in comparison["not_run"].values())
        assert len(comparison["analyses"]) == len(experiment.analyses)
    assert all(table["rows"] for table in found["analyses"])


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_experiments())
def test_each_runs_on_a_few_rows_of_all_its_sets(bench, perpend, chat, data, name):
    pytest.importorskip("transformers")
    experiment = load_experiment(shipped_experiments()[name], Overrides(data))
    flags = made_up(experiment, [spec for spec in experiment.data if not spec.file])
    metrics = [metric for metric in experiment.metrics if metric not in ("comet", "bleurt")]
    flags += ["--metric", ",".join(metrics), "--rows", "2", "--data", data]
    if name == "levers":  # Its checks are on, and fail Chinese that comes back unchanged.
        rows = [row for spec in experiment.data for row in load(spec, 2).rows]
        known = {row.source: row.references[0] for row in rows}
        chat.script = lambda seen: answer(seen, known.__getitem__)
    found = report(
        perpend("bench", name, *flags, *(() if name in RECORDED else (*LIGHT, *chat.model)))
    )
    assert len(found["comparisons"]) == len(experiment.data) * len(experiment.models)
    expected = ("only translates", "reads English only")
    for comparison in found["comparisons"]:
        assert comparison["systems"]
        assert all(any(e in why for e in expected) for why in comparison["not_run"].values())


@pytest.mark.parametrize(
    ("pair", "table_4"), [("en-zh", [98.8, 55.8, 97.1]), ("zh-en", [99.2, 41.8, 89.5])]
)
def test_the_recordings_give_table_4_of_maps(perpend, data, pair, table_4):
    Path("keywords.toml").write_text(
        f'faithful = true\ndata = "wmt22.{pair}"\nmodels = "recorded:text-davinci-003"\n'
        'metrics = "bleu"\nanalyses = "keywords"\nsystems = ["keywords", "direct"]'
    )
    (comparison,) = report(perpend("bench", "keywords.toml", "--data", data))["comparisons"]
    ours, theirs = comparison["analyses"][0]["rows"]
    assert [round(figure, 1) for figure in ours[2:]] == theirs[2:] == table_4
    assert list(comparison["systems"][1]["published"]) == ["text-davinci-003, MAPS Table 1"]


def test_the_recorded_experiment_runs_and_a_part_has_no_published_figures(perpend, data):
    flags = ("--data", data, "--on", "wmt22.en-de", "--rows", "20")
    for comparison in report(perpend("bench", "recorded-translation", *flags))["comparisons"]:
        assert (len(comparison["systems"]), comparison["not_run"]) == (10, {})
        assert not any(system["published"] for system in comparison["systems"])


def test_each_published_figure_belongs_to_a_shipped_system_on_its_set():
    experiments = [load_experiment(path, Overrides()) for path in shipped_experiments().values()]
    ours = {
        (spec.name, name)
        for experiment in experiments
        for spec in experiment.data
        for name in ("keyword pairs", *(system.published_key for system in experiment.systems))
    }
    path = Path(published.__file__).with_suffix(".toml")
    for table in tomllib.loads(path.read_text("utf-8"))["table"]:
        for name, rows in table["sets"].items():
            assert {(name, system) for system in table["systems"]} <= ours
            assert len(rows) == len(table["systems"])
            assert {len(row) for row in rows} <= {0, len(table["metrics"])}
