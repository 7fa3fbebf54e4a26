"""`perpend init` finds a repository's layout. Each is then translated with the file that it wrote."""

import json
import re
import tomllib
from pathlib import Path

import pytest

JSON, PAGE = '{"oar": "One oar"}\n', "# Tides\n\nThe ferry is late.\n"
PO = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\nmsgid "One oar"\nmsgstr "{}"\n'
ANDROID = '<resources><string name="oar">One oar</string></resources>'
RESX = '<root><data name="oar"><value>One oar</value></data></root>'
QT = '<TS language="{}"><context><name>A</name><message><source>One oar</source><translation type="unfinished"/></message></context></TS>'
XCSTRINGS = json.dumps(
    {
        "sourceLanguage": "en",
        "version": "1.0",
        "strings": {
            "One oar": {
                "localizations": {"pl": {"stringUnit": {"state": "translated", "value": "Wiosło"}}}
            }
        },
    }
)
NOISE = {
    "package.json": '{"name": "A thing"}',
    "node_modules/x/locales/en.json": JSON,
    "dist/locales/en.json": JSON,
    "tests/fixtures/en.json": JSON,
    "src/api/data.json": JSON,
    ".gitignore": "dist/\n",
}

# The files, the languages found, and the files that a run into those and into German makes.
LAYOUTS = {
    "gettext": (
        {"po/app.pot": PO.format("", ""), "po/sr@latin.po": PO.format("sr@latin", "")},
        "sr-Latn",
        ["po/de.po"],
    ),
    "django": (
        {f"locale/{n}/LC_MESSAGES/django.po": PO.format(n, "") for n in ("en", "zh_Hans")},
        "zh-Hans",
        ["locale/de/LC_MESSAGES/django.po"],
    ),
    "django without English": (
        {f"app/locale/{n}/LC_MESSAGES/django.po": PO.format(n, "Remo") for n in ("es", "pt_BR")},
        "es,pt-BR",
        ["app/locale/de/LC_MESSAGES/django.po"],
    ),
    "i18next": (
        {"public/locales/en/app.json": JSON, "public/locales/pt-BR/app.json": "{}"},
        "pt-BR",
        ["public/locales/de/app.json"],
    ),
    "flat": (
        {"src/i18n/en.json": JSON, "src/i18n/en-GB.json": "{}", "src/i18n/pt_BR.json": "{}"},
        "en-GB,pt-BR",
        ["src/i18n/de.json"],
    ),
    "rails": (
        {
            "config/locales/en.yml": "en:\n  oar: One oar\n",
            "config/locales/devise.en.yml": "en:\n  a: Mast\n",
            "config/locales/pl.yml": "pl:\n  oar: Wiosło\n",
            "config/database.yml": "a: b c\n",
        },
        "pl",
        ["config/locales/de.yml", "config/locales/devise.de.yml", "config/locales/devise.pl.yml"],
    ),
    "android": (
        {
            f"res/values{n}/strings.xml": ANDROID
            for n in ("", "-iw", "-pt-rBR", "-b+sr+Latn", "-night", "-v21")
        }
        | {"res/values/colors.xml": '<resources><color name="a">#fff</color></resources>'},
        "he,pt-BR,sr-Latn",
        ["res/values-de/strings.xml"],
    ),
    "xcode": (
        {"App/en.lproj/Localizable.strings": '"a" = "One oar";', "App/Other.xcstrings": XCSTRINGS},
        "pl",
        ["App/de.lproj/Localizable.strings", "App/pl.lproj/Localizable.strings"],
    ),
    "flutter": (
        {
            "lib/l10n/app_en.arb": JSON,
            "lib/l10n/app_pt_BR.arb": "{}",
            "pubspec.yaml": "name: an app\n",
        },
        "pt-BR",
        ["lib/l10n/app_de.arb"],
    ),
    "java": (
        {
            "res/messages.properties": "a=One oar\n",
            "res/messages_ko.properties": "",
            "res/application.properties": "a=b c\n",
            "res/db.properties": "a=b c\n",
        },
        "ko",
        ["res/messages_de.properties"],
    ),
    ".net": (
        {"Properties/Resources.resx": RESX, "Properties/Resources.fr-CA.resx": RESX},
        "fr-CA",
        ["Properties/Resources.de.resx"],
    ),
    "qt": (
        {"i18n/app_ro.ts": QT.format("ro"), "src/en.ts": "export const a = 1"},
        "ro",
        ["i18n/app_de.ts"],
    ),
    "mkdocs": (
        {
            "mkdocs.yml": "site_name: A\n",
            "docs/index.md": PAGE,
            "docs/api/b.md": PAGE,
            "docs/index.fr.md": "# Marées\n\nLe bac tarde.\n",
        },
        "fr",
        ["docs/api/b.de.md", "docs/api/b.fr.md", "docs/index.de.md"],
    ),
    "mkdocs by folder": (
        {
            "mkdocs.yml": "docs_dir: site\n",
            "site/en/a.md": PAGE,
            "site/en/a.png": "x",
            "site/fr/a.md": "# Marées\n\nLe bac tarde.\n",
        },
        "fr",
        ["site/de/a.md", "site/de/a.png", "site/fr/a.png"],
    ),
    "docusaurus": (
        {
            "docusaurus.config.js": "",
            "docs/a.mdx": PAGE,
            "i18n/en/code.json": JSON,
            "i18n/ja/code.json": "{}",
        },
        "ja",
        [
            "i18n/de/code.json",
            *(f"i18n/{n}/docusaurus-plugin-content-docs/current/a.mdx" for n in ("de", "ja")),
        ],
    ),
    "hugo": (
        {
            "hugo.toml": "",
            "content/posts/a.en.md": PAGE,
            "i18n/en.yaml": "a: One oar\n",
            "i18n/fr.yaml": "a: Rame\n",
        },
        "fr",
        ["content/posts/a.de.md", "content/posts/a.fr.md", "i18n/de.yaml"],
    ),
}


