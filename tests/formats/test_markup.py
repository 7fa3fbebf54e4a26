"""Markup and placeholders that other translators are reported to damage, through the command."""

import json
from pathlib import Path

import pytest

from perpend.masks import protect
from perpend.models.pseudo import pseudo_text as ps
from tests.formats.catalogs.support import PO_HEADER, XLIFF, icu_tree, read, sources
from tests.formats.documents import support as documents
from tests.tooling.chat import answer


@pytest.fixture
def through(perpend, chat):
    """Translates a file. `texts` are the model's answers, else it writes accented letters."""

    def run(name, content, *flags, texts=None, status=0):
        Path(name).write_text(content)
        chat.script = lambda seen: answer(seen, texts.__getitem__ if texts else ps)
        command = ("translate", name, "--from", "en", "--to", "de", "-o", f"de.{name}")
        outcome = perpend(*command, "--strategy", "direct", *chat.flags, *flags)
        assert outcome.status == status, outcome.err
        return Path(f"de.{name}").read_text() if status < 2 else outcome.err

    return run


@pytest.mark.parametrize(
    "template",
    [
        '«See» [«the chart»]({{< ref "tides.md" >}}) «now».',
        '«Press» {{<button>}}«Go»{{</button>}} «or» {{< a b=`c_d` e="*f*" >}}.',
        "«Code»:\n{{< highlight go >}}\nx := a * b * c\n\nreturn x\n{{< /highlight >}}\n«Done».",
        "- «Code»:\n\n  {% highlight go %}\n  say hi\n  {% endhighlight %}\n\n  «Done».",
        "«Run» {{< highlight go >}}say hi{{< /highlight >}} «now».",
        "| «Port» |\n|---|\n| «At» {{ time | date }} «sharp» |",
        "==«Marked»== «word» [1], 2 * 3, «a»_«b» «and» ^^«more»^^.",
        '===  "«Tab»"\n\n    «Inside».',
        r"«Speed» \(v_{max}\) «and» \(x\) «stay».",
        "«So»:\n\n\\[\na_b = c * d * e\n\\]\n\n\\begin{align}\nx &= y \\\\\n\nz &= w\n\\end{align}",
        r"«Pay» $5 «now or US»$ «later», \[«an aside»\].",
    ],
)
def test_markdown_changes_only_its_words(through, template):
    pieces = f"{template}\n".replace("»", "«").split("«")
    wanted = "".join(ps(piece) if at % 2 else piece for at, piece in enumerate(pieces))
    assert through("a.md", "".join(pieces)) == wanted


def test_a_bare_character_is_escaped_where_it_would_become_syntax():
    page = "See [1], 2 * 3.\n\n[tides]: t.md\n"
    new = documents.translate("markdown", page, ["[tides] *x*"])
    assert new.startswith(r"\[tides\] \*x\*")


def test_an_escape_makes_no_formula():
    assert documents.sources("markdown", documents.translate("markdown", "x", ["[a=b]"])) == [
        "[a=b]"
    ]


def test_formulas_in_html_are_kept(through):
    formulas = r"\(v_{max}\)", r"<p>\begin{align} a &= b \end{align}</p>"
    new = through("a.html", "<p>Speed {} counts.</p>{}".format(*formulas))
    assert new == f"<p>{ps('Speed')} {formulas[0]} {ps('counts')}.</p>{formulas[1]}"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Welcome aboard, :name", "Welcome aboard, <x1/>"),
        ("%count% oars for %name%", "<x1/> oars for <x2/>"),
        ("At 10:30, 20% of 30%: a:b :)", "At 10:30, 20% of 30%: a:b :)"),
        ("%dx%d is %ld%%", "<x1/>x<x2/> is <x3/><x4/>"),
        ("Use ``a *b*`` or :py:func:`c`", "Use <x1/> or <x2/>"),
        ("See :ref:`the tides <t>`, `maps <m.html>`_", "See <g1>the tides</g1>, <g2>maps</g2>"),
    ],
)
def test_placeholders(text, masked):
    assert (protect(text).text, protect(text).shown) == (masked, text)


@pytest.mark.parametrize(
    ("source", "seen", "reply", "written"),
    [
        ("Save &As", "Save As", "Speichern als", "Speichern &als"),
        ("_Open", "Open", "Zeigen", "_Zeigen"),
        ("~Print", "Print", "Drucken", "~Drucken"),
        ("E_xit", "Exit", "Ende", "_Ende"),
        ("&Find && Go", "Find & Go", "Finden & los", "&Finden && los"),
        ("&Open…", "Open…", "開く…", "開く(&O)…"),
        ("Rope &amp; sail", "Rope & sail", "Seil & Segel", "Seil &amp; Segel"),
        ("Use &lt;b&gt;", "Use <x1/>b<x2/>", "Nimm <x1/>b<x2/>", "Nimm &lt;b&gt;"),
        *((t, t, "So geht es", "So geht es") for t in ("Our R&D", "A user_id", "See _a.yml")),
    ],
)
def test_the_model_sees_whole_words_of_a_catalog(through, source, seen, reply, written):
    new = through("a.json", json.dumps({"a": source}), texts={seen: reply})
    assert json.loads(new) == {"a": written}


