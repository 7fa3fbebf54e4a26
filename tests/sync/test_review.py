import json
import shutil

import pytest

from perpend import Engine, InputError, Term
from perpend.models.pseudo import pseudo_text
from perpend.settings import split_settings
from perpend.sync.journal import exclusive
from perpend.sync.locating import locate
from perpend.system.storage import home
from tests.formats.catalogs.support import SAMPLES as CATALOGS
from tests.formats.documents.support import SAMPLES
from tests.formats.pdf.test_pdf import needs_a_font, pdf
from tests.server.support import CUES
from tests.tooling.chat import ChatServer, answer, kind_of, knowledge_of, source_of

pytestmark = pytest.mark.anyio

PO = """\
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

#, c-format
msgid "Hello, %s! "
msgstr ""

#, c-format
msgid "%d lantern"
msgid_plural "%d lanterns"
msgstr[0] ""
msgstr[1] ""
"""


class Work:
    """A source, its output, and a scripted model."""

    def __init__(self, folder, model, engine):
        self.folder, self.model, self.engine = folder, model, engine
        self.options = split_settings(model.settings)[1] | {"strategy": "direct", "pack": 1}

    async def translate(self, name="cues.srt", text=CUES, **options):
        self.source, self.output = self.folder / name, self.folder / f"de-{name}"
        self.source.write_text(text)
        options = self.options | {"to": "de", "source": "en"} | options
        return await self.engine.translate_file(self.source, self.output, **options)

    async def review(self, **options):
        return await self.engine.review(self.output, **self.options | options)

    def says(self, changed):
        """Have the model answer drafts through `changed(seen, usual answer)`."""
        self.model.script = lambda seen: (
            changed(seen, answer(seen)) if kind_of(seen) == "draft" else answer(seen)
        )


@pytest.fixture
async def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ChatServer() as model:
        async with Engine(**split_settings(model.settings)[0]) as engine:
            yield Work(tmp_path, model, engine)


async def test_rows_hold_the_runs_knowledge_and_candidates(work):
    await work.translate(strategy="maps")
    row = (await work.review()).rows[0].as_dict()
    assert (row["source"], row["text"]) == ("The ferry is late.", pseudo_text(row["source"]))
    assert row["knowledge"]["topics"]
    origins = [each["origin"] for each in row["candidates"]]
    assert origins == ["baseline", "keywords", "topics", "demonstration"]


async def test_without_the_journal_findings_are_worked_out_again(work):
    work.says(lambda seen, text: text.replace("12", "21"))
    await work.translate("a.txt", "The ferry has 12 seats.\n\nIt is late.\n")
    before = [row.brief() for row in (await work.review()).rows]
    shutil.rmtree(home() / "outputs")
    rows = (await work.review()).rows
    assert [row.brief() for row in rows] == before
    assert [row.status for row in rows] == ["flagged", "ok"]
    assert not rows[0].candidates


async def test_a_correction_reaches_the_output_and_the_memory_and_outlasts_runs(work):
    await work.translate()
    review = await work.review(memory="tm.tmx")
    review.edit(1, "Wir warten am <i>alten</i> Hafen & frieren.")
    assert not review.saved
    await review.save()
    await work.translate(redo=True)
    assert "Wir warten am <i>alten</i> Hafen & frieren." in work.output.read_text()
    assert (await work.review()).rows[1].status == "approved"
    report = await work.translate("other.srt", memory="tm.tmx")
    assert (report.results[1].origin, report.results[1].text[:10]) == ("memory", "Wir warten")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Wir warten am alten Hafen.", "<i>"),
        ("Wir warten am </i>alten<i> Hafen.", "nest|order"),
        ("Wir warten am <i>alten</i> {hafen}.", "{hafen}"),
        (" \n", "empty"),
    ],
)
async def test_an_edit_that_breaks_markup_is_refused_with_a_reason(work, text, reason):
    await work.translate()
    review = await work.review()
    with pytest.raises(InputError, match=reason):
        review.edit(1, text)
    assert review.saved