GERMAN = "# Gezeiten\n\nDie Fähre hat heute wieder Verspätung, weil das Wasser zu niedrig ist.\n"
FRENCH = "# Marées\n\nLe bac est encore en retard aujourd'hui, parce que l'eau est trop basse.\n"
DUTCH = "# Getijden\n\nDe veerboot is vandaag weer te laat, omdat het water te laag staat.\n"
PAGES = {"de": GERMAN, "fr": FRENCH, "nl": DUTCH}
HINDI = ANDROID.replace("One oar", "एक चप्पू " * 4000)

# Repositories that follow no framework's custom: the files, and the entries that they need.
INFERRED = {
    "a language in the middle": (
        {"docs/en/docs/a.md": PAGE, "docs/en/mkdocs.yml": "a: b", "docs/de/docs/a.md": GERMAN},
        [("docs/en/docs/**/*.md", "docs/{lang}/docs/{name}", "de")],
    ),
    "chapters with a table of contents": (
        {
            "chapters/en/one/1.mdx": PAGE,
            "chapters/en/two/1.mdx": PAGE,
            "chapters/en/_toctree.yml": "- title: The tides\n",
            "chapters/fr/one/1.mdx": FRENCH,
            "chapters/fr/_toctree.yml": "- title: Les marées\n",
        },
        [
            ("chapters/en/_toctree.yml", "chapters/{lang}/_toctree.yml", "fr"),
            ("chapters/en/**/*.md*", "chapters/{lang}/{name}", "fr"),
        ],
    ),
    "a list of what is missing": (
        {"lang/en.json": JSON, "lang/de.json": "{}", "lang/missing_translations_de.json": JSON},
        [("lang/en.json", "lang/{lang}.json", "de")],
    ),
    "regions that do not exist": (
        {"lang/en_US.json": JSON, "lang/el_EL.json": "{}", "lang/kab-KAB.json": "{}"},
        [("lang/en_US.json", "lang/{lang}.json", "el,kab")],
    ),
    "Crowdin's Serbian on Android": (
        {"res/values/strings.xml": ANDROID, "res/values-sr-rSP/strings.xml": ANDROID},
        [("res/values/strings.xml", "res/values-{android}/strings.xml", "sr")],
    ),
    "languages by name": (
        {"lang/english/app.json": JSON, "lang/german/app.json": "{}"},
        [("lang/english/app.json", "lang/{lang}/app.json", "de")],
    ),
    "android resources that are no text": (
        {
            "res/values/strings.xml": ANDROID,
            "res/values/keys.xml": ANDROID.replace("One oar", "HomeFragment"),
            "res/resources.properties": "unqualifiedResLocale=en",
            "res/values-de/strings.xml": ANDROID,
        },
        [("res/values/strings.xml", "res/values-{android}/strings.xml", "de")],
    ),
    "a long file in a script of several bytes": (
        {"res/values/strings.xml": ANDROID}
        | {f"res/values-{n}/strings.xml": " " * at + HINDI for at, n in enumerate(("hi", "mr"))},
        [("res/values/strings.xml", "res/values-{android}/strings.xml", "hi,mr")],
    ),
    "a page that only a translation has": (
        {"README.md": PAGE, "guide/a.md": PAGE, "guide/de/a.md": GERMAN}
        | {"guide/de/README.md": GERMAN},
        [("guide/**/*.md", "guide/{lang}/{name}", "de")],
    ),
    "a folder that is about something": (
        {"docs/a.md": PAGE, "docs/it/a.md": PAGE, "docs/de/a.md": GERMAN},
        [("docs/**/*.md", "docs/{lang}/{name}", "de")],
    ),
    "a source that is named for no language": (
        {"core/templates/a.ftl": "oar = One oar\n", "core/notes/a.ftl": "x = Other\n"}
        | {f"core/{n}/a.ftl": "oar = Remo\n" for n in ("es", "it")},
        [("core/templates/a.ftl", "core/{lang}/a.ftl", "es,it")],
    ),
    "minified catalogs of another product": (
        {"lang/en.json": JSON, "lang/de.json": "{}", "public/consent/fr.json": "{}"}
        | {"public/consent/en.json": json.dumps(dict.fromkeys(range(200), "Accept all"))},
        [("lang/en.json", "lang/{lang}.json", "de")],
    ),
    "settings for each language": (
        {"lang/en.json": JSON, "lang/de.json": "{}", "dates/en.json": '{"a": "long", "b": "short"}'}
        | {f"dates/{n}.json": '{"a": "short", "b": "short"}' for n in PAGES},
        [("lang/en.json", "lang/{lang}.json", "de")],
    ),
    "a site with one short translation": (
        {"mkdocs.yml": "site_name: A", "docs/a.md": PAGE, "docs/a.fr.md": "# Tides\n"},
        [("docs/**/*.md", "docs/{base}.{lang}.md", "fr")],
    ),
    "word lists, and data under unknown codes": (
        {"lang/en.json": JSON, "lang/de.json": "{}"}
        | {f"stop/{n}.txt": f"{n}word\n" * 20 for n in ("en", "de")}
        | {f"meta/{n}/a.json": f'{{"name": "The {n} one"}}' for n in ("de", "fr", "xqz")},
        [("lang/en.json", "lang/{lang}.json", "de")],
    ),
    "a catalog with its encoding in its name": (
        {"locale/app.pot": PO.format("", "")}
        | {f"locale/{n}/app.po": PO.format("", "") for n in ("de", "zh_TW", "zh_TW.Big5")},
        [("locale/app.pot", "locale/{locale}/app.po", "de,zh-TW")],
    ),
    "a readme": (
        {"README.md": PAGE, "NOTES.md": PAGE, "README.fr.md": FRENCH},
        [("README.md", "README.{lang}.md", "fr")],
    ),
}


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")


