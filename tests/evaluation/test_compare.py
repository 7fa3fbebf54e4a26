import pytest

import perpend
from perpend.models.pseudo import pseudo_text

SOURCES = ["The ferry is late today.", "We sail at noon.", "Keep your ticket with you."]
REFERENCES = [pseudo_text(text) for text in SOURCES]


async def shouting(segment, run):
    return perpend.Choice.only(await run.ask(segment.text.upper()))


def test_own_functions_are_compared_with_named_strategies(chat):
    strategies = ["direct", shouting, {"strategy": "dtg", "shots": [1, 2]}]
    found = perpend.compare(
        iter(SOURCES), REFERENCES, strategies, to="de", metrics="chrf", faithful=True,
        model="openai:test", base_url=chat.url,
    )  # fmt: skip
    direct, own, *dtg = found.records()
    assert [each["system"] for each in dtg] == ["dtg shots=1", "dtg shots=2"]
    assert (direct["chrf"], own["system"], own["against"]) == (100, "shouting", "direct")
    assert own["chrf low"] <= own["chrf difference"] <= own["chrf high"] < 0
    assert found.segments[1].outputs["shouting"] == pseudo_text(SOURCES[1].upper())


@pytest.mark.anyio
async def test_it_works_and_displays_inside_a_notebook():
    references = [[text, "Another one."] for text in REFERENCES]
    strategies = ["direct", {"strategy": "rerank", "name": "<b>mine</b>"}]
    found = perpend.compare(SOURCES, references, strategies, task="simplify", model="pseudo")
    assert list(found.signatures) == ["sari", "bleu"]
    assert "<b>mine</b>  direct   +0.00 [0.00, 0.00] p=1.000" in repr(found)
    assert ">&lt;b&gt;mine&lt;/b&gt;</td>" in found._repr_html_()


@pytest.mark.parametrize(
    ("sources", "references", "strategies", "message"),
    [
        ("One text.", REFERENCES, ["direct"], "Put it in a list"),
        (SOURCES, REFERENCES[:2], ["direct"], "3 sources and 2 rows"),
        (SOURCES, [*REFERENCES[:2], float("nan")], ["direct"], "Row 3 lacks"),
        (SOURCES, REFERENCES, [], "no strategy"),
        (SOURCES, REFERENCES, [{"strategy": "dtg", "shots": 1}], "reads no examples"),
    ],
)
def test_wrong_arguments_are_refused(sources, references, strategies, message):
    with pytest.raises(perpend.PerpendError, match=message):
        perpend.compare(sources, references, strategies, to="de", model="pseudo")
