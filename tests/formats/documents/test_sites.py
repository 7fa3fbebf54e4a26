"""Pages of documentation sites: escapes, heading ids, components, and what is left out."""

import pytest

from tests.formats.documents.support import read, sources, translate

LINKED = "## Tide table\n\nSee [it](#tide-table).\n"


def shout(text):
    return text.replace("Aa", "Bb")


def page_in(site, files, page="docs/a.md"):
    (site / ".git").mkdir()
    for name, text in files.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text)
    return site / page


@pytest.mark.parametrize("name", ["markdown", "mdx"])
@pytest.mark.parametrize(
    "text",
    [
        "## Aa &lt;file_name>",
        r"Aa \{x} or $\{y} and \{not a name}",
        r"Aa \<T\> or &lt;b&gt;",
        r"Aa costs \$5 \& more\: a&nbsp;b &copy; &#123;z&#125;",
        "| Aa &lt;a_b> |\n|---|\n| Aa \\{x} |",
        "Aa &lt;a_b>\n---",
    ],
)
def test_what_the_source_escaped_stays_escaped(name, text):
    assert translate(name, text, shout) == shout(text)


def test_html_keeps_its_entities():
    text = "<p>Aa&nbsp;b &copy; &quot;c&quot; &amp; d</p>"
    assert translate("html", text, shout) == shout(text)


@pytest.mark.parametrize(
    ("files", "page", "heading"),
    [
        ({"docusaurus.config.js": ""}, "docs/a.md", "Flut {#tide-table}"),
        ({"website/docusaurus.config.ts": ""}, "docs/b/a.md", "Flut {#tide-table}"),
        ({"mkdocs.yml": "markdown_extensions: [attr_list]"}, "docs/a.md", "Flut {#tide-table}"),
        ({"mkdocs.yml": "- attr_list\n- macros"}, "docs/a.md", "Flut { #tide-table }"),
        ({"mkdocs.yml": "# - attr_list"}, "docs/a.md", '<a id="tide-table"></a>Flut'),
        ({"docusaurus.config.js": ""}, "README.md", '<a id="tide-table"></a>Flut'),
    ],
)
def test_a_linked_heading_gets_the_sites_own_id(tmp_path, files, page, heading):
    path = page_in(tmp_path, files, page)
    new = translate("markdown", LINKED, ["Flut", "Siehe <g1>da</g1>."], path=path)
    assert new == f"## {heading}\n\nSiehe [da](#tide-table).\n"
    assert read("markdown", new, path=path).segments[0].text == "Flut"


@pytest.mark.parametrize("name", ["markdown", "mdx"])
@pytest.mark.parametrize("own", ["{#%s}", "{ #%s }", "{/* #%s */}"])
def test_an_id_is_written_as_the_pages_others_are(name, own):
    text = f"# Top {own % 'top'}\n\n{LINKED}"
    new = translate(name, text, ["Oben", "Flut", "<g1>Da</g1> hin"])
    assert new.startswith(f"# Oben {own % 'top'}\n\n## Flut {own % 'tide-table'}\n")


def test_an_id_in_brackets_stays_at_the_end_of_its_heading():
    assert translate("mdx", "# Tides[[tides]]\n", ["Flut"]) == "# Flut[[tides]]\n"


def test_docusaurus_reads_md_as_mdx(tmp_path):
    path = page_in(tmp_path, {"docusaurus.config.js": ""})
    text = "<Tabs values={[\n  {label: 'Aa', value: 'some value'},\n]}>\n\nAa {a + b}\n\n</Tabs>\n"
    assert [s.text for s in read("markdown", text, path=path).segments] == ["Aa", "Aa <x1/>"]
    assert translate("markdown", text, shout, path=path) == shout(text)


def test_a_line_that_includes_a_file_is_no_text():
    assert sources("markdown", "{* ../src/app.py hl[1] *}\n\n{!../src/notes.md!}\n") == []


QUIZ = r"""<Question id="first one" title="Aa &quot;a&quot;"
  choices={[
    {text: "Aa \"a\" <code>keep this</code>", explain: 'Aa\'s <a href="/x">Aa</a>\n', ok: true},
    {text: `Aa ${keep}`, value: "keep"},  // It's "kept"
  ]}
/>

Aa <Tip label="Aa" title="src/a.js">Aa</Tip> now.
"""


def test_the_text_of_a_components_props_is_translated():
    assert sources("mdx", QUIZ) == [
        'Aa "a"',
        'Aa "a" <x1/>',
        "Aa's <g1>Aa</g1><x2/>",
        "Aa <x1/>",
        "Aa <g1>Aa</g1> now.",
        "Aa",
    ]
    assert translate("mdx", QUIZ, shout) == shout(QUIZ).replace("&quot;", "&#34;")
    assert not read("mdx", QUIZ).left_out


def test_a_props_text_cannot_leave_its_string():
    text = "<A title='x' b={{text: `y`, label: \"z\"}} />\n"
    assert translate("mdx", text, lambda _: "a'\"`\\ ${ b }") == (
        "<A title='a&#39;\"`\\ ${ b }' "
        'b={{text: `a\'"\\`\\\\ \\${ b }`, label: "a\'\\"`\\\\ ${ b }"}} />\n'
    )


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("mdx", 'Hi\n\n<Quiz answer="The high tide" />', "text in a component's code"),
        ("mdx", "Hi\n\nexport const A = () => <b>Mind the gap</b>", "text in a component's code"),
        ("mdx", "Hi\n\n```mermaid\ngraph\n```", "text in a diagram"),
        ("markdown", "Hi\n\n```{note}\nMind the gap\n```", "text in a directive"),
        ("markdown", "---\nhero:\n  text: Tides\n---\n", "text in the front matter"),
        ("html", "<p>Hi\n\n<textarea>Dear crew</textarea>", "text that a form submits"),
        ("html", "<p>Hi\n\n<ruby>潮<rt>しお</rt></ruby>", "a ruby reading"),
    ],
)
def test_text_that_is_left_out_is_named(name, text, reason):
    (left_out,) = read(name, text).left_out
    assert (left_out.place, left_out.count) == ("line 3", 1)
    assert left_out.reason.startswith(reason)


@pytest.mark.parametrize("name", ["html", "markdown"])
@pytest.mark.parametrize("lead", ["", "Pick "])
def test_a_form_submits_what_it_did(name, lead):
    form = "<select><option>{}</option><option value=b>{}</select>"
    buttons = '<input type="submit" name="go" value="Aa"><input type="submit" value="{}">'
    text = f"<div>{form.format('Aa &amp; a', 'Aa')}{buttons.format('Aa')}</div>"
    new = f"<div>{form.format('Bb &amp; a', 'Bb')}{buttons.format('Bb')}</div>"
    new = new.replace("<option>", '<option value="Aa &amp; a">')
    assert translate(name, lead + text, shout) == lead + new
    assert [each.count for each in read(name, lead + text).left_out] == [1]


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_words_in_a_template_tag_are_named_as_left_out(name):
    page = (
        '<p>{% trans "Save it" %} {% include "Form.html" %} {{ x | date: "Y-m" }}</p>\n\n'
        '{{< figure src="a.png" caption="The pier" >}}\n'
    )
    (left,) = read(name, page).left_out
    assert (left.reason, left.place) == ("text in a template tag", "lines 1, 3")


def test_a_template_tag_in_code_is_not_named():
    assert not read("markdown", 'Use `{% trans "Save" %}`.\n\n    {% trans "Save" %}\n').left_out