def present():
    return {
        p.as_posix() for p in Path().rglob("*") if p.is_file() and ".perpend-locks" not in p.parts
    }


@pytest.mark.parametrize(("files", "there", "made"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_is_found_and_translated(perpend, files, there, made):
    write(NOISE | files)
    assert perpend("init", "--yes").status == 0
    assert tomllib.loads(Path("perpend.toml").read_text())["to"] == there.split(",")
    Path("perpend.toml").unlink()
    perpend("init", "--to", f"{there},de")
    before = present()
    for _ in range(2):
        done = perpend("translate", "--model", "pseudo")
        assert done.status == 0, done.err
        assert sorted(present() - before) == sorted(made)
    assert all(Path(name).read_text() == text for name, text in NOISE.items())
    assert {row["missing"] for row in perpend("status", "--json", "--model", "pseudo").rows} == {0}


@pytest.mark.parametrize(("files", "entries"), INFERRED.values(), ids=INFERRED)
def test_a_layout_is_inferred_from_siblings(perpend, files, entries):
    write(NOISE | files)
    done = perpend("init", "--yes")
    assert done.status == 0, done.err
    project = tomllib.loads(Path("perpend.toml").read_text())
    assert [
        (each["path"], each["output"], ",".join(each.get("to", project["to"])))
        for each in project["files"]
    ] == entries


def test_a_large_folder_that_no_language_translates_is_left_out(perpend):
    write({f"docs/reference/{n}.md": PAGE for n in range(20)} | {"docs/a.md": PAGE})
    write({f"docs/{name}/a.md": text for name, text in PAGES.items()})
    perpend("init", "--yes")
    outputs = {row["output"] for row in perpend("status", "--json").rows}
    assert outputs == {str(Path("docs", name, "a.md")) for name in PAGES}


def test_a_page_that_links_to_another_is_translated_once(perpend):
    write({"spec/a.md": PAGE, "spec/b.md": PAGE, "lang/hin/spec/a.md": PAGE})
    write({f"lang/de/spec/{name}.md": GERMAN for name in "ab"})
    for folder in ("", "lang/de"):
        Path(folder, "spec/now.md").symlink_to("a.md")
    assert perpend("init", "--yes").status == 0
    outputs = {Path(row["output"]).as_posix() for row in perpend("status", "--json").rows}
    assert outputs == {"lang/de/spec/a.md", "lang/de/spec/b.md"}


def test_a_translation_under_an_unknown_code_is_no_source(perpend):
    write({"hugo.toml": "", "content/a.md": PAGE, "content/a.de.md": GERMAN})
    write({"content/a.xq.md": DUTCH})
    perpend("init", "--yes")
    assert [Path(row["output"]).name for row in perpend("status", "--json").rows] == ["a.de.md"]


def test_it_says_what_is_there_and_what_the_rest_costs(perpend):
    write({"lang/en.json": '{"a": "One oar", "b": "The mast"}', "lang/percentages.json": "{}"})
    write({f"lang/{n}.json": '{"a": "Remo"}' for n in ("es", "pt", "it", "gl", "ca")})
    said = perpend("init", "--yes").err
    assert "1 file, 5 languages, 50% translated (5 of 10 segments)" in said
    assert "lang/percentages.json" in said
    tokens = re.search(r"about ([\d,]+) tokens", perpend("status").out)[1]
    assert f"about {tokens} tokens" in said and "$" in said


def test_another_languages_words_never_seed_a_new_catalog(perpend):
    write({"locale/es/LC_MESSAGES/django.po": PO.format("", "Remo")})
    perpend("init", "--to", "es,de")
    assert "for de with its own tools" in Path("perpend.toml").read_text()
    assert perpend("translate", "--model", "pseudo").status == 0
    assert not Path("locale/de").exists()


def test_it_needs_a_language(perpend):
    write({"locales/en.json": JSON})
    assert "--to" in perpend("init", "--yes").err
    assert not Path("perpend.toml").exists()


def test_nothing_is_overwritten_or_made_up(perpend):
    assert "No catalog or docs" in perpend("init", "--to", "de").err
    write({"locales/en.json": JSON, "perpend.toml": "# Ours\n"})
    assert perpend("init", "--to", "de").status == 2
    assert Path("perpend.toml").read_text() == "# Ours\n"


def test_earlier_locks_move_to_the_folder(perpend):
    write({"locales/en.json": JSON})
    perpend(
        "translate", "locales/en.json", "--to", "de", "-o", "locales/de.json", "--model", "pseudo"
    )
    perpend("init", "--yes")
    assert [p.as_posix() for p in Path().rglob("*.perpend-lock")] == [
        ".perpend-locks/locales+de.json.perpend-lock"
    ]
    assert perpend("translate", "--frozen", "--model", "pseudo").status == 0


def test_a_rehearsal_passes_both_checks_of_ci(perpend):
    write({"lang/en.json": '{"a": "It must be\\u00a0{n} or be\\u00a0late"}', "lang/hi.json": "{}"})
    perpend("init", "--yes")
    Path("perpend.toml").write_text('model = "pseudo"\n' + Path("perpend.toml").read_text())
    for command in (["translate"], ["translate", "--frozen"], ["check"]):
        assert perpend(*command).status == 0