@pytest.mark.parametrize("typed", ["Ahoi:\nAlle an Bord.", "Ahoi: Alle an Bord."])
async def test_a_meant_line_break_survives_an_edit(work, typed):
    await work.translate(text="1\r\n00:00:01,000 --> 00:00:03,000\r\nCAPTAIN:\r\nAll aboard.\r\n")
    review = await work.review()
    review.edit(0, typed)
    await review.save()
    assert work.output.read_bytes().endswith(b"Ahoi:\r\nAlle an Bord.\r\n")


@pytest.mark.parametrize(
    ("name", "source", "typed"),
    [
        ("a.json", '{"a": "%s wrote to %s"}', "%2$s bekam Post von %1$s"),
        ("a.txt", "Press the key.", "Drücke ‹x> jetzt."),
        ("a.srt", CUES, "Die Fähre ist <i>sehr</i> spät."),
    ],
)
async def test_sound_text_is_accepted_as_typed(work, name, source, typed):
    await work.translate(name, source)
    review = await work.review()
    assert review.edit(0, typed).status == "approved"
    await review.save()
    assert typed in work.output.read_text()


async def test_a_translators_paragraph_keeps_its_own_markup_through_a_review(work):
    source = "# Tides\n\nSee [the table](t.md) *before* you sail.\n\nAll sailors and guests wait.\n"
    theirs = "# Gezeiten\n\nLies vorher [die Tafel](de/t.md).\n\n_Segler\\*innen und Gäst\\*innen warten._\n"
    (work.folder / "de-a.md").write_text(theirs)
    await work.translate("a.md", source)
    review = await work.review()
    review.edit(1, "Lies zuerst [die Tafel](de/t.md).")
    review.edit(2, review.rows[2].text.replace("warten", "harren"))
    await review.save()
    edited = theirs.replace("vorher", "zuerst").replace("warten", "harren")
    assert work.output.read_text() == edited
    review = await work.review()
    assert (review.undo(), review.undo(), review.approve(1).status) == ([2], [1], "approved")
    await review.save()
    assert work.output.read_text() == theirs
    assert (await work.review()).rows[1].status == "approved"


@pytest.mark.parametrize(
    ("name", "source", "theirs"),
    [
        ("a.md", "All sailors wait here.", "**Alle _Segler_ warten hier.**"),
        ("a.md", "_All sailors wait here._", "**Alle _Segler_ warten hier.**"),
        ("a.md", "All *sailors* wait.", "_Segler\\*innen und Gäst*innen warten._"),
        ("a.md", "> All sailors wait.", '> Segler*innen warten\n> hier &amp; _"da".'),
        ("a.html", "<p>All sailors wait.</p>", "<p><i>G&auml;ste\n  warten <b>da</b>.</i></p>"),
    ],
)
async def test_an_edit_changes_only_its_words_and_undo_restores_the_bytes(
    work, name, source, theirs
):
    (work.folder / f"de-{name}").write_text(theirs := f"{theirs}\n")
    await work.translate(name, f"{source}\n")
    review = await work.review()
    review.edit(0, review.rows[0].text.replace("warten", "harren nun"))
    await review.save()
    edited = theirs.replace("warten", "harren nun")
    assert work.output.read_text() == edited
    await review.retry(0, "Shorter")
    await review.save()
    for earlier in (edited, theirs):
        review = await work.review()
        review.undo()
        await review.save()
        assert work.output.read_text() == earlier


async def test_an_edit_tells_plain_brackets_from_a_links(work):
    await work.translate("a.md", "Press \\[Enter\\] to see [the tides](t.md) now.\n")
    review = await work.review()
    review.edit(0, review.rows[0].text.replace(pseudo_text("now"), "jetzt"))
    await review.save()
    assert f"[{pseudo_text('the tides')}](t.md) jetzt." in work.output.read_text()


async def test_a_tag_with_translated_attributes_can_be_edited_twice(work):
    await work.translate("a.html", '<p>See <a title="Tide table">the tides</a> now.</p>')
    for old, new in ((pseudo_text("now"), "jetzt"), ("jetzt", "sofort")):
        review = await work.review()
        review.edit(0, review.rows[0].text.replace(old, new))
        await review.save()
    assert f'title="{pseudo_text("Tide table")}"' in work.output.read_text()
    assert "sofort" in work.output.read_text()