def test_an_entity_in_cdata_stays_one(through):
    file = '<resources><string name="a"><![CDATA[{} &amp; <b>{}</b>]]></string></resources>'
    assert through("a.xml", file.format("Rope", "sail")) == file.format(ps("Rope"), ps("sail"))


def test_a_drop_cap_goes_to_the_new_first_letter(through):
    page = '<p><span class="cap">{}</span>{}</p>'
    texts = {"The harbour slept.": "Der Hafen schlief."}
    new = through("a.html", page.format("T", "he harbour slept."), texts=texts)
    assert new == page.format("D", "er Hafen schlief.")


def test_word_runs_that_look_alike_are_one_word_and_changes_read_as_accepted():
    run = documents.run
    looks = '<w:spacing w:val="2"/>', '<w:rFonts w:eastAsia="Mincho"/>'
    deleted = '<w:del w:id="1"><w:r><w:delText>never </w:delText></w:r></w:del>'
    changed = f'{run("It ")}{deleted}<w:ins w:id="2">{run("now ")}</w:ins>{run("sails.")}'
    body = f"<w:p>{run('Har')}{run('bo', looks[0])}{run('ur', looks[1])}</w:p><w:p>{changed}</w:p>"
    whole, tracked = documents.read("docx", documents.docx(body)).segments
    assert (whole.text, tracked.prose.split()) == ("Harbour", ["It", "now", "sails."])


def test_a_title_in_a_catalog_string_is_translated_and_a_correction_of_it_stays(through, chat):
    link = '<a title="{}" href="/m">{}</a>'.format
    source = json.dumps({"a": link("Open map", "Map")})
    new = through(
        "a.json",
        source,
        texts={"Open map": 'Zur "Karte"', "Map": "Karte"} | {"<g1>Map</g1>": "<g1>Karte</g1>"},
    )
    assert json.loads(new) == {"a": link("Zur &quot;Karte&quot;", "Karte")}
    assert through("a.json", source, "--frozen") == new
    Path("de.a.json").write_text(new.replace("Zur", "Die"))
    assert through("a.json", source, "--redo") == new.replace("Zur", "Die")


def test_the_users_own_patterns_are_kept(through):
    Path("perpend.toml").write_text("keep = ['TICKET-\\w{1,3}', '\\[\\[.*?\\]\\]']")
    new = through("a.po", PO_HEADER + 'msgid "See TICKET-ab [[x {n} y]]"\nmsgstr ""\n')
    assert f'msgstr "{ps("See")} TICKET-ab [[x {{n}} y]]"' in new
    assert (
        through("b.md", "Ferry\n\nThe Ferry\n", "--keep", "Ferry")
        == f"Ferry\n\n{ps('The')} Ferry\n"
    )
    assert through("b.md", "Ferry\n\nThe Ferry\n", "--frozen", "--keep", "Ferry")
    assert "unterminated" in through("c.md", "Ferry", "--keep", "(", status=2)


def test_a_table_without_a_header_loses_no_row(through):
    rows = "The ferry is late.\nThe pier is open.\n"
    assert through("a.csv", rows) == ps(rows)


def test_a_width_reaches_the_model_and_is_checked(perpend, chat):
    unit = '<trans-unit id="a" maxwidth="5" size-unit="char"><source>Save</source></trans-unit>'
    Path("a.xlf").write_text(XLIFF.format("", unit))
    chat.script = lambda seen: "Speichern"
    (row,) = perpend("translate", "a.xlf", "--to", "de", "--json", *chat.flags).rows
    assert "at most 5 characters" in chat.requests[0].prompt
    assert (row["status"], row["findings"][0]["check"]) == ("flagged", "length")


MESSAGE = "{g, select, she {She} other {He}} has {n, plural, one {# oar} other {# oars}} left."


def test_choices_in_mid_sentence_are_translated_as_whole_sentences(through, chat):
    new = json.loads(through("a.json", json.dumps({"a": MESSAGE})))["a"]
    assert sorted(chat.asked()) == [
        f"{who} has <x1/> {what} left." for who in ("He", "She") for what in ("oar", "oars")
    ]
    (choice,) = icu_tree(new)
    assert [*choice["options"]["she"][0]["options"]] == ["one", "other"]
    assert through("a.json", json.dumps({"a": MESSAGE}), "--frozen")


def test_a_message_that_is_translated_in_fragments_keeps_them():
    theirs = json.dumps({"a": MESSAGE.replace("has", "hat")})
    assert sources(read("json", json.dumps({"a": MESSAGE}), "de", theirs))["a[n:one]"] == "# oar"
