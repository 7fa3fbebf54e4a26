import asyncio
import math
import threading

import pytest
from sacrebleu import sentence_chrf

from perpend.errors import InputError, SetupError
from perpend.languages import language
from perpend.masks import protect
from perpend.quality.base import Estimator, Pool
from perpend.quality.selector import Selector
from perpend.system import plugins
from perpend.types import Finding

pytestmark = pytest.mark.anyio

DRAFTS = (
    "Das Boot kommt nie.",
    "Die Fähre ist spät.",
    "Die Fähre ist zu spät.",
    "Die Fähre ist da.",
)
CRITICAL, MAJOR = (Finding("test", severity, "") for severity in ("critical", "major"))


def pool(*texts, source="The ferry is late.", **rest):
    return Pool(protect(source), tuple(map(protect, texts)), language("en"), language("de"), **rest)


def clean(count):
    return [()] * count


class Brevity(Estimator):
    signature = "brevity"
    spread = 0.01

    def __init__(self):
        self.batches, self.threads = [], set()

    def predict(self, sources, translations):
        self.batches.append(list(translations))
        self.threads.add(threading.current_thread())
        return [-len(text) if text else math.nan for text in translations]

    def risk(self, score):
        return -score / 100


class Shelf(dict):
    put = dict.__setitem__


@pytest.fixture
def brevity(monkeypatch):
    estimator, load = Brevity(), plugins.load
    monkeypatch.setattr(
        plugins,
        "load",
        lambda g, name: (lambda _: estimator) if name == "brevity" else load(g, name),
    )
    return estimator


def judging(answer):
    asked = []

    async def ask(options):
        asked.append(list(options))
        return answer(options)

    return asked, ask


async def test_consensus_is_mean_chrf_against_the_others():
    texts = (*DRAFTS, DRAFTS[0])
    pick = await Selector("consensus").pick(pool(*texts), None)
    for at, text in enumerate(texts):
        others = [sentence_chrf(text, [other]).score for other in texts[:at] + texts[at + 1 :]]
        assert pick.scores[at] == pytest.approx(sum(others) / 4)


@pytest.mark.parametrize("spec", ["default", "consensus", "oracle", "brevity", "consensus+brevity"])
async def test_a_critical_finding_loses_however_many_agree(spec, brevity):
    drafts = pool("Spät.", "Spät.", "Spät.", DRAFTS[2], reference="Spät.")
    pick = await Selector(spec).pick(drafts, [[CRITICAL]] * 3 + [[MAJOR] * 5])
    assert pick.index == 3
    assert max(pick.scores[:3]) < pick.scores[3]


@pytest.mark.parametrize("texts", [("",), ("", ""), ("", "a", ""), ("a", "a", "a")])
@pytest.mark.parametrize("spec", ["default", "consensus", "brevity"])
async def test_scores_are_finite_even_when_every_draft_is_unusable(spec, texts, brevity):
    pick = await Selector(spec).pick(pool(*texts), [[CRITICAL]] * len(texts))
    assert all(map(math.isfinite, pick.scores))
    assert pick.index == pick.scores.index(max(pick.scores))


async def test_the_earliest_of_equals_wins():
    drafts = pool(DRAFTS[0], DRAFTS[2], DRAFTS[3], DRAFTS[2])
    assert (await Selector().pick(drafts, clean(4))).index == 1


async def test_a_major_finding_outweighs_a_small_lead():
    drafts = pool(*DRAFTS)
    first = (await Selector().pick(drafts, clean(4))).index
    pick = await Selector().pick(drafts, [[MAJOR] * (at == first) for at in range(4)])
    assert pick.index != first
    assert "findings" in pick.reason


async def test_the_oracle_needs_a_reference():
    assert (await Selector("oracle").pick(pool(*DRAFTS, reference=DRAFTS[0]), None)).index == 0
    with pytest.raises(InputError, match="reference"):
        await Selector("oracle").pick(pool(*DRAFTS), None)


@pytest.mark.parametrize("spec", ["", "consensus+", "best", "consensus:4"])
def test_a_wrong_spec_is_explained(spec):
    with pytest.raises(InputError, match="consensus"):
        Selector(spec)


async def test_a_faithful_judge_is_asked_once_with_the_drafts_as_they_are():
    asked, ask = judging(lambda options: 2)
    texts = [DRAFTS[0], DRAFTS[0], DRAFTS[3], DRAFTS[1]]
    assert (await Selector("judge").pick(pool(*texts, ask=ask), None)).index == 2
    assert asked == [texts]


async def test_the_judge_sees_each_usable_text_once_and_in_two_orders():
    asked, ask = judging(lambda options: options.index(DRAFTS[0]))
    drafts = pool(DRAFTS[1], DRAFTS[1], DRAFTS[0], DRAFTS[2], "Kaputt", ask=ask)
    assert (await Selector("judge").pick(drafts, [*clean(4), [CRITICAL]])).index == 2
    assert [sorted(options) for options in asked] == [sorted(DRAFTS[:3])] * 2
    assert all(first != second for first, second in zip(*asked, strict=True))


@pytest.mark.parametrize("answer", [0, 3, None, 17])
async def test_consensus_decides_when_the_judge_goes_by_position_or_is_unreadable(answer):
    drafts = pool(*DRAFTS, ask=judging(lambda options: answer)[1])
    judged, agreed = [
        await Selector(spec).pick(drafts, clean(4)) for spec in ("judge", "consensus")
    ]
    assert judged.index == agreed.index


@pytest.mark.parametrize("count", [1, 3])
async def test_identical_drafts_cost_no_judge_call(count):
    asked, ask = judging(lambda options: 0)
    assert (await Selector("judge").pick(pool(*["Ja"] * count, ask=ask), clean(count))).index == 0
    assert not asked


async def test_a_judge_needs_a_model():
    assert Selector("consensus + Judge").needs_judge
    assert not Selector().needs_judge
    with pytest.raises(SetupError, match="--judge"):
        await Selector("judge").pick(pool(*DRAFTS), clean(4))


async def test_an_estimator_is_batched_off_the_loop_and_cached(brevity):
    store = Shelf()
    selector = Selector("consensus+brevity", store)
    picks = await asyncio.gather(*(selector.pick(pool(*DRAFTS[:n]), clean(n)) for n in (3, 4)))
    assert [pick.index for pick in picks] == [1, 3]
    assert await Selector("brevity", store).risks("The ferry is late.", DRAFTS[3]) == [0.17]
    assert brevity.batches == [list(DRAFTS)]
    assert threading.current_thread() not in brevity.threads
    assert await Selector().risks("a", "b") == []