async def test_a_catalog_keeps_outer_space_and_drops_its_fuzzy_mark(work):
    await work.translate("app.po", PO)
    review = await work.review()
    review.edit(0, "Hallo, %s!")
    review.edit(1, "Eine Laterne")
    await review.save()
    assert '#, c-format\nmsgid "Hello, %s! "\nmsgstr "Hallo, %s! "' in work.output.read_text()
    assert 'msgstr[0] "Eine Laterne"' in work.output.read_text()


async def test_approving_accepts_findings_for_good(work):
    work.says(lambda seen, text: text.replace("12", "21"))
    await work.translate("a.txt", "The ferry has 12 seats.\n")
    review = await work.review()
    assert review.approve(0).status == "approved"
    await review.save()
    await work.translate("a.txt", "The ferry has 12 seats.\n", redo=True)
    assert (await work.review()).rows[0].status == "approved"


async def test_another_candidate_can_be_picked(work):
    work.says(lambda seen, text: "Die Fähre ist spät." if "topics" in knowledge_of(seen) else text)
    await work.translate("a.txt", "The ferry is late.\n", strategy="maps")
    review = await work.review()
    assert ("added", "Die Fähre ist spät") in review.rows[0].as_dict()["candidates"][2]["diff"]
    review.pick(0, 2)
    await review.save()
    assert work.output.read_text() == "Die Fähre ist spät.\n"
    with pytest.raises(InputError, match="4 candidate"):
        review.pick(0, 4)


async def test_a_retry_follows_the_instruction_and_lasts(work):
    work.says(lambda seen, text: "Die Fähre trödelt." if "Be playful" in seen.prompt else text)
    await work.translate(instructions="Be brief.")
    review = await work.review()
    row = await review.retry(0, "Be playful.")
    assert "Be brief. Be playful." in work.model.requests[-1].prompt
    assert [each["origin"] for each in row.candidates] == ["baseline", "earlier"]
    await review.save()
    await work.translate(instructions="Be brief.")
    assert "Die Fähre trödelt." in work.output.read_text()


async def test_a_retry_without_an_instruction_deliberates(work):
    await work.translate()
    review = await work.review()
    assert len((await review.retry(0)).candidates) == 4
    await review.save()
    assert len((await work.review()).rows[0].candidates) == 4


async def test_a_failed_segment_can_be_typed_but_not_approved(work):
    work.says(lambda seen, text: source_of(seen) if "harbour" in source_of(seen) else text)
    await work.translate()
    review = await work.review()
    assert (review.rows[1].status, review.rows[1].text) == ("failed", "")
    with pytest.raises(InputError, match="no translation"):
        review.approve(1)
    review.edit(1, "Wir warten am <i>alten</i> Hafen.")
    await review.save()
    assert "alten" in work.output.read_text()


async def test_a_failed_retry_leaves_the_text(work):
    await work.translate()
    review, before = await work.review(), work.output.read_text()
    work.says(lambda seen, text: "Wir warten am alten Hafen. " * 40)
    with pytest.raises(InputError, match="attempt failed"):
        await review.retry(1, "Again.")
    await review.save()
    assert work.output.read_text() == before


async def test_a_new_term_redoes_a_models_segments_and_only_flags_a_persons(work):
    await work.translate()
    review = await work.review(glossary="terms.csv")
    review.edit(2, "- Ist die Fähre voll?\n- Noch nicht.")
    work.says(lambda seen, text: text.replace(pseudo_text("ferry"), "Schiff"))
    assert await review.add_term(Term("ferry", "Schiff")) == [0, 2]
    await review.save()
    assert [row.status for row in review.rows] == ["ok", "ok", "flagged"]
    assert "Schiff" in work.output.read_text()
    assert "- Ist die Fähre voll?\n- Noch nicht." in work.output.read_text()
    calls = len(work.model.requests)
    report = await work.translate(glossary="terms.csv")
    assert (report.counts, len(work.model.requests)) == ({"kept": 3}, calls)


async def test_saving_keeps_text_made_under_other_terms(work):
    await work.translate()
    (work.folder / "terms.csv").write_text("en,de\nferry,Schiff\n")
    review = await work.review(glossary="terms.csv")
    assert review.rows[0].findings[0].check == "glossary"
    review.approve(1)
    await review.save()
    assert pseudo_text("The ferry is late.") in work.output.read_text()


