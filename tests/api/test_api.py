import asyncio

import pytest

import perpend


def test_one_text_gives_a_result_and_several_a_list():
    assert perpend.translate("Hi", "de", model="pseudo").text == "Ĥí"
    assert [r.text for r in perpend.translate(iter(["Hi", ""]), "de", model="pseudo")] == ["Ĥí", ""]


def test_the_blocking_functions_work_inside_a_running_loop():
    async def notebook_cell():
        return perpend.rewrite("Hi", "simplify", model="pseudo").text

    assert asyncio.run(notebook_cell()) == "Ĥí"


def test_a_file_is_translated_once(tmp_path):
    (tmp_path / "a.md").write_text("Hi")
    for status in ("ok", "kept"):
        report = perpend.translate_file(tmp_path / "a.md", tmp_path / "b.md", "de", model="pseudo")
        assert report.counts == {status: 1}
    assert (tmp_path / "b.md").read_text() == "Ĥí"


def test_check_needs_no_model():
    (verdict,) = perpend.check(["Hello, %s"], ["Hallo"], source="en", to="de")
    assert verdict.findings[0].check == "placeholders"


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [("Hi", {"stratgy": "maps"}, "Did you mean strategy"), ("Hi", {"effort": "max"}, "low or"),
     ([1], {}, "not text"), (["a", "b"], {"drafts": ["x"]}, "drafts")],
)  # fmt: skip
def test_a_wrong_argument_is_an_input_error(text, settings, cause):
    with pytest.raises(perpend.InputError, match=cause):
        perpend.translate(text, "de", model="pseudo", **settings)


@pytest.mark.anyio
async def test_one_engine_serves_concurrent_calls(chat):
    async with perpend.Engine("openai:test", base_url=chat.url) as engine:
        options = {"to": "de", "source": "en", "strategy": "direct"}
        results = await asyncio.gather(*(engine.translate("Hi", **options) for _ in range(5)))
    assert [result.text for result in results] == ["Ĥí"] * 5
    assert engine.usage.calls == 1
