import json
import re
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.tooling.chat import answer, kind_of, knowledge_of, source_of
from tests.tooling.server import Answer, error

MAPS = 'systems = ["direct", { strategy = "maps", select = ["consensus", "oracle"] }]'


def only_topics_help(seen):
    """The drafts agree on half a translation, except the one with topics, which is whole."""
    if kind_of(seen) != "draft" or "topics" in knowledge_of(seen):
        return answer(seen)
    return pseudo_text(source_of(seen))[:12]


def recording(**changes):
    rows = [json.loads(line) for line in Path("mine.jsonl").read_text().splitlines()]
    for row in rows:
        drafts = ("baseline", "keywords", "topics", "sample1", "sample2", "sample3")
        row["candidates"] = dict.fromkeys(drafts, "Nein.") | {"demonstration": row["reference"]}
        row["knowledge"] = {
            "keywords": "The=Nein, a=b=c, zz=zz",
            "topics": "Boats",
            "demonstration": "a\tb",
        }
        row |= {"picks": {"maps_qe": row["reference"]}} | changes
    Path("rec.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return ("--model", "replay:rec.jsonl")


def test_a_comparison_has_scores_intervals_and_cost(bench, chat):
    chat.script = only_topics_help
    outcome = bench(f'metrics = ["chrF", "ter"]\n{MAPS}')
    direct, consensus, oracle = outcome.systems.values()
    assert (outcome.status, outcome.report["format"]) == (0, 1)
    assert oracle["scores"] == {"chrf": 100, "ter": 0}
    assert consensus["scores"] == direct["scores"]
    gain = oracle["differences"][0]
    assert gain["against"] == "direct"
    assert gain["difference"] == pytest.approx(100 - direct["scores"]["chrf"])
    assert 0 < gain["low"] <= gain["difference"] <= gain["high"]
    assert gain["p_value"] < 0.05
    assert [each["cost"]["calls"] for each in (direct, consensus, oracle)] == [1, 7, 7]
    assert oracle["cost"]["input_tokens"] > 7 * direct["cost"]["input_tokens"] > 0
    assert oracle["cost"]["seconds"] > direct["cost"]["seconds"] > 0
    assert len(chat.requests) == 4 * 7
    assert outcome.comparison["lower_is_better"] == ["ter"]
    assert "maps select=oracle" in outcome.out


def test_the_oracle_follows_the_direction_of_its_metric(bench, chat):
    chat.script = only_topics_help
    outcome = bench('metrics = "chrf"\nsystems = [{ strategy = "maps", select = "oracle:ter" }]')
    assert outcome.systems["maps select=oracle:ter"]["scores"] == {"chrf": 100}


@pytest.mark.parametrize(
    "systems", [MAPS, 'systems = [{ strategy = "direct", pack = 2, faithful = false }]']
)
def test_a_second_run_pays_nothing_and_reports_the_first_cost(bench, chat, systems):
    first = bench(systems).systems
    chat.requests.clear()
    second = bench(systems).systems
    assert not chat.requests
    for name, system in first.items():
        assert second[name]["cost"] == pytest.approx(system["cost"])


def test_a_run_that_a_quota_stops_goes_on_from_there(bench, chat):
    chat.script = lambda s: answer(s) if s.number < 10 else error(429, code="insufficient_quota")
    assert bench(MAPS, "--concurrency", "1").status == 3
    chat.script, chat.requests[:] = answer, []
    assert bench(MAPS).status == 0
    assert len(chat.requests) == 4 * 7 - 10


def test_one_budget_covers_all_models(bench, chat):
    chat.script = lambda seen: Answer("Ja.", usage={"prompt_tokens": 990, "completion_tokens": 10})
    experiment = 'models = ["openai:one", "openai:two"]\nsystems = ["direct"]'
    outcome = bench(experiment, "--base-url", chat.url, "--budget", "6500tokens", model=())
    assert (outcome.status, len(chat.requests)) == (3, 6)
    assert outcome.comparison["model"] == "openai:one"


def test_baselines_of_equal_cost_make_as_many_calls(bench):
    systems = bench('systems = ["direct", { strategy = "maps", equal_cost = 7 }]').systems
    calls = {name: each["cost"]["calls"] for name, each in systems.items()}
    assert calls == {"direct": 1, "maps": 7, "sampling calls=7": 7, "again calls=7": 7}
    opponents = {each["against"] for each in systems["maps"]["differences"]}
    assert opponents == {"direct", "sampling calls=7", "again calls=7"}


def test_leaving_one_out_averages_runs_with_different_samples(bench, chat):
    def script(seen):
        """Only every second sample is right."""
        right = seen.body["temperature"] and seen.number // 4 % 2
        return answer(seen) if right or kind_of(seen) != "draft" else "Nein."

    chat.script = script
    entry = '{ strategy = "maps-without-topics", select = "oracle", runs = 2 }'
    (system,) = bench(
        f'metrics = "ter"\nsystems = ["maps", {entry}]', "--concurrency", "1"
    ).comparison["systems"][1:]
    assert sum(bool(seen.body["temperature"]) for seen in chat.requests) == 2 * 4
    assert system["cost"]["calls"] == 6
    assert system["scores"]["ter"] == pytest.approx(50)


def test_each_ablation_shows_its_own_kind_of_knowledge(bench, chat):
    bench('systems = ["rerank-topics", "keywords"]', "--rows", "1")
    drafts = [seen for seen in chat.requests if kind_of(seen) == "draft"]
    shown = [(s.body["temperature"], knowledge_of(s)) for s in drafts]
    assert shown == [(0.3, ["topics"])] * 4 + [(0, ["keywords"])]


def test_a_row_without_output_is_counted_and_scored_as_empty(bench, chat):
    refused = Answer("", finish_reason="content_filter")
    chat.script = lambda seen: refused if "ferry" in seen.prompt else answer(seen)
    outcome = bench('systems = ["direct"]')
    assert (outcome.status, outcome.systems["direct"]["failed"]) == (1, 1)
    assert outcome.comparison["segments"][0]["outputs"] == {"direct": ""}
    assert "direct failed on some rows, scored as empty: refused." in outcome.out


def test_what_a_recording_lacks_is_not_run(bench):
    experiment = """systems = [
        "direct", "dtg", { strategy = "direct", shots = 5 }, { strategy = "sampling", calls = [4, 5] },
        { strategy = ["maps", "rerank"], select = "recorded-qe" }, { strategy = "maps", select = "judge" },
    ]"""
    outcome = bench(
        f'metrics = "chrf"\nanalyses = ["stages", "judge"]\n{experiment}', model=recording()
    )
    assert list(outcome.systems) == ["direct", "sampling calls=4", "maps select=recorded-qe"]
    assert outcome.systems["maps select=recorded-qe"]["scores"] == {"chrf": 100}
    assert outcome.systems["direct"]["cost"]["seconds"] is None
    missing = outcome.comparison["not_run"]
    assert "no draft:sample4 reply" in missing["sampling calls=5"]
    assert "reads no examples" in missing["direct shots=5"]
    assert "rerank_qe" in missing["rerank select=recorded-qe"]
    assert {"dtg", "maps select=judge", "the analysis stages", "the analysis judge"} < set(missing)
    assert "Not run: dtg." in outcome.out


def test_keyword_pairs_and_winners_are_counted(bench):
    experiment = (
        'analyses = ["keywords", "wins"]\nsystems = [{ strategy = "maps", select = "oracle" }]'
    )
    keywords, wins = bench(experiment, model=recording()).comparison["analyses"]
    assert keywords["rows"] == [["this run", 8, 25, 0, 50]]
    assert [row[1:4] for row in wins["rows"] if row[2]] == [["demonstration", 4, 100]]
    assert wins["rows"][-1][4:] == [0, 0, pytest.approx(95, abs=1)]


def test_invalid_json_is_counted(bench, chat):
    chat.script = lambda s: answer(s)[: -(kind_of(s) == "json" and "ferry is" in s.prompt) or None]
    (table,) = bench('analyses = "json"\nsystems = ["maps-json"]').comparison["analyses"]
    assert table["rows"] == [[4, 1, 25]]


def test_drafts_lose_words_and_are_plotted(bench, chat):
    experiment = """analyses = ["drop", "distance"]\nmetrics = "chrf"
    systems = [{ strategy = ["unrefined", "refine"], draft = "reference", drop = [0, 0.5, 1] }]"""
    drop, distance = bench(experiment).comparison["analyses"]
    series = drop["plots"][0]["series"]
    whole, half, none = (score for _, score in series["unrefined"])
    assert 100 == whole > half > none == 0
    assert series["refine"] == [[0, 100], [0.5, 100], [1, 100]]
    assert [row[1] for row in distance["rows"]][::4] == [0, 1]
    assert "translation is: \n" in chat.requests[-1].prompt


def test_another_system_is_refined_from_its_file(bench, chat):
    experiment = 'systems = [{ strategy = "refine", draft = "other" }]'
    assert "--file mine.other=PATH" in bench(experiment).err
    Path("other.txt").write_text("eins\nzwei\ndrei\nvier\n")
    bench(experiment, "--file", "mine.other=other.txt", "--rows", "2")
    shown = {re.search("translation is: (.*)", seen.prompt)[1] for seen in chat.requests}
    assert shown == {"eins", "drei"}


def test_stages_are_timed_with_serial_and_with_parallel_calls(bench, chat):
    chat.script = lambda seen: Answer(answer(seen), delay=0.01)
    experiment = 'analyses = "stages"\nsystems = ["maps"]'
    (table,) = bench(experiment, "--rows", "1").comparison["analyses"]
    assert [row[0] for row in table["rows"]] == ["maps, serial", "maps, parallel"]
    assert all(seconds > 0 for row in table["rows"] for seconds in row[1:])
    flights = [seen.in_flight for seen in chat.requests]
    assert (len(flights), max(flights[7:21])) == (5 * 7, 1)
    assert bench(experiment, "--rows", "1").comparison["analyses"] == [table]
    assert len(chat.requests) == 5 * 7


def test_the_page_keeps_text_as_text_and_loads_nothing(bench, chat):
    html = pytest.importorskip("lxml.html")
    attack = '</td></svg><script>alert(1)</script><img src="x">'
    chat.script = lambda seen: answer(seen) + attack * (kind_of(seen) == "dtg")
    system = json.dumps(attack)
    bench(f'title = {system}\nsystems = ["direct", {{ strategy = "dtg", name = {system} }}]')
    page = html.parse("bench-report/report.html").getroot()
    assert not page.xpath("//script | //img | //link | //*[@src]")
    assert attack in page.xpath("//td/ins")[0].text_content()
    assert any(attack in label.text for label in page.xpath("//svg//text"))
    assert all(link.startswith("#") for link in page.xpath("//@href"))


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ("systems = [", "not TOML"),
        ("", "nothing to run"),
        ('system = ["direct"]', "Did you mean systems?"),
        ('version = 2\nnovelty = 1\nsystems = ["direct"]', "newer perpend"),
        ('rows = 0\nsystems = ["direct"]', "`rows` cannot be 0"),
        ('metrics = ["blue"]\nsystems = ["direct"]', "not a metric"),
        ('analyses = ["win"]\nsystems = ["direct"]', "not an analysis"),
        ('data = ["aset"]\nsystems = ["direct"]', "Did you mean asset?"),
        ('data = [1]\nsystems = ["direct"]', "not text"),
        ('systems = ["mapz"]', "strategy cannot be 'mapz'"),
        ("systems = [3]", "strategy cannot be 3"),
        ("systems = [{ shots = 1 }]", "strategy cannot be None"),
        ('systems = [{ strategy = "dtg", shot = 1 }]', "not part of a system"),
        ('systems = [{ strategy = "dtg", shots = "five" }]', "shots cannot be"),
        ('systems = [{ strategy = "dtg", shots = [] }]', "0 systems"),
        ('systems = [{ strategy = "maps", select = "comet" }]', "select cannot be"),
        ('systems = [{ strategy = "maps", calls = 3 }]', "takes no `calls`"),
        ('systems = [{ strategy = "refine", drop = 0.5 }]', "has no draft"),
        ('systems = [{ strategy = "dtg", against = "direct" }]', "not a system here"),
        ('systems = [{ strategy = ["dtg", "maps"], name = "x" }]', "Two systems are named"),
        ('systems = ["direct"]\n[sets.other]\nfiles = "x"', "Did you mean file?"),
    ],
)
def test_a_wrong_experiment_is_refused_before_any_call(bench, chat, experiment, message):
    outcome = bench(experiment)
    assert (outcome.status, chat.requests) == (2, [])
    assert message in outcome.err
    assert "test.toml" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--list"),
        ("maps-tim", "Did you mean maps-time?"),
        ("dtg-style --file amazon", "names no file"),
        ("dtg-style --file samsum=mine.jsonl", "Choose from: amazon,"),
        ("dtg-style --on amazon --model pseudo", "--file amazon=PATH"),
        ("dtg-shots --model pseudo", "--data"),
    ],
)
def test_a_wrong_call_names_the_next_step(bench, perpend, arguments, message):
    outcome = perpend("bench", *arguments.split())
    assert outcome.status == 2
    assert message in outcome.err


def test_a_file_in_a_slot_needs_examples_and_inherits_no_published_figures(bench):
    flags = ("--on", "wmt22.en-cs", "--file", "wmt22.en-cs=mine.jsonl")
    entry = '{ strategy = "dtg", shots = [5, 11] }'
    outcome = bench(f"systems = [{entry}]", *flags)
    assert outcome.systems["dtg shots=5"]["published"] == {}
    assert "--file wmt22.en-cs.examples=PATH" in outcome.comparison["not_run"]["dtg shots=11"]


def test_a_long_summary_outlives_a_part_that_ran_on(perpend, chat):
    cut = Answer("The boat sank and then", finish_reason="length")
    chat.script = lambda seen: cut if "Day 0 " in seen.prompt else "The boat sailed on."
    story = " ".join(f"Day {day} was calm and the crew mended the sails." for day in range(80))
    flags = ("--task", "summarize", "--strategy", "direct", "--context-size", "512", "--json")
    (row,) = perpend("rewrite", "--text", story, *flags, *chat.flags).rows
    assert (row["status"], row["text"]) == ("flagged", "The boat sailed on.")
    assert "one part" in row["findings"][-1]["message"]
    assert any("and then The boat sailed on." in seen.prompt for seen in chat.requests)