async def test_an_edit_made_meanwhile_in_an_editor_stays(work):
    await work.translate("a.json", json.dumps({"a": "The ferry is late.", "b": "We wait here."}))
    review = await work.review()
    work.output.write_text(work.output.read_text().replace(review.rows[1].text, "Wir warten."))
    review.edit(0, "Die Fähre ist spät.")
    await review.save()
    await review.refresh()
    assert json.loads(work.output.read_text()) == {"a": "Die Fähre ist spät.", "b": "Wir warten."}
    assert review.rows[1].text == "Wir warten."


async def test_changes_wait_while_another_run_writes(work):
    await work.translate()
    review = await work.review()
    review.edit(0, "Die Fähre ist spät.")
    with exclusive(work.output), pytest.raises(InputError, match="Another run"):
        await review.save()
    await review.save()
    assert "Die Fähre ist spät." in work.output.read_text()


async def test_a_changed_source_must_be_translated_first(work):
    await work.translate()
    work.source.write_text(CUES.replace("late", "early"))
    with pytest.raises(InputError, match="has changed"):
        await work.review()


async def test_a_source_leads_to_its_only_translation(work):
    await work.translate()
    assert locate(work.source).output == work.output
    french = work.folder / "fr" / "cues.srt"
    await work.engine.translate_file(work.source, french, to="fr", **work.options)
    assert locate(work.source, "French").output == french
    with pytest.raises(InputError, match="several"):
        locate(work.source)
    (stray := work.folder / "stray.txt").write_text("Hello.")
    with pytest.raises(InputError, match="No lock"):
        locate(stray)


async def test_a_file_of_many_languages_is_reviewed_in_place(work):
    path = work.folder / "App.xcstrings"
    path.write_text('{"sourceLanguage": "en", "strings": {"Open the door": {}}, "version": "1.0"}')
    for to in ("de", "fr"):
        await work.engine.translate_file(path, path, to=to, **work.options)
    review = await work.engine.review(path, to="fr")
    review.edit(0, "Ouvrir la porte")
    await review.save()
    units = json.loads(path.read_text())["strings"]["Open the door"]["localizations"]
    assert units["fr"]["stringUnit"] == {"state": "translated", "value": "Ouvrir la porte"}
    assert units["de"]["stringUnit"]["value"] == pseudo_text("Open the door")


async def test_an_offered_update_can_be_picked(work):
    await work.translate("a.txt", "The ferry is late.\n")
    work.output.write_text("Die Fähre ist spät.\n")
    await work.translate("a.txt", "The ferry is very late.\n")
    review = await work.review()
    assert (review.rows[0].status, review.rows[0].candidates[0]["origin"]) == ("flagged", "update")
    assert review.pick(0, 0).status == "approved"
    await review.save()
    assert work.output.read_text() == pseudo_text("The ferry is very late.\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((f"a.{name}", SAMPLES[name]) for name in ("mdx", "rst", "pptx", "xlsx", "odt")),
        *((f"a.{name}", CATALOGS[name].encode()) for name in ("properties", "resx", "stringsdict")),
        ("a.ipynb", SAMPLES["notebook"]),
        ("a.ts", CATALOGS["qt"].encode()),
        ("a.ftl", CATALOGS["fluent"].encode()),
        pytest.param("a.pdf", pdf(), marks=needs_a_font),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_correction_outlives_a_redo_in_each_format(tmp_path, name, content):
    source, output = tmp_path / name, tmp_path / f"de.{name}"
    source.write_bytes(content)
    async with Engine("pseudo") as engine:
        await engine.translate_file(source, output, to="de", source="en")
        before, review = output.read_bytes(), await engine.review(output)
        theirs = f"Ja {review.rows[0].text}"
        review.edit(0, theirs)
        await review.save()
        assert output.read_bytes() != before
        report = await engine.translate_file(source, output, to="de", source="en", redo=True)
        assert (report.results[0].origin, report.results[0].text) == ("person", theirs)
        assert (await engine.review(output)).rows[0].text == theirs
